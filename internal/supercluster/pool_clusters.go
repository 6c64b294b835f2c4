package supercluster

import "slices"

// Clusters returns the clusters that are connected now.
func (p *Pool) Clusters() (clusters []*Cluster) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.connections {
		if c.err == nil {
			clusters = append(clusters, c.cluster)
		}
	}
	return clusters
}

// Registered returns those of the connected clusters that the operator has registered. One may be the management cluster.
func (p *Pool) Registered() []*Cluster {
	return slices.DeleteFunc(p.Clusters(), func(c *Cluster) bool { return !c.Registered })
}

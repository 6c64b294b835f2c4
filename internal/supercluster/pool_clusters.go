package supercluster

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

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

// Find returns user's cluster, for a caller that reads only its cache. The error says why the cluster is not available
// now. Both results are nil if the pool does not know the user.
func (p *Pool) Find(user client.ObjectKey) (*Cluster, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.sources[p.users[user]]; c != nil {
		return c.cluster, c.err
	}
	return nil, nil
}

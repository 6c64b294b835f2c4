package supercluster

import "sigs.k8s.io/controller-runtime/pkg/client"

// share is a part of one controller's workers: that of a registered cluster, that of one namespace's own kubeconfigs, or,
// with neither, that of all own kubeconfigs.
type share struct {
	controller string
	registered *connection
	namespace  string
}

// Acquire is like Find, and also takes a slot for a reconciliation of the named controller, which release frees.
func (p *Pool) Acquire(user client.ObjectKey, controller string) (_ *Cluster, release func(), _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.sources[p.users[user]]
	if c == nil {
		return nil, nil, nil
	} else if c.err != nil {
		return nil, nil, c.err
	}
	shares := map[share]int{{controller: controller, registered: c}: p.Slots}
	if !c.registered {
		shares = map[share]int{{controller: controller}: p.Slots, {controller: controller, namespace: user.Namespace}: max(1, p.Slots/2)}
	}
	for s, slots := range shares {
		if p.busy[s] >= slots {
			return nil, nil, ErrWait
		}
	}
	for s := range shares {
		p.busy[s]++
	}
	return c.cluster, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for s := range shares {
			if p.busy[s]--; p.busy[s] == 0 {
				delete(p.busy, s)
			}
		}
	}, nil
}

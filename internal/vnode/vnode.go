// Package vnode makes a machine appear in its tenant as a kubelet would: as a Node, a Lease and one shadow pod for each
// component. A shadow pod is a mirror pod that stands for a container in the super cluster. The states of the real
// containers go in; writes to the tenant's API come out.
package vnode

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
)

const (
	// heartbeat is how often a kubelet renews its Lease.
	heartbeat = 10 * time.Second
	// resyncInterval is how soon to sync again after a change or a failure. The tenant's node controller marks all of a Node's
	// pods not ready when the Node is not, and that must be put right soon.
	resyncInterval = time.Second
	syncTimeout    = 5 * time.Second
)

// VirtualNode keeps one machine's objects in the tenant.
type VirtualNode struct {
	Config agentconfig.Config
	// Tenant acts as system:node:<name>.
	Tenant kubernetes.Interface
	// Observe returns the present state of a component's container.
	Observe    func(context.Context, agentconfig.Component) Container
	Access     func() infrav1.TenantAccess
	LookupHost func(context.Context, string) ([]string, error)

	renewed   time.Time
	lease     *coordinationv1.Lease
	downSince time.Time
}

// Run syncs on every signal from changed, and at least every heartbeat, until ctx ends.
func (v *VirtualNode) Run(ctx context.Context, changed <-chan struct{}) {
	for {
		settled, err := v.Sync(ctx, time.Now())
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Syncing the virtual node")
		}
		pause := resyncInterval
		if settled {
			pause = heartbeat
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(pause):
		}
	}
}

// Sync brings the machine's objects in the tenant up to date with the containers, once. It reports whether all was well and
// nothing had changed.
func (v *VirtualNode) Sync(ctx context.Context, now time.Time) (bool, error) {
	containers := make([]Container, len(v.Config.Components))
	var down []string
	for i, component := range v.Config.Components {
		containers[i] = v.Observe(ctx, component)
		if !containers[i].Status.Ready {
			down = append(down, component.Container.Name+containers[i].cause())
		}
	}
	if len(down) == 0 {
		v.downSince = time.Time{}
	} else if v.downSince.IsZero() {
		v.downSince = now
	}

	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	node, err := v.node(ctx)
	if err != nil {
		return false, err
	}
	leaseErr := v.renewLease(ctx, node, now)
	var podsChanged bool
	var podsErr error
	if v.Config.Worker == nil { // a worker's pods are the syncer's
		podsChanged, podsErr = v.syncPods(ctx, node, containers, now)
	}
	nodeChanged, nodeErr := v.syncNodeStatus(ctx, node, down, now)
	err = errors.Join(leaseErr, podsErr, nodeErr)
	return err == nil && len(down) == 0 && !podsChanged && !nodeChanged && len(node.Status.Addresses) > 0, err
}

// Package replica does for a control plane machine what kubeadm and the kubelet do on a virtual machine. It takes a
// host.Replica through its phases, which internal/host/state.go defines:
//
//	render.go       creates the replica, in the phase Rendered
//	provisional.go  confirms or discards one that was rendered before its bootstrap data existed
//	join.go         takes it to Voter
//	serve.go        takes it to Serving
//	run.go          keeps its pods running, in every phase
//	leave.go        takes it to Drained and Removed, and deletes it
//
// Only rendering needs a NestedMachine, so the NestedCluster's controller can run and remove an orphaned replica.
package replica

import (
	"context"
	"slices"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
)

// withMembershipLock calls change while no other reconciliation changes the tenant's members. It first reads r and the
// other replicas again, since "am I the first?" and "am I the last?" cannot be answered from a cache.
func withMembershipLock(ctx context.Context, s *scope.Tenant, r *host.Replica, change func(others []*host.Replica) error) error {
	return s.MembershipLocks.With(r.Owner, r.NodeName(), func() error {
		all, err := r.Replicas(ctx, s.Super.APIReader)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(stored *host.Replica) bool { return stored.UID() == r.UID() })
		if i < 0 {
			return requeue.ErrTryAgain // the record was deleted meanwhile, and one of its name would be another replica's
		}
		all[i].Rendered.Files = r.Rendered.Files
		*r = *all[i]
		return change(slices.Delete(all, i, i+1))
	})
}

// Serving returns the replicas that are in the endpoint.
func Serving(replicas []*host.Replica) []*host.Replica {
	return slices.DeleteFunc(slices.Clone(replicas), func(r *host.Replica) bool { return !r.Serving })
}

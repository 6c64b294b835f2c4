package nestedcluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host/health"
)

// awaitTurnToStart limits how many new tenants start at once in a super cluster, since a start takes the CPU of many idle
// tenants. They wait before they are provisioned, where none of Cluster API's timeouts runs yet. A tenant that has data,
// or gets it from a backup, does not wait.
func (r *reconciler) awaitTurnToStart(ctx context.Context, s *scope.Tenant) error {
	key := client.ObjectKeyFromObject(s.NestedCluster)
	if s.Lifecycle() != scope.New {
		r.leaveStartQueue(key)
		return nil
	}
	if s.InCharge() || s.StartsPerNode <= 0 || s.NestedCluster.Spec.InitialRestore != "" {
		return nil
	}
	nodes, err := s.Host().UsableNodes(ctx)
	if err != nil || r.starts.ask(key, s.Super.ID, s.StartsPerNode*max(1, nodes), s.Clock.Now()) {
		return err
	}
	return health.Waiting(infrav1.WaitingToStartReason, "Waiting for other new tenants in the super cluster to finish starting").After(requeue.ForUser)
}

// leaveStartQueue gives up the tenant's turn or its place in the queue, and lets the next tenant know.
func (r *reconciler) leaveStartQueue(tenant client.ObjectKey) {
	if next, found := r.starts.leave(tenant, r.Clock.Now()); found {
		r.NestedClusterQueue.Reconcile(next)
	}
}

package nestedcluster

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
)

// keepLimits applies the policy to a running tenant that gets no full reconciliation, because it is paused or its
// NestedCluster waits to be deleted. Any author can bring that about, and must not escape the operator that way.
func keepLimits(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	if s.ClusterDeleting() && !s.NestedCluster.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, nil // the deletion may have begun, and what it has stopped must not come back
	}
	if runs, err := runsHere(ctx, s); !runs {
		return requeue.For(err)
	}
	s.NestedCluster.Status.Policy = s.Policy.Name
	isolationErr := ensureIsolation(ctx, s)
	result, syncerErr := reconcileSyncer(ctx, s)
	_, reportErr := reportPolicy(ctx, s)
	return result, errors.Join(isolationErr, syncerErr, reportErr)
}

// keepOnlyLimits is the whole reconciliation of a NestedCluster whose annotations say that it is no longer this manager's.
// Any author can set those, so the limits hold for as long as this manager's host namespace runs the tenant.
func keepOnlyLimits(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	if s.Cluster == nil || !s.InCharge() {
		return ctrl.Result{}, nil
	}
	return report.PatchAfter(ctx, s.Client, s.NestedCluster, func() (ctrl.Result, error) { return keepLimits(ctx, s) })
}

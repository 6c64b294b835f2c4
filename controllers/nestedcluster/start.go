package nestedcluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/starts"
	"github.com/capn-provider/capn/internal/host/health"
)

// awaitTurnToStart holds a new tenant while too many machines are starting in its super cluster. It waits before it is
// provisioned, where none of Cluster API's timeouts runs yet. A tenant that has data, or gets it from a backup, does not wait.
func awaitTurnToStart(ctx context.Context, s *scope.Tenant) error {
	starter := starts.Starter{ObjectKey: client.ObjectKeyFromObject(s.NestedCluster)}
	if s.Lifecycle() != scope.New {
		s.EndTurn(starter)
		return nil
	}
	if s.InCharge() || s.NestedCluster.Spec.InitialRestore != "" {
		return nil
	}
	if hasTurn, err := scope.HasTurn(ctx, s, starter); hasTurn || err != nil {
		return err
	}
	return health.Waiting(infrav1.WaitingToStartReason, "Waiting for other machines in the super cluster to finish starting").After(requeue.ForUser)
}

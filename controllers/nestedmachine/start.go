package nestedmachine

import (
	"context"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/replica"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/starts"
	"github.com/capn-provider/capn/internal/host/health"
)

// longestWait leaves a Machine more than half of the ten minutes in which a MachineHealthCheck expects its Node by default.
const longestWait = 4 * time.Minute

// awaitTurnToJoin holds the next machine of a rollout or a scale-up while too many are starting in the super cluster, as
// when a ClusterClass changes. A machine that repairs a tenant does not wait.
func awaitTurnToJoin(ctx context.Context, s *scope.Machine) error {
	starter := starts.Starter{ObjectKey: client.ObjectKeyFromObject(s.Machine), Joins: true}
	if s.Replica != nil {
		if s.Replica.Serving {
			s.EndTurn(starter)
		}
		return nil
	}
	_, repairs := s.Machine.Annotations[controlplanev1.RemediationForAnnotation]
	if repairs || s.NestedMachine.Spec.ProviderID != "" || s.Clock.Since(s.Machine.CreationTimestamp.Time) > longestWait {
		return nil
	}
	others, err := s.Host().Replicas(ctx, s.Super.Client)
	if err != nil || len(replica.Serving(others)) == 0 {
		return err
	}
	if hasTurn, err := scope.HasTurn(ctx, s.Tenant, starter); hasTurn || err != nil {
		return err
	}
	return health.Waiting(infrav1.WaitingToStartReason, "Waiting for other machines in the super cluster to finish starting").After(requeue.ForStartup)
}

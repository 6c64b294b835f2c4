package nestedcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/replica"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
)

// Cluster API takes ten seconds to give a new Cluster's first Machine its bootstrap data. It also connects to a tenant as
// soon as the NestedCluster is provisioned, and tries again only after 30 s. An early start avoids both waits:
//
//  1. beginEarlyStart takes a new tenant to the state StartingEarly.
//  2. The manager creates the Machine that KubeadmControlPlane would, and that machine starts as a provisional replica.
//  3. Once its API server has started, the manager stores the replica's keys and a kubeconfig in the Cluster's Secrets.
//  4. Once the endpoint answers, the NestedCluster is provisioned, and KubeadmControlPlane takes over the Machine.

const (
	// earlyStartTimeout is when Cluster API is told to go on although the machine does not serve, so that its health checks run.
	earlyStartTimeout = 90 * time.Second
	// endpointTimeout is how long the endpoint may take to lead to a ready API server. The manager may have no way there at all.
	endpointTimeout = 15 * time.Second
)

// errCannotStartEarly means that the first Machine is left to KubeadmControlPlane.
var errCannotStartEarly = errors.New("the tenant cannot start early")

// beginEarlyStart takes a new tenant to the state StartingEarly, if its first machine can be rendered now. It creates
// nothing, so whoever sees that machine also sees the state.
func beginEarlyStart(ctx context.Context, s *scope.Tenant) error {
	if s.InCharge() || s.Lifecycle() != scope.New || s.ClusterDeleting() {
		return nil
	}
	err := checkCanStartEarly(ctx, s)
	switch {
	case err == nil:
		s.NestedCluster.Status.EarlyStartAt = metav1.NewTime(s.Clock.Now())
		return awaitFirstMachine()
	case !s.OwnedByCluster(): // Cluster API would not go on yet, and the rest of the manifest may be on its way
		return health.Waiting(infrav1.WaitingForClusterReason, "Waiting for Cluster API to make Cluster %s the owner of this object", s.Cluster.Name)
	}
	ctrl.LoggerFrom(ctx).V(2).Info("Leaving the first Machine to the KubeadmControlPlane", "reason", err)
	return nil
}

func checkCanStartEarly(ctx context.Context, s *scope.Tenant) error {
	first, err := planFirstMachine(ctx, s)
	if err != nil {
		return err
	}
	machines, machinesErr := s.ControlPlaneMachines(ctx)
	replicas, replicasErr := s.Host().Replicas(ctx, s.Super.Client)
	if err := errors.Join(machinesErr, replicasErr); err != nil {
		return err
	} else if len(machines)+len(replicas) > 0 {
		return fmt.Errorf("%w: it has a machine already", errCannotStartEarly)
	}
	return replica.CheckRendersEarly(ctx, &scope.Machine{Tenant: s, Machine: first.machine, NestedMachine: first.nested}, first.config.Spec)
}

func awaitFirstMachine() *health.Finding {
	return health.Waiting(infrav1.StartingReason, "Waiting for the API server of the first Machine; see the conditions of its NestedMachine").After(requeue.ForController)
}

// continueEarlyStart returns nil once the tenant has left the state StartingEarly, or if it was never in it.
func continueEarlyStart(ctx context.Context, s *scope.Tenant) error {
	status := &s.NestedCluster.Status
	if !s.StartedEarly() {
		return nil
	} else if s.Provisioned() {
		if s.InfrastructureProvisioned() {
			status.EarlyStartAt = metav1.Time{}
		}
		return nil
	} else if s.ClusterDeleting() {
		return health.Waiting(infrav1.DeletingReason, "The Cluster is being deleted")
	}
	outcome := advanceEarlyStart(ctx, s)
	if outcome != nil && !errors.Is(outcome, errCannotStartEarly) && s.Clock.Since(status.EarlyStartAt.Time) < earlyStartTimeout {
		return outcome
	}
	if outcome != nil {
		ctrl.LoggerFrom(ctx).Info("Telling Cluster API to go on although the tenant does not serve yet", "reason", outcome)
		if err := deleteIncompleteMachine(ctx, s); err != nil {
			return err
		}
		if err := storeKeys(ctx, s); err != nil { // the replica then starts again with new keys
			ctrl.LoggerFrom(ctx).Error(err, "Storing the first machine's keys")
		}
		if err := generateMissingKeys(ctx, s); err != nil && !errors.Is(err, errCannotStartEarly) {
			return err
		}
	}
	status.Initialization.Provisioned = new(true)
	return nil
}

// advanceEarlyStart returns nil once Cluster API's first connection to the tenant would succeed.
func advanceEarlyStart(ctx context.Context, s *scope.Tenant) error {
	r, err := firstReplica(ctx, s)
	if err != nil {
		return err
	} else if r == nil {
		if err := ensureFirstMachine(ctx, s); err != nil {
			return err
		}
		return awaitFirstMachine()
	}
	if started, err := replica.APIServerStarted(ctx, s, r); err != nil {
		return err
	} else if started {
		if err := storeKeys(ctx, s); err != nil {
			return err
		}
	}
	if r.Serving {
		return awaitEndpoint(ctx, s, r)
	}
	if fault, err := replica.Fault(ctx, s, r); err != nil {
		return err
	} else if fault != nil && fault.Reason == infrav1.ContainerFailedReason { // a volume or a node may well be on its way
		return errors.Join(errCannotStartEarly, fault)
	}
	return awaitFirstMachine()
}

// firstReplica returns the replica of an early start, or nil.
func firstReplica(ctx context.Context, s *scope.Tenant) (*host.Replica, error) {
	replicas, err := s.Host().Replicas(ctx, s.Super.Client)
	if i := slices.IndexFunc(replicas, func(r *host.Replica) bool { return r.Phase() != host.PhaseRemoved }); i >= 0 {
		return replicas[i], nil
	}
	return nil, err
}

// awaitEndpoint waits for the Service, and for any load balancer before it, to lead to the replica.
func awaitEndpoint(ctx context.Context, s *scope.Tenant, r *host.Replica) error {
	files, filesErr := r.Files(ctx)
	pods, podsErr := r.Pods(ctx, s.Super.Client)
	if err := errors.Join(filesErr, podsErr); err != nil {
		return err
	} else if !host.PodReady(pods.API) {
		return awaitFirstMachine()
	}
	endpoint := s.NestedCluster.Spec.ControlPlaneEndpoint.String()
	if s.Handshake(ctx, endpoint, files[pki.SecretKey("ca.crt")]) == nil {
		return nil
	}
	conditions := pods.API.Status.Conditions
	ready := conditions[slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })]
	waited := s.Clock.Since(ready.LastTransitionTime.Time)
	if waited > endpointTimeout {
		return nil
	}
	return health.Waiting(infrav1.WaitingForEndpointReason, "Waiting for %s to lead to the API server", endpoint).After(max(requeue.Prompt, waited/10))
}

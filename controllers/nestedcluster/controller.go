// Package nestedcluster reconciles NestedClusters. It gives a tenant its host namespace and its endpoint, and takes the
// tenant as a whole through the states of scope.Lifecycle: it moves, adopts, stops, resumes and deletes it.
package nestedcluster

import (
	"context"
	"errors"
	"sync"

	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/starts"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/objects"
)

type reconciler struct {
	*scope.Provider
	connectivity connectivityCache
	// lifecycles holds the state in which each NestedCluster's tenant was last found, by the object's key.
	lifecycles sync.Map
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	nested, err := objects.Find(ctx, &infrav1.NestedCluster{}, req.NamespacedName, r.Client)
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case nested == nil:
		r.Remotes.Forget(req.NamespacedName)
		r.Offers.Forget(req.NamespacedName)
		r.lifecycles.Delete(req.NamespacedName)
		r.EndTurn(starts.Starter{ObjectKey: req.NamespacedName})
		return ctrl.Result{}, nil
	}
	s := &scope.Tenant{Provider: r.Provider, NestedCluster: nested}
	defer r.logTransition(ctx, s)
	return scope.Frame[*scope.Tenant]{
		FindOwners: scope.FindOwnerCluster, WhileHandedOver: keepOnlyLimits, WhilePaused: reconcilePaused, Prepare: ensureIdentity, Reconcile: r.reconcile,
	}.Run(ctx, s, nested)
}

func (r *reconciler) reconcile(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	nested := s.NestedCluster
	if !nested.DeletionTimestamp.IsZero() {
		if outcome := reconcileDelete(ctx, s); outcome != nil {
			return report.Ready(s.Recorder, nested, outcome)
		}
		controllerutil.RemoveFinalizer(nested, infrav1.NestedClusterFinalizer)
		return ctrl.Result{}, nil
	}

	// Once these steps have passed, the tenant's machines may run.
	if outcome := scope.Run(ctx, s,
		awaitCluster, findPolicy, connectAndHoldKubeconfig, findOwnNamespace, keepPlacement, ensureHostNamespace, ensureInfrastructure,
		copyVolumes, adopt, awaitInitialRestore, continueEarlyStart, reconcileStop, awaitTurnToStart, beginEarlyStart,
	); outcome != nil {
		return report.Ready(s.Recorder, nested, outcome)
	}

	outcome := scope.Run(ctx, s, awaitMachinesReady, finishAdoption, finishWaking)
	if outcome == nil {
		nested.Status.Initialization.Provisioned = new(true)
	}
	result, readyErr := report.Ready(s.Recorder, nested, outcome)
	next, err := r.reconcileAuxiliary(ctx, s) // the Machines that are awaited may need it
	return util.LowestNonZeroResult(result, next), errors.Join(readyErr, err)
}

func awaitCluster(_ context.Context, s *scope.Tenant) error {
	if s.Cluster == nil {
		return health.Waiting(infrav1.WaitingForClusterReason, "Waiting for a Cluster whose spec.infrastructureRef names this object")
	}
	return nil
}

// ensureHostNamespace gives the tenant a host namespace that this manager may use. Since the tenant is to run here, it
// also cancels a purge of its data, and calls off a move out of this cluster that has not completed.
func ensureHostNamespace(ctx context.Context, s *scope.Tenant) error {
	return scope.Run(ctx, s, createMissingNamespace, checkManager, cancelPurge, reconcileLeftoverCopy, callOffMove, updateNamespace)
}

// ensureInfrastructure keeps what the tenant's machines need in the host namespace, and what Cluster API must know of it.
func ensureInfrastructure(ctx context.Context, s *scope.Tenant) error {
	if err := awaitIdentity(ctx, s, s.Namespace); err != nil {
		return err
	}
	return scope.Run(ctx, s, ensureNetwork, ensureEndpoint, setFailureDomains, checkServiceRanges)
}

// reconcileAuxiliary does the work whose failure leaves the NestedCluster Ready, because MachineHealthCheck stops while it is not.
func (r *reconciler) reconcileAuxiliary(ctx context.Context, s *scope.Tenant) (result ctrl.Result, err error) {
	if s.ClusterDeleting() {
		return result, nil
	}
	if conditions.IsFalse(s.NestedCluster, infrav1.EndpointReadyCondition) {
		result.RequeueAfter = requeue.ForUser
	}
	for _, work := range []func(context.Context, *scope.Tenant) (ctrl.Result, error){
		prepareForMove, reconcileReplicas, reconcileSyncer, r.connectivity.reconcileExternalWorkers, reportPolicy,
	} {
		next, workErr := work(ctx, s)
		result, err = util.LowestNonZeroResult(result, next), errors.Join(err, workErr)
	}
	return result, err
}

// logTransition logs a tenant's state if it differs from that of the last pass. Whatever changes the state also causes a pass.
func (r *reconciler) logTransition(ctx context.Context, s *scope.Tenant) {
	if s.FoundIn == "" {
		return
	}
	if before, _ := r.lifecycles.Swap(client.ObjectKeyFromObject(s.NestedCluster), s.FoundIn); before == nil {
		ctrl.LoggerFrom(ctx).Info("Found a tenant", "state", s.FoundIn)
	} else if before != s.FoundIn {
		ctrl.LoggerFrom(ctx).Info("The tenant has changed its state", "from", before, "to", s.FoundIn)
	}
}

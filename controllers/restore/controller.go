// Package restore reconciles NestedRestores, which do one of three jobs: fill a new tenant from a backup, restore a
// running tenant in place, or recover from a lost quorum on one surviving member. steps.go shows each from top to bottom.
//
// The progress of a restore is stored on the host namespace (host.Restore), so that it lasts as long as the data does.
// This controller asks there for the tenant to stop and to start, and the NestedCluster's controller does both. Only a
// quorum recovery acts on machines itself: it runs the survivor's etcd alone, and gives up the other members.
package restore

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/operation"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

type reconciler struct {
	*scope.Provider
	transfers *operation.Transfers
	workers   *workerShare
}

// restoreScope is one NestedRestore, called the request, during one reconciliation.
type restoreScope struct {
	*scope.Tenant
	pass    *operation.Pass
	request *infrav1.NestedRestore
	// progress is that of the restore which the tenant is busy with. It may be another request's.
	progress host.Restore
	// began is when this pass began. expiresAt is zero unless the request can expire.
	began, expiresAt time.Time
}

// Setup adds the controller to the manager.
func Setup(mgr ctrl.Manager, provider *scope.Provider, options controller.Options) error {
	transfers := operation.NewTransfers(operation.NewTurns(options.MaxConcurrentReconciles), provider.Clock)
	return transfers.ControllerFor(mgr, &infrav1.NestedRestore{}).WithOptions(options).
		Complete(reconciler{provider, transfers, halfOf(options.MaxConcurrentReconciles)})
}

// Reconcile implements reconcile.Reconciler.
func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if !r.workers.enter(req.Namespace) {
		return ctrl.Result{RequeueAfter: wait.Jitter(requeue.Fast/2, 2)}, nil // with jitter, or the same ones would lose each time
	}
	defer r.workers.leave(req.Namespace)
	return r.transfers.During(req.NamespacedName, func(pass *operation.Pass) (ctrl.Result, error) { return r.reconcile(ctx, req, pass) })
}

func (r reconciler) reconcile(ctx context.Context, req ctrl.Request, pass *operation.Pass) (ctrl.Result, error) {
	s := &restoreScope{Tenant: &scope.Tenant{Provider: r.Provider}, pass: pass, request: &infrav1.NestedRestore{}, began: r.Clock.Now()}
	if err := r.APIReader.Get(ctx, req.NamespacedName, s.request); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !controllerutil.ContainsFinalizer(s.request, infrav1.NestedRestoreFinalizer) && operation.RestoreEnded(s.request) {
		return ctrl.Result{}, nil
	}
	result, err := operation.Reconcile(ctx, s.Tenant, pass, s.request, s.request.Spec.ClusterName, func(ctx context.Context) error {
		outcome := reconcileRequest(ctx, s)
		noteTransferTime(s, outcome)
		return outcome
	})
	if err == nil && !s.expiresAt.IsZero() {
		result = util.LowestNonZeroResult(result, requeue.At(s.expiresAt, r.Clock.Now()))
	}
	return result, err
}

// reconcileRequest advances the restore. The request keeps its finalizer only while the tenant may be busy with it.
func reconcileRequest(ctx context.Context, s *restoreScope) error {
	noteRequestTime(s.request)
	outcome := operation.AwaitCluster(s.Tenant, s.request.Spec.ClusterName)
	if outcome == nil {
		outcome = scope.Run(ctx, s, readProgress, advance)
		if s.Super == nil { // the host namespace could not be read
			return outcome
		}
	}
	if outcome == nil || health.AsFinding(outcome) != nil && !s.underWay() {
		controllerutil.RemoveFinalizer(s.request, infrav1.NestedRestoreFinalizer)
	}
	return outcome
}

// advance takes the restore one step on, or ends it. It returns nil when nothing is left to do.
func advance(ctx context.Context, s *restoreScope) error {
	deleting := !s.request.DeletionTimestamp.IsZero()
	if at, expires := expiry(s); expires && !deleting {
		if s.began.After(at) {
			return expire(ctx, s)
		}
		s.expiresAt = at
	}
	switch {
	case !s.underWay() && deleting:
		return nil
	case !s.underWay():
		return begin(ctx, s)
	case deleting && s.progress.Step != host.RestoreWriting:
		return giveUp(ctx, s)
	case s.progress.Step == host.RestorePreparing && s.alreadyHandled(): // the quorum has come back
		if err := giveUp(ctx, s); err != nil {
			return err
		}
		return errQuorumIntact
	}
	controllerutil.AddFinalizer(s.request, infrav1.NestedRestoreFinalizer) // the request may have been created again
	return takeStep(ctx, s)
}

// inProgress is the finding of a restore that needs nothing but time.
func inProgress(format string, args ...any) error {
	return health.Waiting(infrav1.RestoringReason, format, args...).After(requeue.ForProgress)
}

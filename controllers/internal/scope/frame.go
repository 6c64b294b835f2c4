package scope

import (
	"context"

	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/objects"
)

// Run takes the steps in order, and returns the first outcome that is not nil. Package requeue describes outcomes.
func Run[S any](ctx context.Context, s S, steps ...func(context.Context, S) error) error {
	for _, step := range steps {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// Scope is a *Tenant, or a type that embeds one.
type Scope interface{ tenant() *Tenant }

func (s *Tenant) tenant() *Tenant { return s }

// Frame is the part of a reconciliation that Cluster API's contract makes the same for every kind.
type Frame[S Scope] struct {
	// FindOwners fills in the scope's Cluster, if it exists.
	FindOwners func(context.Context, S) error
	// WhileHandedOver, which may be nil, runs instead of the rest while clusterctl is moving the object away, or the
	// object is marked as externally managed. Without it, only the first of those keeps the object from being reconciled.
	WhileHandedOver func(context.Context, S) (ctrl.Result, error)
	// WhilePaused runs instead of the rest while the Cluster or the object is paused.
	WhilePaused func(context.Context, S) (ctrl.Result, error)
	// Prepare, which may be nil, stores what must be on the object before anything is created, such as a finalizer.
	// If it has written something, the pass ends, and that write starts the next one.
	Prepare func(context.Context, S) (written bool, _ error)
	// Reconcile does the work. What it changes in the object is written once, afterwards.
	Reconcile func(context.Context, S) (ctrl.Result, error)
}

// Run takes one pass over the object, unless --watch-filter leaves it to another manager.
func (f Frame[S]) Run(ctx context.Context, s S, object paused.ConditionSetter) (ctrl.Result, error) {
	tenant := s.tenant()
	if !tenant.Watches(object) || DeletedForMove(object) && f.WhileHandedOver == nil {
		return ctrl.Result{}, nil
	}
	if err := f.FindOwners(ctx, s); err != nil {
		return ctrl.Result{}, err
	}
	tenant.controller = objects.Kind(object)
	defer tenant.Disconnect()

	if f.WhileHandedOver != nil && (DeletedForMove(object) || annotations.IsExternallyManaged(object)) {
		return f.WhileHandedOver(ctx, s)
	}
	switch isPaused, written, err := paused.EnsurePausedCondition(ctx, tenant.Client, tenant.Cluster, object); {
	case err != nil:
		return ctrl.Result{}, err
	case written: // not every controller watches its objects' conditions
		return ctrl.Result{RequeueAfter: requeue.Fast}, nil
	case isPaused:
		return f.WhilePaused(ctx, s)
	}
	if f.Prepare != nil {
		if written, err := f.Prepare(ctx, s); written || err != nil {
			return ctrl.Result{}, err
		}
	}
	return report.PatchAfter(ctx, tenant.Client, object, func() (ctrl.Result, error) { return f.Reconcile(ctx, s) })
}

// DeletedForMove reports whether clusterctl move is deleting the object from its source.
func DeletedForMove(object client.Object) bool {
	_, found := object.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]
	return found
}

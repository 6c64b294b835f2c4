package operation

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Transfers runs one controller's work in stores as jobs beside its workers, at most one for each object. It holds nothing
// that a restart would miss.
//
// A job starts only in a pass, so all that the pass has checked is fresh however long the wait for a turn was. It lives
// only while the object's passes keep asking for it, which is how a deletion, a pause or a stopped tenant cancels it.
type Transfers struct {
	turns *Turns
	clock clock.PassiveClock
	// lifetime ends with the controller, and wake asks for a pass. Both are set before the first pass.
	lifetime context.Context
	wake     func(client.ObjectKey)

	mu   sync.Mutex
	jobs map[client.ObjectKey]*job
}

// NewTransfers returns Transfers whose jobs wait for these turns.
func NewTransfers(turns *Turns, clock clock.PassiveClock) *Transfers {
	return &Transfers{turns: turns, clock: clock, jobs: map[client.ObjectKey]*job{}}
}

// ControllerFor begins the controller of a kind, with the watches that start and cancel its jobs.
func (t *Transfers) ControllerFor(mgr ctrl.Manager, kind client.Object) *builder.Builder {
	return ctrl.NewControllerManagedBy(mgr).
		For(kind, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(t.objectsOf),
			builder.WithPredicates(predicates.ClusterPausedTransitions(mgr.GetScheme(), mgr.GetLogger()))).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			t.lifetime, t.wake = ctx, func(key client.ObjectKey) { queue.Add(ctrl.Request{NamespacedName: key}) }
			return nil
		}))
}

// objectsOf returns the Cluster's objects that have a job.
func (t *Transfers) objectsOf(_ context.Context, cluster client.Object) (requests []ctrl.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, j := range t.jobs {
		if key.Namespace == cluster.GetNamespace() && j.cluster == cluster.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
	}
	return requests
}

// During makes one pass over an object. Afterwards it cancels the object's job, unless the pass still wants it.
func (t *Transfers) During(key client.ObjectKey, reconcile func(*Pass) (ctrl.Result, error)) (_ ctrl.Result, err error) {
	pass := &Pass{transfers: t, key: key}
	defer func() { pass.end(err) }()
	return reconcile(pass)
}

package syncer

import (
	"context"
	"errors"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// A job reconciles the object with one key. It returns a requeueAfter if it wants another pass.
type job func(context.Context, client.ObjectKey) error

// requeueAfter is returned as an error to ask for another pass after this time. It is not a failure.
type requeueAfter time.Duration

func (requeueAfter) Error() string { return "waiting" }

// firstError returns the first error of calls that have all been made, or nil. Unlike errors.Join it keeps only one, so
// that a later refusal or conflict cannot change how the first error is handled.
func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// run registers a controller that does a job for each key that the sources name.
func (s *syncer) run(name string, workers int, do job, sources ...source.Source) error {
	b := ctrl.NewControllerManagedBy(s.manager).Named(name).WithOptions(controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 30*time.Second),
		// A custom resource's definition may come at any time.
		CacheSyncTimeout: math.MaxInt64,
	})
	for _, each := range sources {
		b.WatchesRawSource(each)
	}
	return b.Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		err := do(ctx, request.NamespacedName)
		if wait, ok := errors.AsType[requeueAfter](err); ok {
			return ctrl.Result{RequeueAfter: time.Duration(wait)}, nil
		} else if apierrors.IsConflict(err) { // a cache is behind
			return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
		} else if err != nil {
			return ctrl.Result{}, redactedError{err}
		}
		return ctrl.Result{}, nil
	}))
}

// on returns a source that names keys whenever an object of a kind changes, for both its old and its new state.
func on[T client.Object](where side, kind T, keys func(context.Context, T) []client.ObjectKey) source.Source {
	return source.Kind(where.cache, kind, handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, object T) (requests []ctrl.Request) {
		for _, key := range keys(ctx, object) {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
		return requests
	}))
}

func itself[T client.Object](_ context.Context, object T) []client.ObjectKey {
	return []client.ObjectKey{client.ObjectKeyFromObject(object)}
}

func only[T client.Object](key client.ObjectKey) func(context.Context, T) []client.ObjectKey {
	return func(_ context.Context, object T) []client.ObjectKey {
		if client.ObjectKeyFromObject(object) != key {
			return nil
		}
		return []client.ObjectKey{key}
	}
}

func origin[T client.Object](_ context.Context, copied T) []client.ObjectKey {
	if key, ok := translate.Origin(copied); ok {
		return []client.ObjectKey{key}
	}
	return nil
}

// atStart returns a source that names the keys once, at the start, since their objects may not exist yet.
func atStart(keys ...client.ObjectKey) source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		for _, key := range keys {
			queue.Add(ctrl.Request{NamespacedName: key})
		}
		return nil
	})
}

package syncer

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// customListTimeout is how long the writes of other kinds wait for a custom resource whose list fails.
const customListTimeout = time.Minute

// addLedger counts the copies of Kubernetes' own kinds. The syncer writes no copy until every kind is counted.
func (s *syncer) addLedger(context.Context) error {
	for _, kind := range []client.Object{
		&corev1.Pod{}, &corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{}, &corev1.PersistentVolumeClaim{},
		&discoveryv1.EndpointSlice{}, &networkingv1.Ingress{}, &networkingv1.NetworkPolicy{}, &policyv1.PodDisruptionBudget{},
	} {
		if _, err := s.count(kind); err != nil {
			return err
		}
	}
	return s.manager.AddReadyzCheck("ledger", func(*http.Request) error {
		if !closed(s.ledger.complete) {
			return errors.New("some copies have not been counted")
		}
		return nil
	})
}

// count keeps the ledger's account of a kind true to the workload namespace.
func (s *syncer) count(kind client.Object) (*account, error) {
	gvk, err := s.super.GroupVersionKindFor(kind)
	if err != nil {
		return nil, err
	}
	a := s.ledger.open(gvk)
	observe := func(o client.Object, size int64) { s.ledger.observe(a, o.GetName(), o.GetResourceVersion(), size) }
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	watch := source.Kind[client.Object](s.super.cache, kind, handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { observe(e.Object, translate.Size(e.Object)) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			observe(e.ObjectNew, translate.Size(e.ObjectNew))
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { observe(e.Object, 0) },
	})
	// A job starts only once its sources have handled their first list.
	return a, s.run("count-"+strings.ToLower(gvk.GroupKind().String()), 1, func(context.Context, client.ObjectKey) error {
		s.ledger.markListed(a)
		return nil
	}, watch, atStart(client.ObjectKey{}))
}

// countOptional is count for a kind that the super cluster may lack. One that the syncer cannot list does not hold up the others.
func (s *syncer) countOptional(kind client.Object) error {
	a, countErr := s.count(kind)
	gvk, err := s.super.GroupVersionKindFor(kind)
	if err := firstError(countErr, err); err != nil {
		return err
	}
	started := sync.OnceValue(time.Now)
	return s.run("await-"+strings.ToLower(gvk.GroupKind().String()), 1, func(ctx context.Context, _ client.ObjectKey) error {
		if closed(a.listed) {
			return nil
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		ctx, cancel := context.WithDeadline(ctx, started().Add(customListTimeout))
		defer cancel()
		err := s.super.apiReader.List(ctx, list, client.InNamespace(s.Namespace), client.Limit(1))
		if ctx.Err() == nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return requeueAfter(2 * time.Second)
		}
		s.ledger.stopAwaiting(a)
		return nil
	}, atStart(client.ObjectKey{}))
}

package watch

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/policy"
)

// Policies has a controller reconcile those objects of the list's kind that are affected, whenever their policy may have
// changed. That is when a NestedPolicy changes that selects their namespace or did so before, or the labels of their namespace do.
func Policies(b *builder.Builder, reader client.Reader, kind client.ObjectList, affected func(client.Object) bool) {
	enqueue := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []ctrl.Request) {
		reaches := func(namespace string) bool {
			rules, isPolicy := changed.(*infrav1.NestedPolicy)
			if !isPolicy {
				return namespace == changed.GetName()
			}
			var found corev1.Namespace
			return reader.Get(ctx, client.ObjectKey{Name: namespace}, &found, client.UnsafeDisableDeepCopy) != nil || policy.Selects(rules.Spec.NamespaceSelector, found.Labels)
		}
		// The list spans the namespaces, because a manager that watches one cannot ask for another.
		Each(ctx, reader, kind.DeepCopyObject().(client.ObjectList), func(object client.Object) {
			if affected(object) && reaches(object.GetNamespace()) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
			}
		})
		return requests
	})
	b.Watches(&infrav1.NestedPolicy{}, enqueue, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Namespace{}, enqueue, builder.WithPredicates(teamRelabelled))
}

// teamRelabelled passes a change to the labels of a namespace that is not a tenant's own.
var teamRelabelled = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectNew.GetLabels()[infrav1.TenantLabel] == "" && predicate.LabelChangedPredicate{}.Update(e)
	},
}

// IgnoreQuotaUse ignores a change of a ResourceQuota's use, which comes with every pod, unless that is above a limit.
var IgnoreQuotaUse = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	after, isQuota := e.ObjectNew.(*corev1.ResourceQuota)
	if !isQuota {
		return true
	}
	before := e.ObjectOld.(*corev1.ResourceQuota)
	return host.OverQuota(after) || !apiequality.Semantic.DeepEqual(before.Spec, after.Spec) || !apiequality.Semantic.DeepEqual(before.Annotations, after.Annotations)
}}

package nestedsupercluster

import (
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
)

// Setup adds the controller to the manager. connections asks for a pass when a connection has come up or failed.
func Setup(mgr ctrl.Manager, provider *scope.Provider, superClusters *watch.SuperClusters, connections *watch.Trigger, options controller.Options) error {
	// Registrations are few, and one's status decides whether another is a duplicate.
	all := watch.Enqueue(provider.Client, &infrav1.NestedSuperClusterList{}, func(client.Object) client.ListOption { return &client.ListOptions{} })
	b := ctrl.NewControllerManagedBy(mgr).WithOptions(options).
		For(&infrav1.NestedSuperCluster{}).
		Watches(&infrav1.NestedSuperCluster{}, all).
		Watches(&infrav1.NestedCluster{}, all, builder.WithPredicates(gone)).
		WatchesRawSource(connections)
	return superClusters.Complete(b, reconciler{provider}, []watch.Super{
		{Kind: &corev1.Namespace{}, Handler: all, Predicates: []predicate.Predicate{tenantCameOrWent}},
	})
}

var gone = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
}

var tenantCameOrWent = predicate.And[client.Object](
	predicate.NewPredicateFuncs(func(namespace client.Object) bool { return namespace.GetLabels()[infrav1.TenantLabel] != "" }),
	predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return !e.ObjectNew.GetDeletionTimestamp().IsZero() }},
)

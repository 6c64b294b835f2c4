package nestedmachine

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
)

// Setup adds the controller to the manager.
func Setup(mgr ctrl.Manager, provider *scope.Provider, superClusters *watch.SuperClusters, options controller.Options) error {
	machinesBy := func(index string, value func(client.Object) string) handler.EventHandler {
		return watch.Enqueue(provider.Client, &infrav1.NestedMachineList{}, func(o client.Object) client.ListOption {
			return client.MatchingFields{index: value(o)}
		})
	}
	ofCluster := machinesBy(watch.ByCluster, func(o client.Object) string { return client.ObjectKeyFromObject(o).String() })
	ofNestedCluster := machinesBy(watch.ByCluster, func(o client.Object) string {
		return o.GetNamespace() + "/" + o.GetLabels()[clusterv1.ClusterNameLabel]
	})
	ofHostObject := machinesBy(watch.ByHost, func(o client.Object) string { return o.GetNamespace() + "/" + o.GetLabels()[infrav1.MachineLabel] })
	specChanged := predicate.GenerationChangedPredicate{}

	b := ctrl.NewControllerManagedBy(mgr).WithOptions(options).
		For(&infrav1.NestedMachine{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("NestedMachine"))),
			builder.WithPredicates(predicate.Or[client.Object](specChanged, predicate.AnnotationChangedPredicate{},
				predicate.NewPredicateFuncs(func(o client.Object) bool { return nodeDeleted(o.(*clusterv1.Machine)) })))).
		Watches(&clusterv1.Cluster{}, ofCluster,
			builder.WithPredicates(predicate.Or[client.Object](specChanged, predicates.ClusterUpdateInfraProvisioned(mgr.GetScheme(), mgr.GetLogger())))).
		Watches(&infrav1.NestedCluster{}, ofNestedCluster,
			builder.WithPredicates(predicate.Or[client.Object](specChanged, readinessChanged, blockedControllersChanged)))
	watch.Policies(b, provider.Client, &infrav1.NestedMachineList{}, func(o client.Object) bool {
		return conditions.GetReason(o.(*infrav1.NestedMachine), infrav1.ReadyCondition) != infrav1.ReadyReason // a policy leaves running machines alone
	})

	watches := []watch.Super{
		{Kind: &corev1.Node{}, Handler: machinesBy(watch.BySuperNode, client.Object.GetName), Predicates: []predicate.Predicate{watch.NodeChanged}},
		{Kind: &corev1.Namespace{}, Handler: machinesBy(watch.ByHost, client.Object.GetName), Predicates: []predicate.Predicate{stoppedChanged}},
	}
	for _, kind := range watch.MachineKinds {
		watches = append(watches, watch.Super{Kind: kind, Handler: ofHostObject})
	}
	return superClusters.Complete(b, reconciler{provider}, watches)
}

var readinessChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*infrav1.NestedCluster), e.ObjectNew.(*infrav1.NestedCluster)
	return conditions.GetReason(before, infrav1.ReadyCondition) != conditions.GetReason(after, infrav1.ReadyCondition) ||
		!ptr.Equal(before.Status.Initialization.Provisioned, after.Status.Initialization.Provisioned)
}}

var blockedControllersChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return blockedControllers(e.ObjectOld.(*infrav1.NestedCluster)) != blockedControllers(e.ObjectNew.(*infrav1.NestedCluster))
}}

var stoppedChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetAnnotations()[infrav1.StoppedAnnotation] != e.ObjectNew.GetAnnotations()[infrav1.StoppedAnnotation]
}}

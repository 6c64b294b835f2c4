package nestedcluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	storagev1 "k8s.io/api/storage/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
)

// Setup adds the controller to the manager, with its periodic work: the purge of deleted tenants' data, the limit on
// drains, and the reading of offers.
func Setup(ctx context.Context, mgr ctrl.Manager, provider *scope.Provider, superClusters *watch.SuperClusters, options controller.Options) error {
	r := &reconciler{Provider: provider, connectivity: newConnectivityCache(ctx)}
	referrers := handler.EnqueueRequestsFromMapFunc(r.infrastructureOf)
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	b := ctrl.NewControllerManagedBy(mgr).WithOptions(options).
		For(&infrav1.NestedCluster{}).
		Watches(&clusterv1.Cluster{}, referrers, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, finalizerAdded))).
		Watches(&controlplanev1.KubeadmControlPlane{}, referrers, specChanged).
		Watches(&clusterv1.Machine{}, referrers, builder.WithPredicates(gateOwnerChanged)).
		Watches(&infrav1.NestedMachineTemplate{}, referrers, specChanged).
		Watches(&infrav1.NestedBackupSchedule{}, referrers, specChanged).
		Watches(&infrav1.NestedSuperCluster{}, watch.TenantsOfRegistration(r.Client)).
		WatchesRawSource(&provider.NestedClusterQueue)
	watch.Policies(b, r.Client, &infrav1.NestedClusterList{}, func(client.Object) bool { return true })

	ofTenant := watch.Enqueue(r.Client, &infrav1.NestedClusterList{}, func(o client.Object) client.ListOption {
		return client.MatchingFields{watch.ByTenant: o.GetLabels()[infrav1.TenantLabel]}
	})
	all := watch.Enqueue(r.Client, &infrav1.NestedClusterList{}, func(client.Object) client.ListOption { return &client.ListOptions{} })
	watches := []watch.Super{
		{Kind: &corev1.Namespace{}, Handler: ofTenant},
		{Kind: &discoveryv1.EndpointSlice{}, Handler: all},
		{Kind: &storagev1.StorageClass{}, Handler: all},
		{Kind: &corev1.Node{}, Handler: all, Predicates: []predicate.Predicate{watch.NodeChanged}},
	}
	for _, kind := range watch.TenantKinds {
		watches = append(watches, watch.Super{Kind: kind, Handler: ofTenant, Predicates: []predicate.Predicate{watch.IgnoreQuotaUse}})
	}
	return errors.Join(
		superClusters.Complete(b, r, watches),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return purge(ctx, provider) })),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return followCordons(ctx, provider) })),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return followOffers(ctx, provider) })),
	)
}

// finalizerAdded passes the event after which a new tenant may start.
var finalizerAdded = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return len(e.ObjectNew.GetFinalizers()) > len(e.ObjectOld.GetFinalizers())
}}

// gateOwnerChanged passes the events after which the gate Secret may need another Machine's bootstrap data as its owner.
var gateOwnerChanged = predicate.And[client.Object](predicate.GenerationChangedPredicate{}, predicate.NewPredicateFuncs(func(machine client.Object) bool {
	_, controlPlane := machine.GetLabels()[clusterv1.MachineControlPlaneLabel]
	return controlPlane
}))

// infrastructureOf follows the references from a Machine, a machine template, a control plane, a schedule or a Cluster to the NestedClusters.
func (r *reconciler) infrastructureOf(ctx context.Context, object client.Object) (requests []ctrl.Request) {
	var referrers client.ObjectList
	switch o := object.(type) {
	case *clusterv1.Cluster:
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: o.Namespace, Name: o.Spec.InfrastructureRef.Name}}}
	case *infrav1.NestedBackupSchedule:
		return r.infrastructureOfCluster(ctx, o.Namespace, o.Spec.ClusterName)
	case *clusterv1.Machine:
		return r.infrastructureOfCluster(ctx, o.Namespace, o.Spec.ClusterName)
	case *controlplanev1.KubeadmControlPlane:
		referrers = &clusterv1.ClusterList{}
	default:
		referrers = &controlplanev1.KubeadmControlPlaneList{}
	}
	watch.Each(ctx, r.Client, referrers, func(referrer client.Object) { requests = append(requests, r.infrastructureOf(ctx, referrer)...) },
		client.InNamespace(object.GetNamespace()), client.MatchingFields{watch.ByReference: object.GetName()})
	return requests
}

func (r *reconciler) infrastructureOfCluster(ctx context.Context, namespace, name string) []ctrl.Request {
	cluster := &clusterv1.Cluster{}
	if r.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cluster) != nil {
		return nil // the Cluster's own event follows when it can be read
	}
	return r.infrastructureOf(ctx, cluster)
}

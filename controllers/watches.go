package controllers

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Indexes that lead from an object of the super cluster back to the object that it serves.
const (
	byTenant    = "tenant"
	byHost      = "host"
	bySuperNode = "superNode"
)

// Setup registers the NestedCluster controller.
func (r ClusterReconciler) Setup(ctx context.Context, mgr ctrl.Manager, options controller.Options) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &infrav1.NestedCluster{}, byTenant, func(object client.Object) []string {
		return []string{object.(*infrav1.NestedCluster).Spec.TenantID}
	})
	clusters := func(selection func(client.Object) client.ListOption) handler.EventHandler {
		return r.enqueue(func() client.ObjectList { return &infrav1.NestedClusterList{} }, selection)
	}
	ofTenant := clusters(func(o client.Object) client.ListOption {
		return client.MatchingFields{byTenant: o.GetLabels()[infrav1.TenantLabel]}
	})
	inNamespace := clusters(func(o client.Object) client.ListOption { return client.InNamespace(o.GetNamespace()) })
	all := clusters(func(client.Object) client.ListOption { return &client.ListOptions{} })
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})

	b := ctrl.NewControllerManagedBy(mgr).WithOptions(options).
		For(&infrav1.NestedCluster{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []ctrl.Request {
			ref := o.(*clusterv1.Cluster).Spec.InfrastructureRef
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace(), Name: ref.Name}}}
		}), specChanged).
		Watches(&controlplanev1.KubeadmControlPlane{}, inNamespace, specChanged).
		Watches(&infrav1.NestedMachineTemplate{}, inNamespace, specChanged).
		Watches(&corev1.Namespace{}, ofTenant).
		Watches(&discoveryv1.EndpointSlice{}, all).
		Watches(&corev1.Node{}, all, builder.WithPredicates(nodeChanged))
	for _, kind := range clusterKinds {
		b.Watches(kind, ofTenant)
	}
	return errors.Join(err, b.Complete(r))
}

// Setup registers the NestedMachine controller.
func (r MachineReconciler) Setup(ctx context.Context, mgr ctrl.Manager, options controller.Options) error {
	err := errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &infrav1.NestedMachine{}, byHost, func(object client.Object) []string {
			status := object.(*infrav1.NestedMachine).Status
			return []string{status.HostNamespace + "/" + status.HostName}
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &infrav1.NestedMachine{}, bySuperNode, func(object client.Object) []string {
			return []string{object.(*infrav1.NestedMachine).Status.SuperNode}
		}),
	)
	machines := func(selection func(client.Object) client.ListOption) handler.EventHandler {
		return r.enqueue(func() client.ObjectList { return &infrav1.NestedMachineList{} }, selection)
	}
	ofCluster := func(name func(client.Object) string) handler.EventHandler {
		return machines(func(o client.Object) client.ListOption {
			return &client.ListOptions{Namespace: o.GetNamespace(), LabelSelector: labels.SelectorFromValidatedSet(labels.Set{clusterv1.ClusterNameLabel: name(o)})}
		})
	}
	ofHost := machines(func(o client.Object) client.ListOption {
		return client.MatchingFields{byHost: o.GetNamespace() + "/" + o.GetLabels()[infrav1.MachineLabel]}
	})
	specChanged := predicate.GenerationChangedPredicate{}

	b := ctrl.NewControllerManagedBy(mgr).WithOptions(options).
		For(&infrav1.NestedMachine{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("NestedMachine"))),
			builder.WithPredicates(predicate.Or[client.Object](specChanged, predicate.AnnotationChangedPredicate{},
				predicate.NewPredicateFuncs(func(o client.Object) bool { return nodeDeleted(o.(*clusterv1.Machine)) })))).
		Watches(&clusterv1.Cluster{}, ofCluster(client.Object.GetName),
			builder.WithPredicates(predicate.Or[client.Object](specChanged, predicates.ClusterUpdateInfraProvisioned(mgr.GetScheme(), mgr.GetLogger())))).
		Watches(&infrav1.NestedCluster{}, ofCluster(func(o client.Object) string { return o.GetLabels()[clusterv1.ClusterNameLabel] }),
			builder.WithPredicates(specChanged)).
		Watches(&corev1.Node{}, machines(func(o client.Object) client.ListOption { return client.MatchingFields{bySuperNode: o.GetName()} }),
			builder.WithPredicates(nodeChanged))
	for _, kind := range machineKinds {
		b.Watches(kind, ofHost)
	}
	return errors.Join(err, b.Complete(r))
}

// enqueue asks for the reconciliation of the listed objects that a changed object selects.
func (p *Provider) enqueue(newList func() client.ObjectList, selection func(client.Object) client.ListOption) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []ctrl.Request {
		list := newList()
		var requests []ctrl.Request
		err := p.Client.List(ctx, list, selection(changed), client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
				return nil
			})
		}
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Finding the objects to reconcile", "changed", client.ObjectKeyFromObject(changed))
		}
		return requests
	})
}

// ours applies --watch-filter.
func (p *Provider) ours(object client.Object) bool {
	return p.WatchFilter == "" || object.GetLabels()[clusterv1.WatchLabel] == p.WatchFilter
}

var nodeChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*corev1.Node).DeepCopy(), e.ObjectNew.(*corev1.Node)
	before.ResourceVersion = after.ResourceVersion
	return !apiequality.Semantic.DeepEqual(before, after)
}}

// Package summary keeps a NestedCluster's status.summary, which kubectl get shows. It reads only the manager's cache.
package summary

import (
	"context"
	"errors"
	"time"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/objects"
)

// settle lets a burst of changes, as in a tenant's start, cost one write.
const settle = 3 * time.Second

type reconciler struct{ *scope.Provider }

// Setup adds the controller to the manager. Its requests name Clusters.
func Setup(mgr ctrl.Manager, provider *scope.Provider) error {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	enqueue := func(object client.Object, q queue) {
		if name := clusterOf(object); name != "" {
			q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}, settle)
		}
	}
	soon := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { enqueue(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { enqueue(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { enqueue(e.Object, q) },
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("summary")
	for _, kind := range []client.Object{
		&clusterv1.Cluster{}, &controlplanev1.KubeadmControlPlane{}, &infrav1.NestedCluster{}, &infrav1.NestedMachine{}, &infrav1.NestedBackup{},
	} {
		b.Watches(kind, soon)
	}
	return b.Complete(reconciler{provider})
}

func clusterOf(object client.Object) string {
	switch o := object.(type) {
	case *clusterv1.Cluster:
		return o.Name
	case *infrav1.NestedBackup:
		return o.Spec.ClusterName
	}
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == clusterv1.ClusterKind {
			return owner.Name
		}
	}
	return object.GetLabels()[clusterv1.ClusterNameLabel]
}

// Reconcile implements reconcile.Reconciler.
func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	s := &scope.Tenant{Provider: r.Provider}
	if err := scope.FindCluster(ctx, s, req.Namespace, req.Name); err != nil || s.Cluster == nil || s.NestedCluster == nil ||
		!s.Watches(s.NestedCluster) || annotations.IsExternallyManaged(s.NestedCluster) {
		return ctrl.Result{}, err
	}
	var machines infrav1.NestedMachineList
	var backups infrav1.NestedBackupList
	ofCluster := client.MatchingFields{watch.ByCluster: req.String()}
	controlPlane, err := objects.Find(ctx, &controlplanev1.KubeadmControlPlane{}, client.ObjectKey{Namespace: req.Namespace, Name: s.Cluster.Spec.ControlPlaneRef.Name}, r.Client)
	if err := errors.Join(err, r.Client.List(ctx, &machines, ofCluster), r.Client.List(ctx, &backups, ofCluster)); err != nil {
		return ctrl.Result{}, err
	}
	summary := tenant{s.Cluster, s.NestedCluster, controlPlane, machines.Items, backups.Items}.summarize()
	before := s.NestedCluster.DeepCopy()
	if s.NestedCluster.Status.Summary = summary; !apiequality.Semantic.DeepEqual(before.Status.Summary, summary) {
		if err := r.Client.Status().Patch(ctx, s.NestedCluster, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return ctrl.Result{}, nil
}

package controllers

import (
	"cmp"
	"context"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/podrender"
)

// TemplateReconciler tells the cluster autoscaler what a worker made from a NestedMachineTemplate would offer.
type TemplateReconciler struct{ *Provider }

// Setup registers the controller.
func (r TemplateReconciler) Setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&infrav1.NestedMachineTemplate{}).Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r TemplateReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	template := &infrav1.NestedMachineTemplate{}
	if err := r.Client.Get(ctx, req.NamespacedName, template); err != nil || !r.ours(template) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before, settings := template.DeepCopy(), template.Spec.Template.Spec
	template.Status = infrav1.NestedMachineTemplateStatus{
		Capacity: podrender.Capacity(settings),
		NodeInfo: infrav1.NodeInfo{Architecture: cmp.Or(settings.Placement.NodeSelector[corev1.LabelArchStable], runtime.GOARCH), OperatingSystem: string(corev1.Linux)},
	}
	if apiequality.Semantic.DeepEqual(before.Status, template.Status) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Client.Status().Patch(ctx, template, client.MergeFrom(before)))
}

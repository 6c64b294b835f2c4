package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// notDrainOverdue is part of the selector of each PodDisruptionBudget of a tenant.
var notDrainOverdue = metav1.LabelSelectorRequirement{Key: infrav1.DrainOverdueLabel, Operator: metav1.LabelSelectorOpDoesNotExist}

// CordonedSince returns when the node lifecycle controller saw the node's cordon. It is zero until then.
func CordonedSince(node *corev1.Node) time.Time {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			return taint.TimeAdded.Time
		}
	}
	return time.Time{}
}

// MarkDrainOverdue takes a pod of the namespace out of the tenant's PodDisruptionBudgets.
func (t Tenant) MarkDrainOverdue(ctx context.Context, pod *corev1.Pod) error {
	if pod.Labels[infrav1.DrainOverdueLabel] != "" {
		return nil
	}
	if err := t.updateOldBudgets(ctx); err != nil {
		return err
	}
	return client.IgnoreNotFound(t.patch(ctx, pod, func() { metav1.SetMetaDataLabel(&pod.ObjectMeta, infrav1.DrainOverdueLabel, "true") }))
}

// ClearDrainOverdue undoes MarkDrainOverdue.
func (t Tenant) ClearDrainOverdue(ctx context.Context, pod *corev1.Pod) error {
	return client.IgnoreNotFound(t.patch(ctx, pod, func() { delete(pod.Labels, infrav1.DrainOverdueLabel) }))
}

// updateOldBudgets makes the tenant's budgets leave out overdue pods. One from the first release does not, if the tenant
// has been paused or its syncer down since then.
func (t Tenant) updateOldBudgets(ctx context.Context) error {
	var budgets policyv1.PodDisruptionBudgetList
	if err := t.APIReader.List(ctx, &budgets, client.InNamespace(t.Namespace)); err != nil {
		return fmt.Errorf("listing the PodDisruptionBudgets of namespace %s: %w", t.Namespace, err)
	}
	var errs []error
	for _, budget := range budgets.Items {
		_, copied := translate.Origin(&budget)
		selector := budget.Spec.Selector
		if !copied && budget.Labels[infrav1.TenantLabel] == "" || selector == nil ||
			slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == notDrainOverdue.Key }) {
			continue
		}
		selector.MatchExpressions = append(selector.MatchExpressions, notDrainOverdue)
		errs = append(errs, describe("updating", &budget, client.IgnoreNotFound(t.Client.Update(ctx, &budget))))
	}
	return errors.Join(errs...)
}

// ShortenDeletion cuts the grace period of a pod that is being deleted to the given one. It leaves any other pod alone.
func (t Tenant) ShortenDeletion(ctx context.Context, pod *corev1.Pod, grace time.Duration) error {
	seconds := max(1, int64(grace.Seconds())) // zero would delete by force
	if given := pod.DeletionGracePeriodSeconds; given == nil || *given <= seconds {
		return nil
	}
	return t.delete(ctx, pod, client.GracePeriodSeconds(seconds))
}

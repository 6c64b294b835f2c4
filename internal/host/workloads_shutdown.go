package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// MaxGracePeriod is the longest that a workload may take to end when its tenant stops and keeps its data.
const MaxGracePeriod = time.Hour

// StopSyncer deletes the syncer, and reports whether its pods are gone.
func (t Tenant) StopSyncer(ctx context.Context) (bool, error) {
	if err := t.StopDeployment(ctx, names.Syncer); err != nil {
		return false, err
	}
	var pods corev1.PodList
	if err := t.APIReader.List(ctx, &pods, client.InNamespace(t.Namespace), client.MatchingLabels{infrav1.PodLabel: names.Syncer}); err != nil {
		return false, fmt.Errorf("listing the syncer's pods: %w", err)
	}
	var errs []error
	for _, pod := range pods.Items {
		errs = append(errs, t.StopPod(ctx, &pod), t.ForceDeleteIfNodeLost(ctx, &pod))
	}
	return len(pods.Items) == 0, errors.Join(errs...)
}

// ShutDown deletes the workloads' pods, each with its own grace period up to MaxGracePeriod, and returns those that still
// exist. The syncer must have stopped. Its EndpointSlices go first, because a pod's address soon goes to another pod. Those
// that lead only out of the cluster stay to the end, for the workloads that still write there.
func (w Workloads) ShutDown(ctx context.Context) ([]corev1.Pod, error) {
	if err := w.deleteEndpoints(ctx, w.leadsToPods); err != nil {
		return nil, err
	}
	return w.deletePods(ctx, MaxGracePeriod)
}

// DeleteEndpoints deletes all of the syncer's EndpointSlices. It makes them again when it returns.
func (w Workloads) DeleteEndpoints(ctx context.Context) error {
	return w.deleteEndpoints(ctx, func(discoveryv1.EndpointSlice) bool { return true })
}

// StopWorkloads deletes the workloads' pods with at most the default grace period, and returns those that still exist. It
// is for a tenant whose data is about to be deleted.
func (w Workloads) StopWorkloads(ctx context.Context) ([]corev1.Pod, error) {
	return w.deletePods(ctx, corev1.DefaultTerminationGracePeriodSeconds*time.Second)
}

func (w Workloads) leadsToPods(slice discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return !translate.InRanges(e.Addresses[0], w.rules.EndpointRanges) })
}

func (w Workloads) deleteEndpoints(ctx context.Context, chosen func(discoveryv1.EndpointSlice) bool) error {
	var list discoveryv1.EndpointSliceList
	if err := w.APIReader.List(ctx, &list, client.InNamespace(w.Namespace), client.MatchingLabels{discoveryv1.LabelManagedBy: translate.EndpointsManager}); err != nil {
		return fmt.Errorf("listing the workloads' EndpointSlices: %w", err)
	}
	var errs []error
	for _, slice := range list.Items {
		if chosen(slice) {
			errs = append(errs, w.delete(ctx, &slice))
		}
	}
	return errors.Join(errs...)
}

func (w Workloads) deletePods(ctx context.Context, maxGrace time.Duration) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := w.APIReader.List(ctx, &pods, client.InNamespace(w.Namespace)); err != nil {
		return nil, fmt.Errorf("listing the workloads: %w", err)
	}
	// The operator of a custom resource would only make its pods again. The workload namespace controls the copies.
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner != nil && owner.Kind != "Namespace"
	})
	var errs []error
	for _, pod := range pods.Items {
		grace := max(1, min(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 1), int64(maxGrace.Seconds())))
		if translate.NeedsDeletion(&pod, grace) {
			errs = append(errs, w.delete(ctx, &pod, client.GracePeriodSeconds(grace)))
		}
	}
	return pods.Items, errors.Join(errs...)
}

package syncer

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// resizePodCopy passes a resize on to the copy, or shows on the pod why the super cluster refuses it. It returns a refusal
// that may pass, such as a quota's.
func (s *syncer) resizePodCopy(ctx context.Context, pod, copied *corev1.Pod) error {
	if !translate.NeedsResize(copied, pod) || translate.Ended(pod) {
		return nil
	}
	resized := clone(copied)
	s.Resize(resized, pod)
	err := metered{s.super.Client, s.ledger}.updatePod(ctx, resized, "resize")
	if err == nil {
		// The subresource changes no annotation. If this write is lost, the next pass repeats a resize that changes nothing.
		*copied = *resized
		return s.super.update(ctx, copied, func() { translate.RecordSizes(copied, pod) })
	}
	reason, message := corev1.PodReasonInfeasible, "The super cluster refuses this size: "+translate.InPodsWords(withoutSecret(err.Error()), pod, copied)
	switch {
	case apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		message, err = "The super cluster does not resize pods, which needs Kubernetes 1.33; replace the pod", nil
	case apierrors.IsForbidden(err) || isNoRoom(err):
		reason = corev1.PodReasonDeferred
	case refused(err):
		err = nil
	default:
		return err
	}
	return firstError(s.tenant.updateStatus(ctx, pod, func() { translate.ShowRefusedResize(pod, reason, message, metav1.Now()) }), err)
}

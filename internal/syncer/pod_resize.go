package syncer

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// resizePodCopy passes a resize on to the copy, or shows on the pod why the super cluster refuses it. It returns a refusal
// that may pass, such as a quota's.
func (s *syncer) resizePodCopy(ctx context.Context, pod, copied *corev1.Pod) error {
	if !translate.NeedsResize(copied, pod) || translate.Ended(pod) {
		return nil
	}
	resized := clone(copied)
	err := s.Resize(resized, pod)
	if err == nil {
		err = s.storeResize(ctx, pod, copied, resized.Spec)
	}
	reason, message := corev1.PodReasonInfeasible, "The super cluster refuses this size: "
	switch {
	case err == nil:
		return nil
	case lacksSubresource(err):
		message, err = message+"it needs Kubernetes 1.33 to resize a pod; replace the pod", nil
	case !refused(err):
		return client.IgnoreNotFound(err)
	case isNoRoom(err), apierrors.IsForbidden(err) && !neverFits(err):
		reason, message = corev1.PodReasonDeferred, message+refusalOf(err, pod)
	default:
		message, err = message+refusalOf(err, pod), nil
	}
	return firstError(s.tenant.updateStatus(ctx, pod, func() { translate.ShowRefusedResize(pod, reason, message, metav1.Now()) }), err)
}

// storeResize gives a copy the resources of the spec. The subresource changes no annotation, so the record of the copy's
// sizes is withdrawn before and written after. The copy is left as it is stored, whichever write fails.
func (s *syncer) storeResize(ctx context.Context, pod, copied *corev1.Pod, spec corev1.PodSpec) error {
	write := func(change func(*corev1.Pod), send func(*corev1.Pod) error) error {
		changed := clone(copied)
		if change(changed); apiequality.Semantic.DeepEqual(copied, changed) {
			return nil
		}
		if err := send(changed); err != nil {
			return err
		}
		*copied = *changed
		return nil
	}
	update := func(changed *corev1.Pod) error { return s.super.Update(ctx, changed) }
	if err := write(translate.ForgetSizes, update); err != nil {
		return err
	}
	if err := write(func(changed *corev1.Pod) { changed.Spec = spec }, func(changed *corev1.Pod) error {
		return metered{s.super.Client, s.ledger}.updatePod(ctx, changed, "resize")
	}); err != nil {
		return err
	}
	return write(func(changed *corev1.Pod) { translate.RecordSizes(changed, pod) }, update)
}

// lacksSubresource tells an API server that has no such path from one that has no such pod, which it would name.
func lacksSubresource(err error) bool {
	status, is := errors.AsType[*apierrors.StatusError](err)
	return is && apierrors.IsNotFound(err) && (ptr.Deref(status.Status().Details, metav1.StatusDetails{}).Name == "" || apierrors.IsUnexpectedServerError(err))
}

// neverFits reports whether the super cluster's admission has found that the pod's node cannot have this size.
func neverFits(err error) bool {
	return apierrors.HasStatusCause(err, "NodeCapacity") || apierrors.HasStatusCause(err, "UnsupportedPlatform")
}

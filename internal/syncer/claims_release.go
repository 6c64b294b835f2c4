package syncer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// claimProtection is the finalizer by which Kubernetes keeps a claim that a scheduled pod uses.
const claimProtection = "kubernetes.io/pvc-protection"

// releasing reports whether a claim is being deleted and only the syncer still holds it.
func releasing(claim *corev1.PersistentVolumeClaim) bool {
	return claim.DeletionTimestamp != nil && slices.Equal(claim.Finalizers, []string{volumeFinalizer})
}

// planRelease applies the reclaim policy to the data of a deleted claim, once every other finalizer is gone.
func (s *syncer) planRelease(ctx context.Context, reader volumeReader, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume,
	copied *corev1.PersistentVolumeClaim) (step, error) {
	if !releasing(claim) {
		return s.planUnprotect(ctx, reader, claim)
	}
	var marking, discarding step
	policy := s.ReclaimPolicy(claim)
	if volume != nil && translate.Handle(volume) != "" {
		marking = updating(s.tenant, volume, func(volume *corev1.PersistentVolume) {
			s.addVolumeFinalizer(volume)
			translate.MarkReleased(volume)
			policy = volume.Spec.PersistentVolumeReclaimPolicy
		})
	}
	// The tenant can write any name as a volume's handle, and the namespace may hold claims of the operator's.
	if copied != nil && metav1.HasAnnotation(copied.ObjectMeta, translate.OriginAnnotation) && (policy == corev1.PersistentVolumeReclaimDelete || copied.Status.Phase == corev1.ClaimLost) {
		others, err := reader.volumes(ctx, func(other *corev1.PersistentVolume) bool {
			return translate.Handle(other) == copied.Name && !translate.Reserved(other, claim) && !finalized(other)
		})
		switch {
		case err != nil:
			return nil, err
		case len(others) > 0:
		case isEphemeral(claim): // no restore brings back the pod of an ephemeral volume
			discarding = removing(s.super, copied)
		default:
			discarding = s.discarding(copied)
		}
	}
	return inOrder(marking, discarding,
		updating(s.tenant, claim, func(claim *corev1.PersistentVolumeClaim) { controllerutil.RemoveFinalizer(claim, volumeFinalizer) })), nil
}

// isEphemeral reports whether a claim is that of a pod's ephemeral volume, which is named <pod>-<volume>. A StatefulSet
// that is scaled down also hands claims to a pod, and those are named <template>-<pod>.
func isEphemeral(claim *corev1.PersistentVolumeClaim) bool {
	owner := metav1.GetControllerOf(claim)
	return owner != nil && owner.APIVersion == "v1" && owner.Kind == "Pod" &&
		strings.HasPrefix(claim.Name, owner.Name+"-") && !strings.HasSuffix(claim.Name, "-"+owner.Name)
}

// planUnprotect removes Kubernetes' protection from a deleted claim if all its pods came after the deletion, and wait
// because of it. Kubernetes would not have scheduled them, and they and the claim would otherwise wait for each other for
// ever.
func (s *syncer) planUnprotect(ctx context.Context, reader volumeReader, claim *corev1.PersistentVolumeClaim) (step, error) {
	var pods corev1.PodList
	if err := reader.tenant.List(ctx, &pods, client.InNamespace(claim.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	users := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Spec.NodeName == "" || !slices.Contains(claimsOf(&pod), claim.Name)
	})
	if len(users) == 0 || slices.ContainsFunc(users, func(pod corev1.Pod) bool { return pod.Status.Reason != claimBeingDeletedReason }) {
		return nil, nil
	}
	return updating(s.tenant, claim, func(claim *corev1.PersistentVolumeClaim) { controllerutil.RemoveFinalizer(claim, claimProtection) }), nil
}

// discarding returns the step that deletes a copy, or sets the time for that if a restore could ask for its data.
func (s *syncer) discarding(copied *corev1.PersistentVolumeClaim) step {
	if copied.Spec.VolumeName == "" || copied.DeletionTimestamp != nil {
		return removing(s.super, copied)
	}
	return func(ctx context.Context) error {
		keep, err := s.keepDeletedVolumes(ctx)
		switch {
		case err != nil:
			return err
		case keep <= 0:
			return s.super.remove(ctx, copied)
		}
		return s.super.update(ctx, copied, func() { translate.SetDeleteAfter(copied, time.Now().Add(keep)) })
	}
}

// keepDeletedVolumes returns for how long the manager wants the data of a deleted claim kept.
func (s *syncer) keepDeletedVolumes(ctx context.Context) (time.Duration, error) {
	settings, err := objects.Find(ctx, &corev1.ConfigMap{}, client.ObjectKey{Namespace: s.Namespace, Name: translate.KeepVolumesConfigMap}, s.super.apiReader)
	if settings == nil { // there may be a schedule
		return s.Policy.KeepDeletedVolumes.Duration, err
	}
	keep, err := time.ParseDuration(settings.Data[translate.KeepVolumesKey])
	if err != nil {
		return 0, fmt.Errorf("reading %s of ConfigMap %s: %w", translate.KeepVolumesKey, settings.Name, err)
	}
	return keep, nil
}

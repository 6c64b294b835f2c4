package syncer

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capn-provider/capn/internal/workload"
)

// claimFinalizer makes sure that the syncer sees a claim's deletion, which is the only ground for deleting its data.
const claimFinalizer = "capn.cluster.x-k8s.io/volume"

// addClaims does not use a mirror, which would delete an orphan's data and replace a lost volume with an empty one.
func (s *syncer) addClaims(context.Context) error {
	kind := &corev1.PersistentVolumeClaim{}
	return s.run("persistentvolumeclaims", workers, func(ctx context.Context, key client.ObjectKey) error {
		claim, copied, err := both(ctx, s, kind, key)
		switch {
		case err != nil:
			return err
		case copied != nil && copied.Spec.VolumeName == "" && copied.DeletionTimestamp == nil && (claim == nil || !workload.Copies(copied, claim)):
			return s.super.remove(ctx, copied)
		case claim == nil:
			return nil // a volume waits for a claim of its name
		case claim.DeletionTimestamp != nil:
			return s.releaseClaim(ctx, claim)
		case copied == nil:
			return s.report(claim, s.copyClaim(ctx, claim))
		case copied.DeletionTimestamp != nil:
			return nil
		}
		return s.report(claim, s.followClaim(ctx, claim, copied))
	}, on(s.tenant, kind, itself), on(s.super, kind, origin))
}

func (s *syncer) holdClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	return s.tenant.update(ctx, claim, func() { controllerutil.AddFinalizer(claim, claimFinalizer) })
}

func (s *syncer) findVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, reader client.Reader) (*corev1.PersistentVolume, error) {
	volume, err := find(ctx, &corev1.PersistentVolume{}, client.ObjectKey{Name: cmp.Or(claim.Spec.VolumeName, workload.VolumeName(claim))}, reader)
	if volume == nil || !holdsDataOf(volume, claim) {
		return nil, err
	}
	return volume, nil
}

// holdsDataOf is also true of the volume of an earlier claim of that name.
func holdsDataOf(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	return volume.Spec.CSI != nil && volume.Spec.CSI.VolumeHandle == workload.Name(claim.Namespace, claim.Name)
}

func retains(volume *corev1.PersistentVolume) bool {
	return volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete
}

func (s *syncer) copyClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if volume, err := s.findVolume(ctx, claim, s.tenant.live); volume != nil || err != nil {
		return cmp.Or(err, workload.Refuse("spec.volumeName: the super cluster has lost this volume, and no empty one is made; "+
			"ask the operator to restore the claim %s, or delete this one", s.copyKey(client.ObjectKeyFromObject(claim))))
	}
	spec, err := s.Claim(claim)
	if err != nil {
		return err
	}
	if err := s.holdClaim(ctx, claim); err != nil {
		return err
	}
	copied := &corev1.PersistentVolumeClaim{Spec: spec}
	s.Stamp(copied, claim)
	return s.super.create(ctx, copied)
}

func (s *syncer) followClaim(ctx context.Context, claim, copied *corev1.PersistentVolumeClaim) error {
	if err := workload.CheckAdoption(copied, claim); err != nil {
		return err
	}
	if err := s.holdClaim(ctx, claim); err != nil {
		return err
	}
	bound := copied.Status.Phase == corev1.ClaimBound
	err := s.super.update(ctx, copied, func() {
		s.Stamp(copied, claim)
		if size := claim.Spec.Resources.Requests.Storage(); bound && size.Cmp(*copied.Spec.Resources.Requests.Storage()) > 0 {
			copied.Spec.Resources.Requests[corev1.ResourceStorage] = *size
		}
	})
	if err != nil || !bound {
		return err
	}
	volume, err := s.findVolume(ctx, claim, s.tenant)
	switch {
	case err != nil:
		return err
	case volume == nil && cmp.Or(claim.Spec.VolumeName, workload.VolumeName(claim)) == workload.VolumeName(claim):
		// A volume for a copy that only the cache still has would look lost for ever.
		if live, err := find(ctx, &corev1.PersistentVolumeClaim{}, client.ObjectKeyFromObject(copied), s.super.live); live == nil || live.UID != copied.UID || live.DeletionTimestamp != nil {
			return err
		}
		return s.tenant.create(ctx, workload.Volume(claim, copied)) // the tenant's controller manager binds the two
	case volume == nil || claim.Status.Phase != corev1.ClaimBound:
		return nil
	}
	return cmp.Or(
		s.tenant.update(ctx, volume, func() { volume.Spec.Capacity = copied.Status.Capacity }),
		s.tenant.updateStatus(ctx, claim, func() {
			claim.Status.Capacity, claim.Status.Conditions = copied.Status.Capacity, copied.Status.Conditions
		}))
}

// releaseClaim waits for every other finalizer, such as the one that stays while a pod uses the claim.
func (s *syncer) releaseClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if !slices.Equal(claim.Finalizers, []string{claimFinalizer}) {
		return nil
	}
	var all corev1.PersistentVolumeList
	volume, volumeErr := s.findVolume(ctx, claim, s.tenant.live)
	copied, copiedErr := find(ctx, &corev1.PersistentVolumeClaim{}, s.copyKey(client.ObjectKeyFromObject(claim)), s.super.live)
	err := cmp.Or(volumeErr, copiedErr, s.tenant.live.List(ctx, &all))
	retained := slices.ContainsFunc(all.Items, func(v corev1.PersistentVolume) bool { return holdsDataOf(&v, claim) && retains(&v) })
	if err == nil && !retained && copied != nil && workload.Copies(copied, claim) {
		err = s.super.remove(ctx, copied)
	}
	if err == nil && volume != nil && !retains(volume) {
		err = s.tenant.remove(ctx, volume)
	}
	if err != nil {
		return err
	}
	return s.tenant.update(ctx, claim, func() { controllerutil.RemoveFinalizer(claim, claimFinalizer) })
}

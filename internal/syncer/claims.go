package syncer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

const (
	// volumeFinalizer makes sure that the syncer sees the deletion of a claim or a PersistentVolume. Data is deleted
	// only on such a ground, never because an object is missing.
	volumeFinalizer = "capn.cluster.x-k8s.io/volume"
	// volumeLostReason is that of the event on a claim or a PersistentVolume with no data behind it.
	volumeLostReason = "VolumeLost"
	// cloneSourceInterval is how often a clone looks for a source that is not ready.
	cloneSourceInterval = 5 * time.Second

	byClaim = "claim"
)

func claimsOf(pod *corev1.Pod) (claims []string) {
	for _, volume := range pod.Spec.Volumes {
		if name := translate.ClaimOf(pod, &volume); name != "" {
			claims = append(claims, name)
		}
	}
	return claims
}

// addClaims gives each claim a volume, as a provisioner does. It does not use a mirror, which would delete an orphan's
// data and replace a lost volume with an empty one.
func (s *syncer) addClaims(ctx context.Context) error {
	kind := &corev1.PersistentVolumeClaim{}
	return errors.Join(
		index(ctx, s.tenant, &corev1.Pod{}, byClaim, claimsOf),
		s.run("persistentvolumeclaims", workers, s.confirmed(s.planClaim), on(s.tenant, kind, itself), on(s.super, kind, s.claimsOfCopy),
			on(s.tenant, &corev1.PersistentVolume{}, s.claimsInterestedIn), on(s.tenant, &corev1.Pod{}, inSameNamespace(claimsOf))))
}

// claimsOfCopy names the claim in a copy's annotations. The operator's replacement for a lost copy may have none, and
// is known by its name alone.
func (s *syncer) claimsOfCopy(ctx context.Context, copied *corev1.PersistentVolumeClaim) []client.ObjectKey {
	if keys := origin(ctx, copied); len(keys) > 0 {
		return keys
	}
	return s.keys(ctx, &corev1.PersistentVolumeClaimList{})
}

// claimsInterestedIn names the claim that a volume is reserved for, or every claim if the volume is free.
func (s *syncer) claimsInterestedIn(ctx context.Context, volume *corev1.PersistentVolume) []client.ObjectKey {
	if ref := volume.Spec.ClaimRef; ref != nil {
		return []client.ObjectKey{{Namespace: ref.Namespace, Name: ref.Name}}
	}
	return s.keys(ctx, &corev1.PersistentVolumeClaimList{})
}

func (s *syncer) planClaim(ctx context.Context, reader volumeReader, key client.ObjectKey) (step, error) {
	claim, err := reader.claim(ctx, key)
	if claim == nil {
		return nil, err
	}
	volume, copied, err := reader.volumeAndCopy(ctx, claim)
	switch {
	case err != nil:
		return nil, err
	case claim.DeletionTimestamp != nil:
		return s.planRelease(ctx, reader, claim, volume, copied)
	case volume == nil:
		return s.planUnbound(ctx, reader, claim, copied)
	case translate.Handle(volume) == "":
		return s.refusing(claim, translate.ErrForeignVolume), nil
	case !translate.HasData(copied):
		return nil, nil // planVolume removes the volume, and that brings us back
	}
	return s.planBound(ctx, reader, claim, volume, copied)
}

// addingFinalizer returns the step that gives a claim the syncer's finalizer.
func (s *syncer) addingFinalizer(claim *corev1.PersistentVolumeClaim) step {
	return updating(s.tenant, claim, func(claim *corev1.PersistentVolumeClaim) { controllerutil.AddFinalizer(claim, volumeFinalizer) })
}

func (s *syncer) refusing(claim *corev1.PersistentVolumeClaim, refusal error) step {
	return func(context.Context) error { return s.report(claim, refusal) }
}

// reporting shows on the claim, under its own name, why the super cluster refuses a write of its copy.
func (s *syncer) reporting(claim *corev1.PersistentVolumeClaim, copyName string, write step) step {
	if write == nil {
		return nil
	}
	return func(ctx context.Context) error {
		err := write(ctx)
		if refused(err) {
			return errors.Join(err, s.report(claim, translate.Refusal(strings.ReplaceAll(err.Error(), copyName, claim.Name))))
		}
		return err
	}
}

// planBound passes a claim's labels and growth down, and its volume's size up.
func (s *syncer) planBound(ctx context.Context, reader volumeReader, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume,
	copied *corev1.PersistentVolumeClaim) (step, error) {
	owner, err := reader.ownerOf(ctx, copied)
	if err != nil {
		return nil, err
	}
	down := s.reporting(claim, copied.Name, updating(s.super, copied, func(copied *corev1.PersistentVolumeClaim) {
		if owner == nil || owner.UID == claim.UID { // two PersistentVolumes may name one copy
			s.StampClaim(copied, claim)
		}
		translate.Grow(copied, claim)
	}))
	if claim.Status.Phase != corev1.ClaimBound {
		return inOrder(s.addingFinalizer(claim), down), nil
	}
	return inOrder(s.addingFinalizer(claim), down,
		updating(s.tenant, volume, func(volume *corev1.PersistentVolume) { volume.Spec.Capacity = copied.Status.Capacity }),
		updatingStatus(s.tenant, claim, func(claim *corev1.PersistentVolumeClaim) {
			claim.Status.Capacity, claim.Status.Conditions = copied.Status.Capacity, copied.Status.Conditions
		})), nil
}

// planUnbound finds or makes a PersistentVolume for a claim that has none. The tenant's controller manager binds the two.
func (s *syncer) planUnbound(ctx context.Context, reader volumeReader, claim, copied *corev1.PersistentVolumeClaim) (step, error) {
	users, err := s.scheduledUsers(ctx, claim)
	if err != nil {
		return nil, err
	}
	used, err := s.anyOnWorker(ctx, users)
	if err != nil {
		return nil, err
	}
	awaitsPod := copied == nil && !used && !s.BindsAtOnce(claim)
	if claim.Spec.VolumeName != "" {
		named, err := reader.volume(ctx, claim.Spec.VolumeName)
		switch {
		case named != nil || err != nil:
			return nil, err // the controller manager binds it, or says why not
		case !translate.WasBound(claim):
			return s.refusing(claim, translate.Refuse("spec.volumeName: the tenant has no PersistentVolume %s; name a retained one, or create the claim without the field",
				claim.Spec.VolumeName)), nil
		case copied == nil || copied.DeletionTimestamp != nil || copied.Status.Phase != corev1.ClaimBound:
			return s.showingLost(claim), nil
		}
	} else if free, err := freeVolumeFor(ctx, reader, claim, copied, awaitsPod); err != nil {
		return nil, err
	} else if free != nil {
		reserved, _, err := storagehelpers.GetBindVolumeToClaim(free, claim)
		return inOrder(s.addingFinalizer(claim), func(ctx context.Context) error { return s.tenant.Update(ctx, reserved) }), err
	}
	switch {
	case copied == nil:
		return s.planCopy(ctx, reader, claim, awaitsPod)
	case copied.DeletionTimestamp != nil:
		return nil, nil
	}
	stamping := updating(s.super, copied, func(copied *corev1.PersistentVolumeClaim) { s.StampClaim(copied, claim) })
	if copied.Status.Phase != corev1.ClaimBound {
		return inOrder(s.addingFinalizer(claim), stamping), nil
	}
	volume := s.Volume(claim, copied)
	controllerutil.AddFinalizer(volume, volumeFinalizer)
	return inOrder(s.addingFinalizer(claim), stamping, creating(s.tenant, volume)), nil
}

// freeVolumeFor returns the retained volume that Kubernetes would give a claim, if there is one. The scheduler's plugin
// that does this for a class that waits for a pod is off. A claim that awaits its pod can get only a volume whose
// claimRef names it, and one that has a copy only the volume of that copy.
func freeVolumeFor(ctx context.Context, reader volumeReader, claim, copied *corev1.PersistentVolumeClaim, awaitsPod bool) (*corev1.PersistentVolume, error) {
	if claim.Spec.DataSourceRef != nil {
		return nil, nil
	}
	free, err := reader.volumes(ctx, func(volume *corev1.PersistentVolume) bool {
		handle, ref := translate.Handle(volume), volume.Spec.ClaimRef
		return handle != "" && (copied == nil || copied.Name == handle) && (ref == nil || ref.UID == "") && storagehelpers.CheckAccessModes(claim, volume)
	})
	if err != nil {
		return nil, err
	}
	var candidates []*corev1.PersistentVolume
	for _, volume := range free {
		data, err := reader.copyNamed(ctx, translate.Handle(volume))
		if err != nil {
			return nil, err
		} else if !translate.HasData(data) {
			continue
		}
		if owner, err := reader.ownerOf(ctx, data); err != nil {
			return nil, err
		} else if owner == nil || owner.UID == claim.UID {
			// The phase follows the removal of a claimRef only after a moment, in which the claim may come.
			volume = clone(volume)
			volume.Status.Phase = corev1.VolumeAvailable
			candidates = append(candidates, volume)
		}
	}
	return storagehelpers.FindMatchingVolume(claim, candidates, nil, nil, awaitsPod, true)
}

// planCopy asks the super cluster for a new volume. If the class waits for a pod, so does this, since a retained volume
// may become free until then.
func (s *syncer) planCopy(ctx context.Context, reader volumeReader, claim *corev1.PersistentVolumeClaim, awaitsPod bool) (step, error) {
	spec, refusal := s.Claim(claim)
	if refusal != nil {
		return s.refusing(claim, refusal), nil
	}
	if awaitsPod {
		return nil, nil
	}
	if ref := claim.Spec.DataSourceRef; ref != nil {
		source, err := cloneSource(ctx, reader, client.ObjectKey{Namespace: claim.Namespace, Name: ref.Name})
		if err != nil {
			return nil, err
		} else if source == "" {
			return inOrder(s.refusing(claim, translate.Refuse("spec.dataSourceRef: the claim %s has no data to clone; it must be Bound, and not being deleted", ref.Name)),
				func(context.Context) error { return requeueAfter(cloneSourceInterval) }), nil
		}
		spec.DataSource = &corev1.TypedLocalObjectReference{Kind: ref.Kind, Name: source}
	}
	copied := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: translate.ClaimName(claim)}, Spec: spec}
	s.StampClaim(copied, claim)
	return inOrder(s.addingFinalizer(claim), s.reporting(claim, copied.Name, creating(s.super, copied))), nil
}

// cloneSource returns the name of the copy that holds a claim's data, or "" if there is none to clone.
func cloneSource(ctx context.Context, reader volumeReader, key client.ObjectKey) (string, error) {
	source, err := reader.claim(ctx, key)
	if source == nil || source.DeletionTimestamp != nil {
		return "", err
	}
	volume, copied, err := reader.volumeAndCopy(ctx, source)
	if volume == nil || !translate.HasData(copied) {
		return "", err
	}
	return copied.Name, nil
}

// scheduledUsers returns the cache's pods that have a node and mount the claim.
func (s *syncer) scheduledUsers(ctx context.Context, claim *corev1.PersistentVolumeClaim) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := s.tenant.List(ctx, &pods, client.InNamespace(claim.Namespace), client.MatchingFields{byClaim: claim.Name}, client.UnsafeDisableDeepCopy)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }), err
}

// showingLost marks a claim whose PersistentVolume is gone as the tenant's controller manager would, and gives the remedy.
func (s *syncer) showingLost(claim *corev1.PersistentVolumeClaim) step {
	return inOrder(
		updatingStatus(s.tenant, claim, func(claim *corev1.PersistentVolumeClaim) { claim.Status.Phase = corev1.ClaimLost }),
		func(context.Context) error {
			s.events.Eventf(claim, nil, corev1.EventTypeWarning, volumeLostReason, "Sync",
				"The super cluster has no volume for this claim, and no empty one is made. Delete the claim and create it again to start empty, "+
					"or ask the operator to put the data in a claim named %s/%s", s.Namespace, translate.ClaimName(claim))
			return nil
		})
}

package syncer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/internal/workload"
)

func addClaim(t *testing.T, namespace, class string) *corev1.PersistentVolumeClaim {
	return add[corev1.PersistentVolumeClaim](t, namespace,
		`{metadata: {name: data}, spec: {storageClassName: `+class+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
}

func awaitVolume(t *testing.T, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: workload.VolumeName(claim)}}
	tenant.await(t, volume, func(c *assert.CollectT) { require.Equal(c, "2Gi", volume.Spec.Capacity.Storage().String()) })
	return volume
}

func boundClaim(t *testing.T) (claim, copied *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) {
	claim = addClaim(t, newNamespace(t), "offered")
	copied = awaitCopy(t, claim)
	super.patch(t, copied, `{metadata: {finalizers: null}, spec: {volumeName: real}}`)
	super.setStatus(t, copied, `{phase: Bound, capacity: {storage: 2Gi}}`)
	return claim, copied, awaitVolume(t, claim)
}

const unused = `{metadata: {finalizers: [capn.cluster.x-k8s.io/volume]}}`

func TestDataGoesWithItsClaimOnceNothingElseHoldsIt(t *testing.T) {
	claim, copied, volume := boundClaim(t)
	tenant.patch(t, claim, `{metadata: {finalizers: [capn.cluster.x-k8s.io/volume, example.com/backup, kubernetes.io/pvc-protection]}}`)

	tenant.remove(t, claim)
	consistently(func() { super.get(t, copied) })
	tenant.patch(t, claim, `{metadata: {finalizers: [capn.cluster.x-k8s.io/volume, example.com/backup]}}`)
	consistently(func() { super.get(t, copied) })

	tenant.patch(t, claim, unused)
	tenant.awaitGone(t, claim)
	assert.True(t, super.absent(copied))
	tenant.get(t, volume)
	assert.NotNil(t, volume.DeletionTimestamp)
}

func TestDataOutlivesItsClaim(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *corev1.PersistentVolumeClaim, *corev1.PersistentVolume){
		"that is retained": func(t *testing.T, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) {
			tenant.patch(t, volume, `{spec: {persistentVolumeReclaimPolicy: Retain}}`)
			tenant.patch(t, claim, unused)
			tenant.remove(t, claim)
		},
		"that vanishes": func(t *testing.T, claim *corev1.PersistentVolumeClaim, _ *corev1.PersistentVolume) {
			tenant.remove(t, claim)
			tenant.patch(t, claim, `{metadata: {finalizers: null}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			claim, copied, volume := boundClaim(t)

			lose(t, claim, volume)

			tenant.awaitGone(t, claim)
			consistently(func() { super.get(t, copied) })
			again := addClaim(t, claim.Namespace, "offered")
			awaitVolume(t, again)
			assert.Equal(t, copied.UID, awaitCopy(t, again).UID)
		})
	}
}

func TestRetainedDataOutlivesEveryLaterClaim(t *testing.T) {
	claim, copied, volume := boundClaim(t)
	tenant.patch(t, volume, `{spec: {persistentVolumeReclaimPolicy: Retain}}`)
	replace := func(class string) {
		tenant.remove(t, claim)
		tenant.get(t, claim)
		tenant.patch(t, claim, `{metadata: {finalizers: `+fmt.Sprint(claim.Finalizers[1:])+`}}`) // no pod uses it
		tenant.awaitGone(t, claim)
		super.get(t, copied)
		claim = addClaim(t, claim.Namespace, class)
	}

	replace("other")
	awaitEvent(t, claim, `left data of class "offered"`)
	replace("offered")
	awaitVolume(t, claim)
	replace("offered")
	awaitVolume(t, claim)
}

func TestLostVolumeIsNotReplacedByAnEmptyOne(t *testing.T) {
	claim, copied, _ := boundClaim(t)

	super.remove(t, copied)

	awaitEvent(t, claim, "has lost this volume")
	assert.True(t, super.absent(copied))
}

func TestOnlyOfferedClassesCanBeUsed(t *testing.T) {
	namespace := newNamespace(t)
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "offered"}}
	tenant.await(t, class, func(c *assert.CollectT) { require.Equal(c, workload.Provisioner, class.Provisioner) })
	withdrawn := add[storagev1.StorageClass](t, "", `{metadata: {name: withdrawn}, provisioner: `+workload.Provisioner+`}`)

	claim := addClaim(t, namespace, "withdrawn")

	awaitEvent(t, claim, "offers only [offered]")
	assert.True(t, super.absent(copyOf(claim)))
	tenant.awaitGone(t, withdrawn)
}

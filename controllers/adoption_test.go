package controllers_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

func TestPodsStayInANamedSuperClusterUnderOneManager(t *testing.T) {
	t.Parallel()
	source, secret := remoteTenant(t)
	pod := source.awaitPod(t, names.APIPod)
	source.pauseForMove(t)
	target := source.copyTo(t, other, secret)

	target.setPaused(t, other, false)
	target.resume(t)
	target.recover(t)
	source.setPaused(t, super, false)

	awaitReason(t, source.nested, infrav1.ManagedElsewhereReason)
	remove(t, source.cluster, source.machine, source.infra, source.nested)
	awaitGone(t, source.nested)
	assert.Equal(t, pod.UID, target.awaitPod(t, names.APIPod).UID)
	assert.True(t, target.volumeKept(t))
}

// callOff deletes a move's target in Cluster API's order, and lets the manager see each step.
func (m *machineFixture) callOff(t *testing.T) {
	t.Helper()
	other.awaitReason(t, m.nested, infrav1.AdoptingReason, m.machine.Name)
	other.remove(t, m.cluster, m.machine, m.infra)
	other.awaitReason(t, m.nested, infrav1.DeletingReason, "not adopted")
	other.remove(t, m.nested)
	other.awaitGone(t, m.nested)
}

func TestCallingOffAMoveKeepsATenantWhosePodsStay(t *testing.T) {
	t.Parallel()
	source, secret := remoteTenant(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, secret)
	target.setPaused(t, other, false)
	target.resume(t)

	target.callOff(t)

	source.requireUntouched(t)
}

// arrive moves the tenant up to where its Machine is awaited on the target.
func (m mover) arrive(t *testing.T) *machineFixture {
	t.Helper()
	m.pauseForMove(t)
	target := m.copyTo(t, other, m.moveSecret())
	m.startVolumePods(t, target)
	target.awaitGate(t, "")
	m.deleteForMove(t)
	target.setPaused(t, other, false)
	target.resume(t)
	return target
}

func TestCallingOffAMoveKeepsBothCopiesOfATenantThatFollows(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	target := source.arrive(t)

	target.callOff(t)

	for site, m := range map[*site]*machineFixture{super: source.machineFixture, other: target} {
		namespace := m.namespace()
		site.get(t, namespace)
		assert.Zero(t, namespace.DeletionTimestamp)
		assert.True(t, m.volumeKept(t))
		assert.True(t, site.absent(m.pod(names.APIPod)))
	}

	other.edit(t, target.cluster, func() { target.cluster.Finalizers = nil })
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: target.cluster.Namespace, Name: target.cluster.Name}, Spec: target.cluster.Spec}
	other.create(t, cluster)
	adopter := &infrav1.NestedCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: target.nested.Name, OwnerReferences: ownedBy("Cluster", cluster)},
		Spec:       infrav1.NestedClusterSpec{TenantID: target.nested.Spec.TenantID, HostNamespace: target.nested.Spec.HostNamespace},
	}
	other.create(t, adopter)
	other.awaitProvisioned(t, adopter, &adopter.Status.Initialization)
	target.awaitPod(t, names.APIPod)
}

func TestCallingOffAMoveWhileTheSourceIsBeingDeletedKeepsTheTargetsCopy(t *testing.T) {
	t.Parallel()
	target := newMover(t).arrive(t)
	cluster := target.cluster.DeepCopy()
	source := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, other.Delete(t.Context(), cluster.DeepCopy()))
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer source.Close()
	moveSecret := target.moveSecret()
	other.edit(t, moveSecret, func() {
		moveSecret.Data["server"] = []byte(source.URL)
		moveSecret.Data["ca.crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw})
	})

	other.editStatus(t, target.machine, func() {
		conditions.Set(target.machine, metav1.Condition{Type: clusterv1.MachineReadyCondition, Status: metav1.ConditionTrue, Reason: "Ready"})
	})

	other.awaitReason(t, target.nested, infrav1.DeletingReason, "not adopted")
	other.remove(t, target.machine, target.infra, target.nested)
	other.awaitGone(t, target.nested)
	assert.True(t, target.volumeKept(t))
}

func TestSourceKeepsItsCopyWhileTheTargetHasNoMachine(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	target := source.arrive(t)

	other.remove(t, target.machine)

	other.awaitReason(t, target.nested, infrav1.AdoptingReason, "a control plane Machine")
	namespace := source.namespace()
	get(t, namespace)
	assert.Zero(t, namespace.DeletionTimestamp)
}

func TestObjectsThatNeverAdoptedStopNoOtherManagersAdoption(t *testing.T) {
	t.Parallel()
	source, secret := remoteTenant(t)
	source.addMember(t)
	source.pauseForMove(t)
	namespace := source.namespace()
	other.edit(t, namespace, func() { namespace.Annotations[infrav1.RetainedAnnotation] = "true" })
	target := source.copyTo(t, other, secret)
	target.setPaused(t, other, false)
	other.awaitReason(t, target.nested, infrav1.MachinesMismatchReason)

	other.remove(t, target.cluster, target.machine, target.infra, target.nested)

	other.awaitGone(t, target.nested)
	source.requireUntouched(t)
}

func TestClusterThatNeverAdoptedOutlastsTheMachinesThatItsControlPlaneOverlooks(t *testing.T) {
	t.Parallel()
	for name, otherFinalizers := range map[string][]string{"background": nil, "foreground": {metav1.FinalizerDeleteDependents}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, secret := remoteTenant(t)
			source.addMember(t)
			source.pauseForMove(t)
			target := source.copyTo(t, other, secret)
			_, controlPlane := newControlPlane(target.cluster.Namespace, target.cluster.Spec.ControlPlaneRef.Name)
			controlPlane.Finalizers = append([]string{controlplanev1.KubeadmControlPlaneFinalizer}, otherFinalizers...)
			other.create(t, controlPlane)
			other.edit(t, target.machine, func() {
				target.machine.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(controlPlane, controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"))}
			})
			target.setPaused(t, other, false)
			other.awaitReason(t, target.nested, infrav1.MachinesMismatchReason)
			other.remove(t, target.cluster)
			other.awaitReason(t, target.nested, infrav1.DeletingReason, "not adopted")
			other.remove(t, target.infra)
			other.awaitGone(t, target.infra)
			other.edit(t, target.machine, func() {
				target.machine.Annotations = map[string]string{controlplanev1.PreTerminateHookCleanupAnnotation: "", infrav1.DrainHookAnnotation: "capn"}
			})

			other.remove(t, controlPlane, target.nested)
			other.awaitReason(t, target.nested, infrav1.DeletingReason, "their Machines to be deleted")
			other.get(t, target.machine)
			require.Len(t, target.machine.Annotations, 2, "the hooks stay until the KubeadmControlPlane has finished")

			other.edit(t, controlPlane, func() { controlPlane.Finalizers = otherFinalizers })
			eventually(t, func(c *assert.CollectT) {
				other.get(c, target.machine)
				require.Empty(c, target.machine.Annotations)
			})
			other.get(t, target.nested)

			other.edit(t, target.machine, func() { target.machine.Finalizers = nil })
			other.remove(t, target.machine)
			other.awaitGone(t, target.nested)
			source.requireUntouched(t)
		})
	}
}

func TestControlPlaneThatIsBeingDeletedAdoptsNothing(t *testing.T) {
	t.Parallel()
	source, secret := remoteTenant(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, secret)
	controlPlane := source.addControlPlane(t, infrav1.Placement{})
	controlPlane.ResourceVersion, controlPlane.Finalizers = "", []string{"example.com/machines"}
	other.create(t, controlPlane)
	other.remove(t, controlPlane)

	target.setPaused(t, other, false)

	other.awaitReason(t, target.nested, infrav1.DeletingReason, "not adopted")
	assert.Nil(t, target.nested.Status.Initialization.Provisioned)
}

// requireUntouched is for a machine in the remote super cluster.
func (m *machineFixture) requireUntouched(t *testing.T) {
	t.Helper()
	other.get(t, m.pod(names.APIPod))
	require.False(t, m.replica(t).Orphaned)
	namespace := m.namespace()
	other.get(t, namespace)
	require.Zero(t, namespace.DeletionTimestamp)
}

func TestBackupOfOtherMachinesAdoptsNothing(t *testing.T) {
	t.Parallel()
	// Each returns the saved machines, in the order in which Cluster API will delete them.
	for name, outdate := range map[string]func(t *testing.T, source *machineFixture, secret *corev1.Secret) []*machineFixture{
		"one was added": func(t *testing.T, source *machineFixture, secret *corev1.Secret) []*machineFixture {
			source.addMember(t)
			source.pauseForMove(t)
			return []*machineFixture{source.copyTo(t, other, secret)}
		},
		"one was removed": func(t *testing.T, source *machineFixture, secret *corev1.Secret) []*machineFixture {
			source.pauseForMove(t)
			target := source.copyTo(t, other, secret)
			removed := &machineFixture{infra: &infrav1.NestedMachine{Spec: target.infra.Spec}}
			removed.infra.ObjectMeta = metav1.ObjectMeta{Namespace: target.infra.Namespace, Name: "removed", Labels: target.infra.Labels}
			other.create(t, removed.infra)
			return []*machineFixture{removed, target}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, secret := remoteTenant(t)
			saved := outdate(t, source, secret)
			target := saved[len(saved)-1]

			target.setPaused(t, other, false)
			other.awaitReason(t, target.nested, infrav1.MachinesMismatchReason, "older than its last rollout", source.nested.Spec.TenantID)

			other.remove(t, target.cluster)
			for _, m := range saved {
				other.remove(t, m.infra)
				other.awaitGone(t, m.infra)
				consistently(t, func() { require.False(t, source.replica(t).Orphaned) }, other.passesOver(target.nested))
			}
			other.remove(t, target.nested)
			other.awaitGone(t, target.nested)

			source.requireUntouched(t)
		})
	}
}

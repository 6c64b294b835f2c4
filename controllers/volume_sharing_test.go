package controllers_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/selinux"
)

// moverOnANode is a tenant whose api pod is bound, so that a volume pod must go beside it.
func moverOnANode(t *testing.T) mover { return newMover(t).onANode(t) }

func (m mover) onANode(t *testing.T) mover {
	super.bindPod(t, m.awaitPod(t, names.APIPod), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "shared-" + m.machine.Name}})
	return m
}

// refuseSecondMount plays a kubelet whose CSI driver mounts a volume only once, and returns the pod that it has refused.
func (m mover) refuseSecondMount(t *testing.T) *corev1.Pod {
	return m.failMount(t, "verifyMount: device already mounted")
}

func (m mover) failMount(t *testing.T, message string) *corev1.Pod {
	pod := m.awaitPod(t, names.VolumePod)
	create(t, &corev1.Event{
		ObjectMeta: m.inHost(pod.Name), InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type: corev1.EventTypeWarning, Reason: "FailedMount", Message: message,
	})
	return pod
}

// stopAndMount plays the kubelet from the tenant's stop until a new pod has the volume.
func (m mover) stopAndMount(t *testing.T, refused *corev1.Pod) {
	m.stopEtcd(t)
	m.mountAgain(t, refused)
}

func (m mover) stopEtcd(t *testing.T) {
	api := m.pod(names.APIPod)
	eventually(t, func(c *assert.CollectT) { require.True(c, absent(api) || api.DeletionTimestamp != nil) })
	require.NoError(t, client.IgnoreNotFound(super.Delete(t.Context(), api, client.GracePeriodSeconds(0))))
}

func (m mover) mountAgain(t *testing.T, refused *corev1.Pod) {
	eventually(t, func(c *assert.CollectT) {
		pod := m.pod(names.VolumePod)
		get(c, pod)
		require.NotEqual(c, refused.UID, pod.UID)
		require.Empty(c, pod.Spec.InitContainers)
	})
	m.report(t, names.VolumePod)
}

func TestRestoreNeedsNoSecondMount(t *testing.T) {
	t.Parallel()
	m := moverOnANode(t)
	restore := m.requestRestore(t, "undo", m.addShelf(t).saveSnapshot(t, m.header(), newEtcdData(t).put(t, "a", "b")))

	refused := m.refuseSecondMount(t)

	api := m.pod(names.APIPod)
	assert.Equal(t, m.replica(t).Rendered.APIPod.Spec.SecurityContext.SELinuxOptions, refused.Spec.SecurityContext.SELinuxOptions)
	assert.Regexp(t, `^s0:c\d+,c\d+$`, refused.Spec.SecurityContext.SELinuxOptions.Level)
	assert.Empty(t, refused.Spec.NodeName, "only the scheduler can make room on a full node")
	assert.Contains(t, refused.Spec.Affinity.String(), "shared-"+m.machine.Name)
	m.stopAndMount(t, refused)
	eventually(t, func(c *assert.CollectT) { require.Equal(c, host.RestoreStarting, m.progress(c).Step) })
	awaitStep(t, restore, infrav1.RestoreStepStarting)
	eventually(t, func(c *assert.CollectT) { get(c, api) })
}

func TestDriverThatIsDownStopsNoTenant(t *testing.T) {
	t.Parallel()
	m := moverOnANode(t)
	restore := m.requestRestore(t, "undo", m.addShelf(t).saveSnapshot(t, m.header(), newEtcdData(t).put(t, "a", "b")))

	pod := m.failMount(t, "driver name example.com not found in the list of registered CSI drivers")

	awaitReason(t, restore, infrav1.RestoringReason, "registered CSI drivers")
	get(t, pod)
	assert.False(t, host.CannotShare(pod))
	assert.Equal(t, host.RestorePreparing, m.progress(t).Step)
}

func TestRecoveryWithoutASecondMountComparesTheLogsAfterTheStop(t *testing.T) {
	t.Parallel()
	behind, data := moverOnANode(t), newEtcdData(t)
	ahead := behind.addPeer(t).onANode(t)
	data.put(t, "key", "early")
	data.copyTo(t, behind)
	data.put(t, "key", "acknowledged")
	data.copyTo(t, ahead)
	for _, m := range []mover{behind, ahead} {
		m.report(t, names.APIPod, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}})
	}

	wrong := behind.requestRestore(t, "wrong", infrav1.NestedRestoreSpec{Survivor: behind.machine.Name})
	refused := map[mover]*corev1.Pod{ahead: ahead.refuseSecondMount(t), behind: behind.refuseSecondMount(t)}
	for m := range refused {
		m.stopEtcd(t)
	}
	for m, pod := range refused {
		m.mountAgain(t, pod)
	}

	awaitReason(t, wrong, infrav1.SurvivorBehindReason, "name "+ahead.machine.Name)
}

func TestMachineWithoutALevelIsNotRelabelledWhileItRuns(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.setPaused(t, super, true)
	edit(t, m.infra, func() { m.infra.Annotations = map[string]string{"cluster.x-k8s.io/paused": ""} })
	super.awaitCondition(t, m.infra, "Paused", "Paused")
	api := m.awaitPod(t, names.APIPod) // as the first release made it
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, client.IgnoreNotFound(super.Delete(t.Context(), m.pod(names.APIPod))))
		api.ResourceVersion, api.Spec.SecurityContext.SELinuxOptions, api.Spec.NodeName = "", nil, "selinux"
		require.NoError(c, super.Create(t.Context(), api))
	})
	edit(t, m.infra, func() { m.infra.Annotations = nil })
	m.setPaused(t, super, false)
	m.run(t)
	m.requestRestore(t, "undo", m.addShelf(t).saveSnapshot(t, m.header(), newEtcdData(t).put(t, "a", "b")))

	guarded := m.awaitPod(t, names.VolumePod)
	require.Len(t, guarded.Spec.InitContainers, 1)
	assert.Empty(t, guarded.Spec.InitContainers[0].VolumeMounts)
	editStatus(t, guarded, func() {
		guarded.Status.InitContainerStatuses = []corev1.ContainerStatus{{
			Name: guarded.Spec.InitContainers[0].Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: selinux.EnabledExitCode}},
		}}
	})

	m.stopAndMount(t, guarded)
	eventually(t, func(c *assert.CollectT) { require.Equal(c, host.RestoreStarting, m.progress(c).Step) })
}

func TestMoveNeedsNoSecondMount(t *testing.T) {
	t.Parallel()
	source := moverOnANode(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.moveSecret())
	target.report(t, names.VolumePod)

	source.stopAndMount(t, source.refuseSecondMount(t))

	target.awaitGate(t, "")
	content, err := os.ReadFile(source.file(other, "wal/0.wal"))
	require.NoError(t, err)
	assert.Equal(t, "first", string(content))
}

package controllers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func TestReplacedMachineHandsOverItsDataBeforeItsVolumeGoes(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	old := f.addMachine(t).withEtcd(t)
	old.run(t)
	_, err := old.etcd.Put(t.Context(), "key", "acknowledged")
	require.NoError(t, err)

	t.Log("the second machine is a learner until its etcd has caught up")
	joining := f.addMachine(t)
	awaitReason(t, joining.infra, infrav1.JoiningEtcdReason, "Waiting for the etcd learner to start")
	assert.Equal(t, map[string]string{old.peerURL(): "voter", joining.peerURL(): "learner"}, old.roles(t))
	assert.Equal(t, host.PhaseLearner, joining.replica(t).Phase())
	next := joining.withEtcd(t)
	next.run(t)
	bothVote := map[string]string{old.peerURL(): "voter", next.peerURL(): "voter"}
	assert.Equal(t, bothVote, old.roles(t))
	assert.Equal(t, host.PhaseServing, next.replica(t).Phase())
	requireValue(t, next.etcd, "key", "acknowledged")

	t.Log("without a quorum, etcd confirms no removal and the volume stays")
	pod := old.pod(names.APIPod)
	edit(t, pod, func() { pod.Finalizers = []string{"example.com/stopping"} })
	old.kill()
	remove(t, old.machine, old.infra)
	awaitReason(t, old.infra, infrav1.DeletingReason, "close its connections")
	old.report(t, names.APIPod, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})
	awaitReason(t, old.infra, infrav1.DeletingReason, "Keeping the volume until the other etcd members confirm", "listing members")
	assert.Equal(t, bothVote, next.roles(t))
	assert.Equal(t, host.PhaseDrained, old.replica(t).Phase())
	assert.True(t, old.volumeKept(t))

	t.Log("with a quorum, the member is removed first and the volume last")
	old.restart(t)
	awaitGone(t, old.infra)
	assert.Equal(t, map[string]string{next.peerURL(): "voter"}, next.roles(t))
	assert.True(t, old.volumeKept(t), "its pod has not stopped")

	t.Log("a pause does not keep it, or clusterctl move would wait for ever")
	edit(t, f.cluster, func() { f.cluster.Spec.Paused = new(true) })
	super.awaitCondition(t, f.nested, clusterv1.PausedCondition, clusterv1.PausedReason)
	edit(t, pod, func() { pod.Finalizers = nil })
	eventually(t, func(c *assert.CollectT) { require.False(c, old.volumeKept(c)) })
	requireValue(t, next.etcd, "key", "acknowledged")
}

// keepBusy edits the object, so that its controller starts another pass as soon as it has finished one.
func keepBusy(t *testing.T, object client.Object) error {
	return tryEdit(t, object, func() {
		annotations.AddAnnotations(object, map[string]string{"example.com/edited": time.Now().String()})
	})
}

func TestBusyNestedClusterDoesNotKeepADeletingMachineFromReporting(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	leaving := f.addMachine(t).run(t)
	asked := f.addMember(t).withSilentEtcd(t)
	remove(t, leaving.machine, leaving.infra)
	eventually(t, func(c *assert.CollectT) { require.True(c, leaving.replica(c).Orphaned) })

	t.Log("while the NestedMachine is paused, the NestedCluster's controller asks etcd to remove the member")
	edit(t, leaving.infra, func() { metav1.SetMetaDataAnnotation(&leaving.infra.ObjectMeta, clusterv1.PausedAnnotation, "") })
	super.awaitCondition(t, leaving.infra, clusterv1.PausedCondition, clusterv1.PausedReason)
	leaving.report(t, names.APIPod, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})
	eventually(t, func(c *assert.CollectT) { require.True(c, asked.Load()) })

	t.Log("afterwards it makes way, however often it is called")
	edit(t, leaving.infra, func() { delete(leaving.infra.Annotations, clusterv1.PausedAnnotation) })
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, keepBusy(t, f.nested))
		get(c, leaving.infra)
		require.Contains(c, conditions.GetMessage(leaving.infra, infrav1.ReadyCondition), "Keeping the volume until the other etcd members confirm")
	})
	assert.True(t, leaving.volumeKept(t))
}

func TestDeletingMachineGetsItsPodBackWhileAnotherRemovalWaitsForEtcd(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	orphan, leaving := f.addMachine(t).run(t), f.addMember(t)
	asked := f.addMember(t).withSilentEtcd(t)
	leaving.report(t, names.APIPod, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})
	remove(t, orphan.machine, orphan.infra)
	eventually(t, func(c *assert.CollectT) { require.True(c, orphan.replica(c).Orphaned) })
	destroy(t, orphan.infra)
	orphan.report(t, names.APIPod, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})
	eventually(t, func(c *assert.CollectT) { require.True(c, asked.Load()) })
	remove(t, leaving.machine, leaving.infra)
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, keepBusy(t, f.nested))
		require.True(c, leaving.replica(c).Orphaned)
	})

	lost := leaving.awaitPod(t, names.APIPod)
	remove(t, lost)

	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, keepBusy(t, f.nested))
		pod := leaving.pod(names.APIPod)
		get(c, pod)
		require.NotEqual(c, lost.UID, pod.UID)
	})
}

func TestMachineThatCannotJoinDoesNotKeepAnotherFromLeaving(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	leaving := f.addMachine(t).run(t)
	asked := f.addMember(t).withSilentEtcd(t)
	leaving.report(t, names.APIPod, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	joining := f.addMachine(t)
	eventually(t, func(c *assert.CollectT) { require.True(c, asked.Load()) })

	remove(t, leaving.machine)

	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, keepBusy(t, joining.infra))
		require.False(c, leaving.replica(c).Serving)
	})
}

func TestClosedPortEndsADrainWhileTheContainerStillRuns(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	old := f.addMachine(t).withEtcd(t)
	old.run(t)
	next := f.addMachine(t)
	awaitReason(t, next.infra, infrav1.JoiningEtcdReason, "Waiting for the etcd learner to start")
	next.withEtcd(t).run(t)
	remove(t, old.machine)
	awaitReason(t, old.infra, infrav1.DeletingReason, "close its connections")
	// The time of the drain's start keeps its timeout out of the test.
	drained := func(portCloses bool) bool {
		r := old.replica(t)
		done, err := r.Drain(t.Context(), r.DrainedAt, func() bool { return portCloses })
		require.NoError(t, err)
		return done
	}

	eventually(t, func(c *assert.CollectT) { require.Empty(c, old.awaitPod(t, names.APIPod).Labels[infrav1.ServingLabel]) })
	assert.False(t, drained(false))
	assert.True(t, drained(true))
	assert.True(t, drained(false), "a closed port cannot be seen to close a second time")
}

func TestJoiningMachineStartsItsControllersOnceItsAPIServerListens(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	f.addMachine(t).withEtcd(t).run(t)
	m := f.addMachine(t)
	awaitReason(t, m.infra, infrav1.JoiningEtcdReason, "Waiting for the etcd learner to start")
	m.withEtcd(t)
	pod := m.awaitPod(t, names.APIPod)
	// The API server counts as just started, however slow the test.
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(time.Hour))}}

	editStatus(t, pod, func() {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
			{Name: names.Etcd, State: running, Started: new(true), Ready: true}, {Name: names.APIServer, State: running},
		}}
	})

	m.awaitPod(t, names.ControllersPod)
	assert.Equal(t, host.PhaseVoter, m.replica(t).Phase())

	t.Log("an agent that never reports does not hold up the join")
	m.run(t)
	assert.Equal(t, host.PhaseServing, m.replica(t).Phase())
}

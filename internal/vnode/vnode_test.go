package vnode_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
	"github.com/capn-provider/capn/internal/testenv"
	"github.com/capn-provider/capn/internal/vnode"
	"github.com/capn-provider/capn/internal/vnode/vnodetest"
)

var cluster *vnodetest.Tenant

func TestMain(m *testing.M) {
	var stop func()
	cluster, stop = vnodetest.Start(testenv.Main{})
	defer stop()
	m.Run()
}

func getNode(t *testing.T, node *vnodetest.Node) *corev1.Node {
	object, err := cluster.Admin.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{})
	require.NoError(t, err)
	return object
}

func getShadow(t *testing.T, node *vnodetest.Node) *corev1.Pod {
	pod, err := cluster.Admin.CoreV1().Pods("kube-system").Get(t.Context(), "etcd-"+node.Name, metav1.GetOptions{})
	require.NoError(t, err)
	return pod
}

func ready(t *testing.T, node *vnodetest.Node) corev1.NodeCondition {
	all := getNode(t, node).Status.Conditions
	return all[slices.IndexFunc(all, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })]
}

func crashing() vnode.Container {
	return vnode.Container{Status: corev1.ContainerStatus{
		Name: names.Etcd, Image: "example.com/etcd", RestartCount: 3,
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "private"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 2, Message: "private"}},
	}}
}

func TestHealthyMachineSettlesAndOnlyRenewsItsLease(t *testing.T) {
	node := cluster.NewNode(t)
	before, later := getNode(t, node), time.Now().Add(time.Hour)

	assert.True(t, node.MustSync(t, later))

	assert.Equal(t, before, getNode(t, node))
	assert.Equal(t, corev1.ConditionTrue, ready(t, node).Status)
	assert.True(t, before.Status.Allocatable.Pods().IsZero())
	assert.NotContains(t, before.Labels, corev1.LabelOSStable)
	assert.True(t, host.PodReady(getShadow(t, node)))
	lease, err := cluster.Admin.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(t.Context(), node.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.WithinDuration(t, later, lease.Spec.RenewTime.Time, time.Millisecond)
}

func TestLeaseThatWasChangedOrDeletedIsRenewedAtOnce(t *testing.T) {
	node, now := cluster.NewNode(t), time.Now()
	leases := cluster.Admin.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	renew := func() {
		now = now.Add(time.Minute)
		node.MustSync(t, now)
		lease, err := leases.Get(t.Context(), node.Name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.WithinDuration(t, now, lease.Spec.RenewTime.Time, time.Millisecond)
	}

	_, err := leases.Patch(t.Context(), node.Name, types.MergePatchType, []byte(`{"spec": {"leaseDurationSeconds": 1}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	renew()

	require.NoError(t, leases.Delete(t.Context(), node.Name, metav1.DeleteOptions{}))
	renew()
}

func TestCrashShowsAtOnceInThePodAndLaterInTheNode(t *testing.T) {
	node, now := cluster.NewNode(t), time.Now()
	healthy := node.Containers[names.Etcd]
	node.Containers[names.Etcd] = crashing()

	node.MustSync(t, now)
	assert.False(t, host.PodReady(getShadow(t, node)))
	assert.Equal(t, crashing().Status, getShadow(t, node).Status.ContainerStatuses[0])
	assert.Equal(t, corev1.ConditionTrue, ready(t, node).Status)

	node.MustSync(t, now.Add(6*time.Second))
	down := ready(t, node)
	assert.Equal(t, corev1.ConditionFalse, down.Status)
	assert.Equal(t, "not ready: etcd (CrashLoopBackOff)", down.Message)

	node.Containers[names.Etcd] = vnode.ContainerOf(nil, names.Etcd)
	node.MustSync(t, now.Add(time.Minute))
	assert.Equal(t, down.LastTransitionTime, ready(t, node).LastTransitionTime, "the health check's timeout would start again")

	node.Containers[names.Etcd] = healthy
	node.MustSync(t, now.Add(2*time.Minute))
	assert.Equal(t, corev1.ConditionTrue, ready(t, node).Status)
}

func TestStaleReadinessOfASilentNodeIsNotPassedOn(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{
		ContainerStatuses: []corev1.ContainerStatus{{Name: names.Etcd, Ready: true}},
		Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue}},
	}}
	assert.False(t, vnode.ContainerOf(pod, names.Etcd).Status.Ready)

	pod.Status.Conditions[1].Status = corev1.ConditionFalse
	assert.True(t, vnode.ContainerOf(pod, names.Etcd).Status.Ready, "only another container is down")
}

func TestImitationIsReplaced(t *testing.T) {
	node := cluster.NewNode(t)
	cluster.Imitate(t, "etcd-"+node.Name)

	node.MustSync(t, time.Now())

	assert.Contains(t, getShadow(t, node).Annotations, corev1.MirrorPodAnnotationKey)
}

func TestDeletedNodeIsLeftToTheManagerAndGetsItsPodsBack(t *testing.T) {
	node := cluster.NewNode(t)
	require.NoError(t, cluster.Admin.CoreV1().Nodes().Delete(t.Context(), node.Name, metav1.DeleteOptions{}))

	_, err := node.Sync(t.Context(), time.Now())
	require.ErrorContains(t, err, "not found")

	cluster.Register(t, node)
	assert.Equal(t, getNode(t, node).UID, metav1.GetControllerOf(getShadow(t, node)).UID)
}

func TestBoundPodStaysPendingAndCanBeDeleted(t *testing.T) {
	node := cluster.NewNode(t)
	pods := cluster.Admin.CoreV1().Pods("default")
	_, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "c", Image: "c"}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	node.MustSync(t, time.Now())
	pod, err := pods.Get(t.Context(), node.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, corev1.PodPending, pod.Status.Phase)

	require.NoError(t, pods.Delete(t.Context(), node.Name, metav1.DeleteOptions{}))
	node.MustSync(t, time.Now())
	_, err = pods.Get(t.Context(), node.Name, metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err))
}

func TestWorkerKeepsAnExtendedResourceThatOthersAdvertise(t *testing.T) {
	node := cluster.NewNode(t)
	node.Config.Worker = &agentconfig.Worker{Capacity: corev1.ResourceList{"pods": resource.MustParse("9"), "example.com/gpu": resource.MustParse("1")}}
	nodes := cluster.Admin.CoreV1().Nodes()
	_, err := nodes.PatchStatus(t.Context(), node.Name, []byte(`{"status": {"capacity": {"cpu": "99", "example.com/seat": "2"}}}`))
	require.NoError(t, err)

	node.MustSync(t, time.Now())

	stored, err := nodes.Get(t.Context(), node.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.ElementsMatch(t, []corev1.ResourceName{"pods", "example.com/gpu", "example.com/seat"}, slices.Collect(maps.Keys(stored.Status.Allocatable)))
	assert.Equal(t, []corev1.ResourceName{"example.com/seat"}, translate.TenantsResources(stored))
	assert.True(t, node.MustSync(t, time.Now()))
}

func TestHealthChecksOnlyShowsNothingInside(t *testing.T) {
	node := cluster.NewNode(t)
	require.Contains(t, getShadow(t, node).Spec.Containers[0].Command, "--private")
	node.Allowed, node.Containers[names.Etcd] = infrav1.TenantAccessHealthChecksOnly, crashing()

	node.MustSync(t, time.Now())

	shadow := getShadow(t, node)
	assert.NotRegexp(t, "private|example.com", shadow.String())
	assert.EqualValues(t, 3, shadow.Status.ContainerStatuses[0].RestartCount)
}

func TestPreferredAddressTypeIsPublished(t *testing.T) {
	node := cluster.NewNode(t)
	for addressType, address := range map[corev1.NodeAddressType]string{
		corev1.NodeInternalIP: "192.0.2.7", corev1.NodeExternalIP: "192.0.2.7", corev1.NodeHostName: "m.host.svc", corev1.NodeInternalDNS: "m.host.svc",
	} {
		node.Config.Node.AddressType = addressType

		node.MustSync(t, time.Now())

		assert.Contains(t, getNode(t, node).Status.Addresses, corev1.NodeAddress{Type: addressType, Address: address})
	}
}

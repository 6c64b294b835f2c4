package stories

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func TestThreeReplicas(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "three", 3).Start(t, 1)

	writer := tenant.Write(t)
	tenant.Scale(t, 3)
	machines := tenant.Converge(t)
	writer.RequireNoneFailed(t)
	tenant.RequireOnly(t, machines)

	t.Run("a crashing scheduler or controller manager costs no write", func(t *testing.T) {
		writer := tenant.Write(t)
		crash(t, tenant, machines[0], names.ControllersPod, names.Scheduler, controlplanev1.KubeadmControlPlaneMachineSchedulerPodHealthyCondition)
		crash(t, tenant, machines[1], names.ControllersPod, names.ControllerManager, controlplanev1.KubeadmControlPlaneMachineControllerManagerPodHealthyCondition)
		writer.RequireNoneFailed(t)
		assert.Contains(t, tenant.Kubectl(t, "-n", "kube-system", "logs", "--previous", "kube-scheduler-"+machines[0]), "Starting Kubernetes Scheduler")
	})
	t.Run("a crashing API server or etcd leader loses no write", func(t *testing.T) {
		writer := tenant.Write(t)
		// The first crash moves KCP's connection to another replica. It could not see through an API server without etcd.
		leader := tenant.Leader(t, machines[0])
		crash(t, tenant, leader, names.APIPod, names.APIServer, controlplanev1.KubeadmControlPlaneMachineAPIServerPodHealthyCondition)
		crash(t, tenant, leader, names.APIPod, names.Etcd, controlplanev1.KubeadmControlPlaneMachineEtcdPodHealthyCondition)
		writer.RequireNoneLost(t)
	})
	t.Run("all pods return on new addresses", func(t *testing.T) {
		writer := tenant.Write(t)
		members, before := tenant.Members(t, machines[0]), tenant.Pods(t)
		tenant.ReplacePods(t, before)
		assert.Equal(t, machines, tenant.Converge(t))
		writer.RequireNoneLost(t)
		assert.ElementsMatch(t, members, tenant.Members(t, machines[0]))
		for i, pod := range tenant.Pods(t) {
			assert.NotEqual(t, before[i].Status.PodIP, pod.Status.PodIP)
		}
	})
}

// crash kills a container until KCP has seen it: the kubelet restarts it at once the first time, and after 10 s the second.
func crash(t *testing.T, tenant *story.Tenant, machine, pod, container, condition string) {
	t.Helper()
	status := func(t require.TestingT) corev1.ContainerStatus {
		return host.ContainerStatus(tenant.Pod(t, machine, pod), container)
	}
	restarts := status(t).RestartCount
	require.True(t, tenant.Kill(t, tenant.Pod(t, machine, pod), container))
	story.Eventually(t, container+" runs again", func(c *assert.CollectT) {
		require.Greater(c, status(c).RestartCount, restarts)
		require.True(c, *status(c).Started)
		require.True(c, tenant.Kill(t, tenant.Pod(c, machine, pod), container))
	})

	killed := time.Now()
	story.Eventually(t, condition+" is False", func(c *assert.CollectT) {
		if !assert.True(c, conditions.IsFalse(tenant.Machine(c, machine), condition)) {
			tenant.Kill(t, tenant.Pod(c, machine, pod), container) // one of KCP's passes can outlast 10 s
		}
	})
	assert.Less(t, time.Since(killed), time.Minute, "KCP was not woken, and found out by its resync")

	tenant.Converge(t)
	story.Eventually(t, "the shadow pod counts the restarts", func(c *assert.CollectT) {
		shadow, err := tenant.API.CoreV1().Pods("kube-system").Get(t.Context(), names.ShadowPod(container, machine), metav1.GetOptions{})
		require.NoError(c, err)
		require.Equal(c, status(c).RestartCount, shadow.Status.ContainerStatuses[0].RestartCount)
		require.Equal(c, status(c).LastTerminationState, shadow.Status.ContainerStatuses[0].LastTerminationState)
	})
	assert.False(t, conditions.IsFalse(tenant.Machine(t, machine), clusterv1.MachineHealthCheckSucceededCondition))
}

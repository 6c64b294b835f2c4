//go:build slow

package stories

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

// This story cordons a node, so it does not run beside others.
func TestEachTeamHasItsOwnLimits(t *testing.T) {
	small, ordinary := story.NewTenant(t, "small", 4).WithWorkers(t, 1, story.Version), story.NewTenant(t, "ordinary", 0).WithWorkers(t, 1, story.Version)
	allowPods := func(pods string) {
		small.SetPolicy(t, small.Namespace, infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{
			Quota: corev1.ResourceList{corev1.ResourcePods: resource.MustParse(pods)}, DrainPatience: &metav1.Duration{Duration: 20 * time.Second},
		}})
	}
	manager := func() string {
		return story.Run(t, "", "kubectl", "get", "pods", "-n", "capn-system", "-o", "jsonpath={..containerID}")
	}
	running, ready := manager(), []string{"get", "deployment", "idle", "-o", "jsonpath={.status.readyReplicas}"}
	allowPods("4") // CoreDNS has two of them
	small.Create(t)
	ordinary.Create(t)
	for _, tenant := range []*story.Tenant{small, ordinary} {
		tenant.Converge(t)
		tenant.Login(t)
		tenant.ConvergeWorkers(t)
		tenant.Kubectl(t, "create", "deployment", "idle", "--replicas=3", "--image", sandbox.BusyboxImage, "--", "sh", "-c", "trap exit TERM; sleep 3600 & wait")
	}

	t.Run("their quotas differ", func(t *testing.T) {
		assert.Equal(t, []string{small.Namespace, infrav1.BuiltInPolicy}, []string{small.NestedCluster.Status.Policy, ordinary.NestedCluster.Status.Policy})
		ordinary.Await(t, "^3$", ready...)
		small.Await(t, "^2$", ready...)
		small.Await(t, "exceeded quota", "describe", "pods")
		small.Await(t, `\npods: \{used: 4, hard: 4\}`, "get", "configmap", "-n", "kube-public", "capn-quota", "-o", "jsonpath={.data.quota}")
	})
	t.Run("a change needs no restart, and stops nothing", func(t *testing.T) {
		allowPods("5")
		small.Await(t, "^3$", ready...)
		containers := small.WorkloadContainers(t)

		allowPods("3")

		small.AwaitCondition(t, small.NestedCluster, infrav1.WithinPolicyCondition, infrav1.ExceedsPolicyReason, "pods")
		assert.Equal(t, containers, small.WorkloadContainers(t))
		assert.Equal(t, running, manager())
	})
	t.Run("a workload ranks below control planes, and has limits", func(t *testing.T) {
		for _, pod := range ordinary.Workloads(t) {
			assert.Less(t, *pod.Spec.Priority, *ordinary.Pods(t)[0].Spec.Priority)
			assert.Equal(t, corev1.PreemptNever, *pod.Spec.PreemptionPolicy)
			assert.Contains(t, pod.Spec.Containers[0].Resources.Limits, corev1.ResourceMemory)
		}
	})
	t.Run("an image that is only in the node's cache does not run", func(t *testing.T) {
		const private = "capn.local/private:v1"
		require.NoError(t, ordinary.Sandbox.TagImage(t.Context(), sandbox.BusyboxImage, private))
		for pod, policy := range map[string]string{"cached": "IfNotPresent", "never": "Never"} {
			ordinary.Kubectl(t, "run", pod, "--image", private, "--image-pull-policy", policy, "--", "sleep", "3600")
		}
		ordinary.Await(t, "ErrImagePull|ImagePullBackOff", "get", "pod", "cached")
		ordinary.Await(t, "RefusedBySuperCluster", "get", "pod", "never")
	})
	t.Run("a budget holds up a drain only for the policy's time", func(t *testing.T) {
		small.Kubectl(t, "create", "poddisruptionbudget", "all", "--selector=app=idle", "--min-available=3")
		pods := small.Workloads(t)
		pod := &pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image == sandbox.BusyboxImage })]
		evict := func(options ...string) error {
			return small.SubResource("eviction").Create(t.Context(), pod, &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: options}})
		}
		story.Eventually(t, "the budget protects the pod", func(c *assert.CollectT) { require.ErrorContains(c, evict(metav1.DryRunAll), "disruption budget") })

		cordoned := time.Now()
		story.Run(t, "", "kubectl", "cordon", pod.Spec.NodeName)
		defer story.Run(t, "", "kubectl", "uncordon", pod.Spec.NodeName)

		story.Eventually(t, "the pod is evicted", func(c *assert.CollectT) { require.NoError(c, client.IgnoreNotFound(evict())) })
		assert.Greater(t, time.Since(cordoned), 19*time.Second)
	})
}

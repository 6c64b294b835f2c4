//go:build slow

package stories

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// TestTenantOfTheLastReleaseSurvivesAnUpgrade is not parallel, because it replaces the provider.
// sandbox.ReleasedCommit says which release that is.
func TestTenantOfTheLastReleaseSurvivesAnUpgrade(t *testing.T) {
	cluster := story.Connect(t)
	upgrade := cluster.InstallLastRelease(t)
	usePolicyFile(t, cluster)
	tenant := cluster.NewTenant(t, "veteran", 4).WithWorkers(t, 1, story.Version)
	bucket := tenant.StartBucket(t)
	tenant.Start(t, 1).ConvergeWorkers(t)
	tenant.Apply(t, dbManifests)
	tenant.Await(t, "1/1 +Running", "get", "pod", "db-0")
	tenant.Kubectl(t, "exec", "db-0", "--", "sh", "-c", "printf precious >/data/file")
	requireData := func(t *testing.T) {
		t.Helper()
		tenant.Await(t, "^precious$", "exec", "db-0", "--", "cat", "/data/file")
		tenant.Await(t, "data-db-0 +Bound", "get", "pvc")
	}
	tenant.Kubectl(t, "create", "configmap", "before")
	require.NoError(t, tenant.Client.Create(t.Context(), bucket.Secret(tenant.Namespace, "store", "right")))
	backup := backUp(t, tenant, "old", bucket.Store, infrav1.ReadyReason)
	awaitSyncerImage(t, tenant, sandbox.ReleasedImage)
	require.Equal(t, []string{sandbox.ReleasedVersion, sandbox.ReleasedVersion}, agentVersions(t, tenant))

	require.True(t, t.Run("the upgrade restarts only the syncer", func(t *testing.T) {
		running := func() []string {
			return slices.Concat(tenant.Containers(t), tenant.WorkloadContainers(t), []string{hostPods(t, tenant, names.WorkerPod)[0].Status.ContainerStatuses[0].ContainerID})
		}
		containers, writer := running(), tenant.Write(t)

		upgrade(t)

		awaitSyncerImage(t, tenant, sandbox.ProviderImage)
		tenant.Converge(t)
		tenant.ConvergeWorkers(t)
		requireData(t)
		assert.Equal(t, containers, running())
		writer.RequireNoneFailed(t)
	}))
	require.True(t, t.Run("the policy file has become a NestedPolicy", func(t *testing.T) {
		tenant.AwaitCondition(t, tenant.NestedCluster, infrav1.WithinPolicyCondition, infrav1.ExceedsPolicyReason, "no memory limit", "default/db-0")
		assert.Equal(t, "capn-policy", tenant.NestedCluster.Status.Policy)
		quota := &corev1.ResourceQuota{}
		require.NoError(t, cluster.Get(t.Context(), client.ObjectKey{Namespace: tenant.NestedCluster.Status.WorkloadNamespace, Name: "default"}, quota))
		assert.Equal(t, "33", quota.Spec.Hard.Pods().String())
		assert.Contains(t, quota.Spec.Hard, corev1.ResourceServicesNodePorts, "a built-in limit")
	}))
	require.True(t, t.Run("its pods come back", func(t *testing.T) {
		tenant.ReplacePods(t, slices.Concat(tenant.Pods(t), hostPods(t, tenant, names.WorkerPod)))
		tenant.Converge(t)
		tenant.ConvergeWorkers(t)
		tenant.Kubectl(t, "delete", "pod", "db-0")
		tenant.Await(t, "^db-0\ndb-0\n$", "exec", "db-0", "--", "cat", "/data/starts")
		requireData(t)
	}))
	require.True(t, t.Run("new machines join the old", func(t *testing.T) {
		tenant.Scale(t, 3)
		tenant.EditWorkers(t, func(spec *clusterv1.MachineDeploymentSpec) { spec.Replicas = new(int32(2)) })
		assert.Len(t, tenant.Members(t, tenant.Converge(t)[0]), 3)
		tenant.ConvergeWorkers(t)
		assert.Subset(t, agentVersions(t, tenant), []string{sandbox.ReleasedVersion, sandbox.ProviderVersion})
	}))
	t.Run("the old backup restores", func(t *testing.T) {
		tenant.Kubectl(t, "delete", "configmap", "before")
		tenant.Kubectl(t, "create", "configmap", "after")

		restore := requestRestore(t, tenant, "undo", infrav1.NestedRestoreSpec{BackupName: backup.Name})

		tenant.AwaitCondition(t, restore, infrav1.ReadyCondition, infrav1.ReadyReason)
		tenant.Converge(t)
		tenant.ConvergeWorkers(t)
		assert.Equal(t, "configmap/before\n", tenant.Kubectl(t, "get", "configmap", "before", "after", "--ignore-not-found", "-o", "name"))
		requireData(t)
		newer := backUp(t, tenant, "new", bucket.Store, infrav1.ReadyReason)
		assert.Subset(t, bucket.Objects(t, bucket.Store.Prefix), []string{backup.Status.Object, newer.Status.Object})
	})
}

// usePolicyFile gives the last release's manager a policy, as its manual says. The story's end removes what became of it.
func usePolicyFile(t *testing.T, cluster story.Management) {
	kubectl := func(args ...string) {
		story.Run(t, "", cluster.Command("kubectl", append(args, "-n", "capn-system")...)...)
	}
	kubectl("create", "configmap", "capn-policy", "--from-literal=policy.yaml=workloads: {quota: {pods: 33}}")
	t.Cleanup(func() {
		kubectl("delete", "--ignore-not-found", "configmap/capn-policy", "configmap/capn-policy-carried-over")
		kubectl("delete", "--ignore-not-found", "nestedpolicy/capn-policy")
	})
	kubectl("rollout", "restart", "deployment/capn-manager")
	kubectl("rollout", "status", "deployment/capn-manager")
}

func hostPods(t require.TestingT, tenant *story.Tenant, kind string) []corev1.Pod {
	var pods corev1.PodList
	require.NoError(t, tenant.List(context.Background(), &pods, client.InNamespace(tenant.HostNamespace()), client.MatchingLabels{infrav1.PodLabel: kind}))
	require.NotEmpty(t, pods.Items)
	return pods.Items
}

func awaitSyncerImage(t *testing.T, tenant *story.Tenant, image string) {
	t.Helper()
	story.Eventually(t, "the syncer runs "+image, func(c *assert.CollectT) {
		for _, pod := range hostPods(c, tenant, names.Syncer) {
			require.Equal(c, image, pod.Spec.Containers[0].Image)
			require.True(c, host.PodReady(&pod))
		}
	})
}

func agentVersions(t *testing.T, tenant *story.Tenant) (versions []string) {
	for _, machine := range tenant.NestedMachines(t) {
		versions = append(versions, machine.Status.AgentVersion)
	}
	return versions
}

//go:build slow

package stories

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
)

func TestHibernation(t *testing.T) {
	t.Parallel()
	const timeout = 30
	tenant := story.NewTenant(t, "sleeper", 4).WithWorkers(t, 1, story.Version).Start(t, 3)
	machines, workers := tenant.Converge(t), tenant.ConvergeWorkers(t)
	tenant.Apply(t, strings.ReplaceAll(webManifests, "GREETING", "awake"))
	tenant.Await(t, "2/2", "get", "deployment", "web")
	for _, check := range []*clusterv1.MachineHealthCheck{tenant.HealthCheck, &tenant.Workers.HealthCheck} {
		story.Edit(t, tenant.Client, check, func() {
			checks := &check.Spec.Checks
			checks.NodeStartupTimeoutSeconds = new(int32(timeout))
			checks.UnhealthyMachineConditions = []clusterv1.UnhealthyMachineCondition{{Type: "InfrastructureReady", Status: metav1.ConditionFalse, TimeoutSeconds: new(int32(timeout))}}
			for i := range checks.UnhealthyNodeConditions {
				checks.UnhealthyNodeConditions[i].TimeoutSeconds = new(int32(timeout))
			}
		})
	}
	writer := tenant.Write(t)
	writer.AwaitAcknowledged(t, 10)

	story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = new(true) })
	tenant.AwaitReadiness(t, "Hibernated: The tenant is stopped")
	story.Throughout(3*timeout*time.Second, func() {
		var pods corev1.PodList
		require.NoError(t, tenant.List(t.Context(), &pods, client.InNamespace(tenant.HostNamespace())))
		require.Empty(t, append(pods.Items, tenant.Workloads(t)...))
	})

	story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = nil })
	tenant.AwaitReadiness(t, "Ready: ")
	story.Throughout(timeout*time.Second, func() {
		for _, name := range append(workers, machines...) {
			require.Nil(t, tenant.Machine(t, name).DeletionTimestamp, name)
		}
	})
	assert.Equal(t, machines, tenant.Converge(t))
	assert.Equal(t, workers, tenant.ConvergeWorkers(t))
	writer.RequireNoneLost(t)
	tenant.Await(t, "2/2", "get", "deployment", "web")
	tenant.Await(t, "^Running Running$", "get", "pods", "-l", "app=web", "-o", "jsonpath={.items[*].status.phase}")
}

//go:build bench

package stories

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
)

// TestBenchTwentyAtOnce counts the restarts of every pod, the managers' too.
func TestBenchTwentyAtOnce(t *testing.T) {
	var tenants []*story.Tenant
	for range 20 {
		tenants = append(tenants, story.NewTenant(t, "crowd", 0))
	}
	began := time.Now()
	for _, tenant := range tenants {
		tenant.Create(t)
	}
	defer func() {
		for _, tenant := range tenants { // all at once, or each would wait for the last
			require.NoError(t, tenant.Delete(t.Context(), tenant.Cluster))
		}
	}()
	defer assertUndisturbed(t, tenants) // also when some never become Available
	for _, tenant := range tenants {
		tenant.Converge(t)
	}
	t.Logf("20 tenants Available after %.0f s", time.Since(began).Seconds())
}

func assertUndisturbed(t *testing.T, tenants []*story.Tenant) {
	var restarted, unhealthy []string
	var pods corev1.PodList
	require.NoError(t, tenants[0].List(t.Context(), &pods))
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			for range status.RestartCount {
				restarted = append(restarted, fmt.Sprint(pod.Name, "/", status.Name))
			}
		}
	}
	// KCP does not replace a tenant's only machine, so what counts is that the health check asked for it.
	var events corev1.EventList
	require.NoError(t, tenants[0].List(t.Context(), &events, client.MatchingFields{"reason": "MachineMarkedUnhealthy"}))
	for _, event := range events.Items {
		unhealthy = append(unhealthy, event.InvolvedObject.Name)
	}
	available := 0
	for _, tenant := range tenants {
		require.NoError(t, tenant.Get(t.Context(), client.ObjectKeyFromObject(tenant.Cluster), tenant.Cluster))
		if conditions.IsTrue(tenant.Cluster, clusterv1.ClusterAvailableCondition) {
			available++
		}
	}
	t.Logf("%d Available, %d restarts, %d machines marked unhealthy", available, len(restarted), len(unhealthy))
	assert.Empty(t, restarted)
	assert.Empty(t, unhealthy)
}

//go:build bench

package stories

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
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
	for _, tenant := range tenants {
		tenant.Converge(t)
	}
	t.Logf("20 tenants Available after %.0f s", time.Since(began).Seconds())

	var restarted, remediated []string
	var pods corev1.PodList
	require.NoError(t, tenants[0].List(t.Context(), &pods))
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			if status.RestartCount > 0 {
				restarted = append(restarted, fmt.Sprint(pod.Name, "/", status.Name, ": ", status.LastTerminationState.Terminated))
			}
		}
	}
	for _, tenant := range tenants {
		controlPlane := &controlplanev1.KubeadmControlPlane{}
		require.NoError(t, tenant.Get(t.Context(), client.ObjectKeyFromObject(tenant.ControlPlane), controlPlane))
		if controlPlane.Status.LastRemediation.Machine != "" {
			remediated = append(remediated, controlPlane.Status.LastRemediation.Machine)
		}
	}
	assert.Empty(t, restarted)
	assert.Empty(t, remediated)
	for _, tenant := range tenants { // all at once, or each would wait for the last
		require.NoError(t, tenant.Delete(t.Context(), tenant.Cluster))
	}
}

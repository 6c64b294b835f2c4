//go:build bench

package stories

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/e2e/story"
)

var benchDense = flag.Bool("bench.dense", true, "give the twenty tenants slower leases and readiness probes than kubeadm's")

const denseSpec = `
clusterConfiguration:
  controllerManager:
    extraArgs: &leases
      - {name: leader-elect-lease-duration, value: 60s}
      - {name: leader-elect-renew-deadline, value: 50s}
      - {name: leader-elect-retry-period, value: 10s}
  scheduler: {extraArgs: *leases}
initConfiguration: {patches: {directory: /etc/kubernetes/patches}}
joinConfiguration: {patches: {directory: /etc/kubernetes/patches}}
files:
  - path: /etc/kubernetes/patches/etcd+json.yaml
    content: &probes "[{op: add, path: /spec/containers/0/readinessProbe/periodSeconds, value: 10}]"
  - {path: /etc/kubernetes/patches/kube-apiserver+json.yaml, content: *probes}
  - {path: /etc/kubernetes/patches/kube-scheduler+json.yaml, content: *probes}
`

// TestBenchTwentyAtOnce counts the restarts of every pod, the managers' too.
func TestBenchTwentyAtOnce(t *testing.T) {
	var tenants []*story.Tenant
	for range 20 {
		tenant := story.NewTenant(t, "crowd", 0)
		if *benchDense {
			require.NoError(t, yaml.UnmarshalStrict([]byte(denseSpec), &tenant.ControlPlane.Spec.KubeadmConfigSpec))
		}
		tenants = append(tenants, tenant)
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
	t.Logf("20 tenants Available after %.0f s, with -bench.dense=%t", time.Since(began).Seconds(), *benchDense)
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

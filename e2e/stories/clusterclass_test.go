//go:build slow

package stories

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

const resourceSet = `
apiVersion: v1
kind: ConfigMap
metadata: {name: addons}
data:
  addons.yaml: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: from-the-set}
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: addons}
spec:
  clusterSelector: {matchLabels: {cluster.x-k8s.io/cluster-name: classy}}
  resources: [{kind: ConfigMap, name: addons}]
`

func TestClusterClassTenantGetsAddonsAnUpgradeAndAnAdoption(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "classy", 2)
	story.Run(t, resourceSet, "kubectl", "apply", "-n", tenant.Namespace, "-f", "-")
	story.Run(t, tenant.Flavor(t, "topology", "--kubernetes-version", story.OldVersion), "kubectl", "apply", "-f", "-")
	convergeTopology(t, tenant)
	tenant.Login(t)
	writer := tenant.Write(t)
	story.Eventually(t, "the ClusterResourceSet has landed", func(c *assert.CollectT) {
		_, err := tenant.API.CoreV1().Namespaces().Get(t.Context(), "from-the-set", metav1.GetOptions{})
		require.NoError(c, err)
	})

	story.Edit(t, tenant.Client, tenant.Cluster, func() {
		topology := &tenant.Cluster.Spec.Topology
		topology.Version, topology.Variables = story.Version, nil
		for name, value := range map[string]string{
			"tenantAccess":   `"HealthChecksOnly"`,
			"deletionPolicy": `"Retain"`,
			"storage":        `{"size": "1Gi"}`,
			"resources":      `{"scheduler": {"requests": {"cpu": "11m"}}}`,
			"placement":      `{"nodeSelector": {"kubernetes.io/os": "linux"}}`,
			"certSANs":       `["classy.example"]`,
			"apiServerArgs":  `[{"name": "event-ttl", "value": "2h"}]`,
			"endpoint":       `{"type": "ClusterIP", "port": 6443, "host": "` + tenant.NestedCluster.Spec.ControlPlaneEndpoint.Host + `"}`,
		} {
			topology.Variables = append(topology.Variables, clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(value)}})
		}
	})
	story.Eventually(t, "the control plane has the new version", func(c *assert.CollectT) {
		require.NoError(c, tenant.Get(t.Context(), client.ObjectKeyFromObject(tenant.ControlPlane), tenant.ControlPlane))
		require.Equal(c, story.Version, tenant.ControlPlane.Spec.Version)
	})
	machine := tenant.Converge(t)[0]

	writer.RequireNoneLost(t)
	version, err := tenant.API.Discovery().ServerVersion()
	require.NoError(t, err)
	assert.Equal(t, "34", version.Minor)
	assert.Contains(t, tenant.ServedCertificate(t).DNSNames, "classy.example")
	assert.Contains(t, tenant.Pod(t, machine, names.APIPod).Spec.Containers[1].Command, "--event-ttl=2h")
	settings := tenant.NestedMachines(t)[0].Spec
	assert.Equal(t, "1Gi", settings.Storage.Size.String())
	assert.Equal(t, "11m", tenant.Pod(t, machine, names.ControllersPod).Spec.Containers[1].Resources.Requests.Cpu().String())
	assert.Len(t, settings.Placement.NodeSelector, 1)
	assert.EqualValues(t, "HealthChecksOnly", tenant.NestedCluster.Spec.TenantAccess)
	assert.Equal(t, infrav1.Endpoint{Type: infrav1.EndpointClusterIP, Host: tenant.NestedCluster.Spec.ControlPlaneEndpoint.Host, Port: 6443}, tenant.NestedCluster.Spec.Endpoint)

	retained, topology := tenant.NestedCluster.Spec, tenant.Cluster.Spec.Topology
	tenant.DeleteCluster(t)
	identity := `{"tenantID": "` + retained.TenantID + `", "hostNamespace": "` + retained.HostNamespace + `"}`
	topology.Variables = slices.DeleteFunc(topology.Variables, func(v clusterv1.ClusterVariable) bool { return v.Name == "deletionPolicy" })
	topology.Variables = append(topology.Variables, clusterv1.ClusterVariable{Name: "adopt", Value: apiextensionsv1.JSON{Raw: []byte(identity)}})
	tenant.Cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: tenant.Name}, Spec: clusterv1.ClusterSpec{Topology: topology}}
	story.Eventually(t, "the old keys are gone", func(c *assert.CollectT) {
		require.Empty(c, story.Run(c, "", "kubectl", "get", "secrets", "-n", tenant.Namespace, "-o", "name"))
	})
	require.NoError(t, tenant.Client.Create(t.Context(), tenant.Cluster))
	convergeTopology(t, tenant)
	writer.RequireNoneLost(t)
}

func convergeTopology(t *testing.T, tenant *story.Tenant) {
	findTopology(t, tenant)
	tenant.Converge(t)
}

// findTopology learns the names that Cluster API has generated.
func findTopology(t *testing.T, tenant *story.Tenant) {
	story.Eventually(t, "the topology has a control plane", func(c *assert.CollectT) {
		require.NoError(c, tenant.Get(t.Context(), client.ObjectKeyFromObject(tenant.Cluster), tenant.Cluster))
		tenant.ControlPlane.Name = tenant.Cluster.Spec.ControlPlaneRef.Name
		tenant.NestedCluster.Name = tenant.Cluster.Spec.InfrastructureRef.Name
		require.NotEmpty(c, tenant.ControlPlane.Name)
		require.NotEmpty(c, tenant.NestedCluster.Name)
	})
}

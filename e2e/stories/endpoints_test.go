//go:build slow

package stories

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

func TestEveryEndpointCarriesTraffic(t *testing.T) {
	t.Parallel()
	m := story.Connect(t)
	require.NoError(t, m.Sandbox.StartEdge(t.Context(), story.Tools(t)))
	route := func(name string) infrav1.Endpoint {
		return infrav1.Endpoint{Type: infrav1.EndpointTLSRoute, Host: name + "." + sandbox.EdgeDomain, Gateway: &infrav1.GatewayReference{Namespace: "edge", Name: "tenants"}}
	}
	tenants, room := map[string]*story.Tenant{}, int32(6)
	for name, endpoint := range map[string]infrav1.Endpoint{
		"cluster-ip":    {Type: infrav1.EndpointClusterIP},
		"node-port":     {Type: infrav1.EndpointNodePort, Host: m.Sandbox.NodeIP()},
		"load-balancer": {Type: infrav1.EndpointLoadBalancer},
		"route-a":       route("a"),
		"route-b":       route("b"),
		"ingress":       {Type: infrav1.EndpointIngress, Host: "c." + sandbox.EdgeDomain, IngressClassName: "nginx"},
	} {
		tenant := m.NewTenant(t, name, room)
		if room = 0; name == "cluster-ip" {
			tenant.WithWorkers(t, 1, story.Version)
		}
		m.SetPolicy(t, tenant.Namespace, infrav1.PolicyRules{
			Endpoints: infrav1.EndpointPolicy{Domains: []string{sandbox.EdgeDomain}},
			Workloads: infrav1.WorkloadPolicy{IngressFrom: m.Outside(), IngressDomains: []string{"apps." + sandbox.EdgeDomain}, IngressClassName: "traefik"},
		})
		tenant.NestedCluster.Spec.Endpoint = endpoint
		tenants[name] = tenant
		tenant.Start(t, 1) // one at a time, which two cores take better
	}

	for name, tenant := range tenants {
		t.Run(name, func(t *testing.T) { useEndpoint(t, tenant) })
	}
	t.Run("a tenant's own load balancer and Ingress", func(t *testing.T) { reachFromOutside(t, tenants["cluster-ip"]) })
	for _, tenant := range tenants { // at once, and not each in its turn
		require.NoError(t, tenant.Delete(t.Context(), tenant.Cluster))
	}
}

func useEndpoint(t *testing.T, tenant *story.Tenant) {
	assert.Equal(t, "https://"+tenant.NestedCluster.Spec.ControlPlaneEndpoint.String(), tenant.Config.Host)
	assert.Equal(t, "kubernetes-admin", tenant.Kubectl(t, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"), "the client certificate arrives")

	changes, err := tenant.API.CoreV1().ConfigMaps("default").Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=watched"})
	require.NoError(t, err)
	defer changes.Stop()
	tenant.Kubectl(t, "create", "configmap", "watched") // it would exist already if another tenant answered here
	assert.Equal(t, watch.Added, (<-changes.ResultChan()).Type)

	machine := tenant.Machines(t)[0].Name
	assert.Equal(t, machine, tenant.Members(t, machine)[0].Name, "kubectl exec")
}

func reachFromOutside(t *testing.T, tenant *story.Tenant) {
	tenant.ConvergeWorkers(t)
	deployWeb(t, tenant, "hello")
	tenant.Kubectl(t, "expose", "deployment", "web", "--name=public", "--type=LoadBalancer", "--port=80", "--target-port=8080")
	tenant.Kubectl(t, "create", "ingress", "web", "--rule=web.apps."+sandbox.EdgeDomain+"/*=web:80")
	balanced := []string{"get", "service", "public", "-o", "jsonpath={.status.loadBalancer.ingress[0].ip}"}
	tenant.Await(t, `^\d`, balanced...)

	for _, address := range []string{tenant.Kubectl(t, balanced...), "web.apps." + sandbox.EdgeDomain} {
		story.Eventually(t, address+" answers", func(c *assert.CollectT) { require.Equal(c, "hello", get(c, address+"/greeting")) })
	}
}

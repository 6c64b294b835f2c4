package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

func exposed(t *testing.T, endpoint infrav1.Endpoint) *fixture {
	return newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{ClusterSettings: infrav1.ClusterSettings{Endpoint: endpoint}})
}

func (f *fixture) requireCertified(t *testing.T, host string) {
	t.Helper()
	files, err := f.addMachine(t).run(t).replica(t).Files(t.Context())
	require.NoError(t, err)
	certs, err := certutil.ParseCertsPEM(files[pki.SecretKey("apiserver.crt")])
	require.NoError(t, err)
	require.NoError(t, certs[0].VerifyHostname(host))
	require.NoError(t, certs[0].VerifyHostname(names.ServiceDNS(names.EndpointService, f.nested.Spec.HostNamespace)))
}

func TestNodePortEndpoint(t *testing.T) {
	t.Parallel()
	f := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointNodePort, Host: "nodes.example"})

	f.provision(t).requireCertified(t, "nodes.example")

	service := &corev1.Service{ObjectMeta: f.inHost(names.ExternalEndpoint)}
	get(t, service)
	port := f.nested.Spec.ControlPlaneEndpoint.Port
	assert.Equal(t, port, service.Spec.Ports[0].NodePort)
	remove(t, service)
	eventually(t, func(c *assert.CollectT) { get(c, service) })
	assert.Equal(t, port, service.Spec.Ports[0].NodePort, "the port in the kubeconfigs comes back")
}

func TestLoadBalancerEndpoint(t *testing.T) {
	t.Parallel()
	f := exposed(t, infrav1.Endpoint{
		Type: infrav1.EndpointLoadBalancer, Annotations: map[string]string{"scheme": "internal"},
		LoadBalancer: &infrav1.LoadBalancer{SourceRanges: []string{"192.0.2.0/24"}},
	})
	awaitReason(t, f.nested, infrav1.WaitingForEndpointReason, "to get an address")
	service := &corev1.Service{ObjectMeta: f.inHost(names.ExternalEndpoint)}
	edit(t, service, func() { service.Annotations["added-by"] = "the cloud" })
	editStatus(t, service, func() { service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "lb.example"}} })

	f.provision(t).requireCertified(t, "lb.example")
	assert.Equal(t, "lb.example:6443", f.nested.Spec.ControlPlaneEndpoint.String())
	assert.Equal(t, "internal", service.Annotations["scheme"])
	assert.Equal(t, []string{"192.0.2.0/24"}, service.Spec.LoadBalancerSourceRanges)
	super.awaitCondition(t, f.nested, infrav1.MovableCondition, infrav1.EndpointBoundReason, "lb.example", "paused")

	edit(t, f.nested, func() { f.nested.Spec.Endpoint.Annotations = nil })
	eventually(t, func(c *assert.CollectT) {
		get(c, service)
		require.NotContains(c, service.Annotations, "scheme")
	})
	assert.Contains(t, service.Annotations, "added-by")

	edit(t, f.nested, func() { f.nested.Spec.Endpoint.Annotations = map[string]string{"not a key": ""} })
	super.awaitCondition(t, f.nested, infrav1.EndpointReadyCondition, infrav1.RefusedBySuperClusterReason, "spec.endpoint", "not a key")
	awaitReason(t, f.nested, infrav1.ReadyReason)
}

func TestIngressEndpoint(t *testing.T) {
	t.Parallel()
	host := freshHost()
	f := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: host, IngressClassName: "shared"})

	f.provision(t).requireCertified(t, host)

	ingress := &networkingv1.Ingress{ObjectMeta: f.inHost(names.ExternalEndpoint)}
	get(t, ingress)
	assert.Equal(t, host+":443", f.nested.Spec.ControlPlaneEndpoint.String())
	assert.Equal(t, host, ingress.Spec.Rules[0].Host)
	assert.Equal(t, "shared", *ingress.Spec.IngressClassName)
	assert.Equal(t, "true", ingress.Annotations["nginx.ingress.kubernetes.io/ssl-passthrough"])
}

// routed returns a TLSRoute endpoint. No two tenants may have one host name, and the suite's tests share their managers.
func routed() infrav1.Endpoint {
	return infrav1.Endpoint{Type: infrav1.EndpointTLSRoute, Host: freshHost(), Gateway: &infrav1.GatewayReference{Namespace: "edge", Name: "shared"}}
}

func TestTLSRouteEndpoint(t *testing.T) {
	t.Parallel()
	endpoint := routed()
	f := exposed(t, endpoint)
	awaitReason(t, f.nested, infrav1.WaitingForEndpointReason, "Gateway edge/shared")
	route := &gatewayv1.TLSRoute{ObjectMeta: f.inHost(names.ExternalEndpoint)}
	answer := func(status metav1.ConditionStatus, reason string) {
		editStatus(t, route, func() {
			route.Status.Parents = []gatewayv1.RouteParentStatus{{ParentRef: route.Spec.ParentRefs[0], ControllerName: "example.com/gateway", Conditions: []metav1.Condition{
				{Type: "Accepted", Status: status, Reason: reason, LastTransitionTime: metav1.Now()},
			}}}
		})
	}

	answer(metav1.ConditionFalse, "NotAllowedByListeners")
	awaitReason(t, f.nested, infrav1.WaitingForEndpointReason, "spec.endpoint.gateway", "NotAllowedByListeners")
	answer(metav1.ConditionTrue, "Accepted")
	f.provision(t).requireCertified(t, endpoint.Host)

	get(t, route)
	assert.Equal(t, []gatewayv1.Hostname{gatewayv1.Hostname(endpoint.Host)}, route.Spec.Hostnames)
	assert.EqualValues(t, 1, route.Generation, "the route was rewritten")
}

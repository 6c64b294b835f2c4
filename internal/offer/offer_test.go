package offer

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func offeredService(t *testing.T, spec, backends string) Service {
	return serviceFor(client.ObjectKey{Namespace: "shared", Name: "db"},
		decode[corev1.Service](t, `{metadata: {namespace: platform}, spec: {`+spec+`}}`), decode[[]discoveryv1.EndpointSlice](t, backends))
}

func TestOfferedServiceOpensOnlyItsOwnPortsAndBackends(t *testing.T) {
	const (
		address  = `clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], ports: [{port: 80, protocol: TCP, targetPort: http}], `
		own      = `{to: [{ipBlock: {cidr: 10.0.0.9/32}}], ports: [{protocol: TCP, port: 80}]}`
		backends = `[{ports: [{port: 8080}], endpoints: [{addresses: [192.0.2.1]}, {addresses: [192.0.2.2], conditions: {ready: false}}]}]`
		direct   = `{to: [{ipBlock: {cidr: 192.0.2.1/32}}, {ipBlock: {cidr: 192.0.2.2/32}}], ports: [{protocol: TCP, port: 8080}]}`
		pods     = `{to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: platform}}, podSelector: {matchLabels: {app: db}}}], ports: [{protocol: TCP, port: 8080}]}`
	)
	for name, test := range map[string]struct{ spec, backends, egress, leadsTo string }{
		"with pods":               {address + `selector: {app: db}`, backends, own + "," + pods, "10.0.0.9"},
		"whose port has no pod":   {address + `selector: {app: db}`, `[]`, own, "10.0.0.9"},
		"without a selector":      {address, backends, own + "," + direct, "10.0.0.9"},
		"without its own address": {`clusterIP: None, clusterIPs: [None], ports: [{port: 8080, protocol: TCP}]`, backends, direct, "192.0.2.1"},
	} {
		service := offeredService(t, test.spec, test.backends)

		assert.Equal(t, decode[[]networkingv1.NetworkPolicyEgressRule](t, "["+test.egress+"]"), service.Egress, name)
		require.Len(t, service.Endpoints.Endpoints, 1, name)
		assert.Equal(t, []string{test.leadsTo}, service.Endpoints.Endpoints[0].Addresses, name)
	}
}

func TestTenantsOwnRuleDecidesOnAnOfferedService(t *testing.T) {
	set := Set{Services: []Service{offeredService(t, `clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], ports: [{port: 80, protocol: TCP}]`, `[]`)}}
	for rule, allows := range map[string]bool{
		`{}`: true, `{ports: [{port: 80}]}`: true, `{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}`: true,
		`{ports: [{port: 80, protocol: UDP}]}`: false, `{ports: [{port: http}]}`: false, `{to: [{podSelector: {}}]}`: false,
		`{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}]}`: false,
	} {
		assert.Equal(t, allows, len(set.EgressWithin(decode[networkingv1.NetworkPolicyEgressRule](t, rule))) > 0, rule)
	}
}

func TestTenantsShareOneReadingAndLearnOfChanges(t *testing.T) {
	var watcher Watcher
	var problem string
	var failure error
	readings := 0
	source := func(context.Context) (Set, error) {
		readings++
		return Set{Problems: []string{problem}}, failure
	}
	refresh := func() (changed []string) {
		watcher.Refresh(t.Context(), func(tenant client.ObjectKey) { changed = append(changed, tenant.Name) })
		return changed
	}
	get := func(tenant string) Reading {
		return watcher.Get(t.Context(), client.ObjectKey{Name: tenant}, "super", infrav1.WorkloadPolicy{}, source)
	}
	get("a")
	get("b")
	assert.Equal(t, 1, readings)
	assert.Empty(t, refresh())

	problem = "new"
	assert.ElementsMatch(t, []string{"a", "b"}, refresh())
	decoded, err := Decode(get("a").Encoded)
	require.NoError(t, err)
	assert.Equal(t, []string{"new"}, decoded.Problems)

	watcher.Forget(client.ObjectKey{Name: "a"})
	failure = errors.New("down")
	assert.Equal(t, []string{"b"}, refresh())
	require.ErrorIs(t, get("b").Err, failure)

	watcher.Forget(client.ObjectKey{Name: "b"})
	readings = 0
	refresh()
	assert.Zero(t, readings)
}

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

var routeConfig = translate.Config{Namespace: "workloads", Policy: infrav1.WorkloadPolicy{
	IngressDomains: []string{"shop.example"},
	Offers:         []infrav1.Offer{{Kind: infrav1.OfferGateway, Namespace: "edge", Name: "real", TenantNamespace: "shop", TenantName: "public"}},
}}

func routeWith(t *testing.T, spec string) *gatewayv1.HTTPRoute {
	return decode[gatewayv1.HTTPRoute](t, `{metadata: {namespace: shop, name: web, generation: 5}, spec: {`+spec+`}}`)
}

func TestRouteCannotAnswerForOthersOrReachThem(t *testing.T) {
	const host = "hostnames: [shop.example], "
	for spec, field := range map[string]string{
		``:                            "spec.hostnames",
		`hostnames: ["*.example"]`:    "spec.hostnames[0]",
		`hostnames: [myshop.example]`: "spec.hostnames[0]",
		host + `rules: [{backendRefs: [{name: a, namespace: kube-system}]}]`:                                  "spec.rules[0].backendRefs[0]",
		host + `rules: [{backendRefs: [{name: a, group: traefik.io, kind: TraefikService}]}]`:                 "spec.rules[0].backendRefs[0]",
		host + `rules: [{filters: [{type: ExtensionRef, extensionRef: {group: a, kind: B, name: c}}]}]`:       "spec.rules[0].filters[0]",
		host + `rules: [{backendRefs: [{name: a, filters: [{type: ExternalAuth, externalAuth: {}}]}]}]`:       "spec.rules[0].backendRefs[0].filters[0]",
		host + `rules: [{filters: [{type: RequestMirror, requestMirror: {backendRef: {namespace: other}}}]}]`: "requestMirror.backendRef",
	} {
		_, err := routeConfig.HTTPRoute(routeWith(t, spec))

		assert.ErrorContains(t, err, field, spec)
	}
}

func TestRouteAttachesOnlyToOfferedGateways(t *testing.T) {
	route := routeWith(t, `hostnames: [shop.example], parentRefs: [{name: public, sectionName: https}, {name: real, namespace: edge}, {name: public, kind: Service, group: ""}],
		rules: [{backendRefs: [{name: web, namespace: shop}], filters: [{type: RequestMirror, requestMirror: {backendRef: {name: audit}}}]}]`)

	spec, err := routeConfig.HTTPRoute(route)

	require.NoError(t, err)
	assert.Equal(t, *decode[gatewayv1.HTTPRouteSpec](t, `{hostnames: [shop.example],
		parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: edge, name: real, sectionName: https}],
		rules: [{backendRefs: [{name: `+translate.Name("shop", "web")+`}], filters: [{type: RequestMirror, requestMirror: {backendRef: {name: `+translate.Name("shop", "audit")+`}}}]}]}`), spec)
}

func TestRouteShowsItsGatewaysVerdictBesideOthers(t *testing.T) {
	route := routeWith(t, `parentRefs: [{name: own}, {name: public}], rules: [{backendRefs: [{name: db}]}]`)
	route.Status = *decode[gatewayv1.HTTPRouteStatus](t, `parents: [{parentRef: {name: own}, controllerName: example.com/own}]`)
	copied := decode[gatewayv1.HTTPRoute](t, `{metadata: {generation: 2}, status: {parents: [{parentRef: {namespace: edge, name: real},
		conditions: [{type: ResolvedRefs, status: "False", observedGeneration: 2, message: no workloads/`+translate.Name("shop", "db")+`}]}]}}`)

	routeConfig.ShowRouteStatus(route, copied, nil)

	require.Len(t, route.Status.Parents, 2)
	shown := route.Status.Parents[1]
	assert.Equal(t, route.Spec.ParentRefs[1], shown.ParentRef)
	assert.Equal(t, "no shop/db", shown.Conditions[0].Message)
	assert.EqualValues(t, 5, shown.Conditions[0].ObservedGeneration)

	routeConfig.ShowRouteStatus(route, &gatewayv1.HTTPRoute{}, translate.Refuse("no"))
	refused := route.DeepCopy()
	routeConfig.ShowRouteStatus(route, &gatewayv1.HTTPRoute{}, translate.Refuse("no"))
	assert.Equal(t, refused, route, "a second pass writes nothing")
	require.Len(t, route.Status.Parents[1].Conditions, 1)
	assert.Equal(t, translate.RefusedReason, route.Status.Parents[1].Conditions[0].Reason)
}

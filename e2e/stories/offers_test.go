//go:build slow

package stories

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

//go:embed testdata/platform.yaml
var platformManifests string

const offeredDomain = "offers." + sandbox.EdgeDomain

func TestTenantUsesWhatThePlatformOffers(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "guest", 2).WithWorkers(t, 1, story.Version)
	require.NoError(t, tenant.Sandbox.StartEdge(t.Context(), story.Tools(t)))
	tenant.Import(t, buildCommand(t, "issuer"))
	inSuper := strings.ReplaceAll(platformManifests, "BUSYBOX", story.Busybox)
	story.Eventually(t, "the platform is installed", func(c *assert.CollectT) { story.Run(c, inSuper, "kubectl", "apply", "-f", "-") })
	t.Cleanup(func() { story.Run(t, inSuper, "kubectl", "delete", "--ignore-not-found", "--wait=false", "-f", "-") })
	rules := infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{
		IngressFrom: tenant.Outside(), IngressDomains: []string{offeredDomain}, IngressClassName: "absent",
		Offers: []infrav1.Offer{
			{Kind: infrav1.OfferSecret, Namespace: "platform", Name: "licence", TenantNamespace: "default"},
			{Kind: infrav1.OfferConfigMap, Namespace: "platform", Name: "region"},
			{Kind: infrav1.OfferService, Namespace: "platform", Name: "catalogue"},
			{Kind: infrav1.OfferIngressClass, Name: "traefik", TenantName: "public"},
			{Kind: infrav1.OfferGateway, Namespace: "platform", Name: "apps"},
		},
		CustomResources: []infrav1.CustomResource{{
			Group: "stories.example.com", Version: "v1", Kind: "Certificate", HostNames: []infrav1.FieldPath{"spec.dnsNames"},
			References:      []infrav1.FieldReference{{Path: "spec.passwordSecretRef.name", Kind: "Secret"}},
			ReturnedSecrets: []infrav1.ReturnedSecret{{Path: "spec.secretName"}},
		}},
	}}
	tenant.SetPolicy(t, tenant.Namespace, rules)
	startWeb(t, tenant, "hello")

	t.Run("an operator in the super cluster serves a custom resource", func(t *testing.T) { orderCertificate(t, tenant) })
	t.Run("offered objects are current and read-only", func(t *testing.T) { readOffers(t, tenant) })
	t.Run("an offered Service answers", func(t *testing.T) { callOfferedService(t, tenant) })
	t.Run("an HTTPRoute and an Ingress carry traffic", func(t *testing.T) { routeThroughOffers(t, tenant) })
	t.Run("what is no longer offered goes", func(t *testing.T) {
		rules.Workloads.Offers, rules.Workloads.CustomResources = nil, nil
		tenant.SetPolicy(t, tenant.Namespace, rules)

		tenant.Await(t, "^$", "get", "secrets,configmaps,services,endpointslices,ingressclasses,gateways", "-A", "-l", infrav1.OfferedLabel, "-o", "name")
		for _, address := range []string{"route." + offeredDomain, "ingress." + offeredDomain} {
			story.Eventually(t, address+" is gone", func(c *assert.CollectT) { require.Contains(c, get(c, address+"/greeting"), "404") })
		}
		tenant.Kubectl(t, "get", "httproute", "web")
	})
}

func orderCertificate(t *testing.T, tenant *story.Tenant) {
	tenant.AwaitCondition(t, tenant.NestedCluster, infrav1.OffersSyncedCondition, infrav1.CannotSyncReason, "certificates.stories.example.com", "aggregate-to-syncer")
	const role = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: sync-certificates, labels: {capn.cluster.x-k8s.io/aggregate-to-syncer: "true"}},
		rules: [{apiGroups: [stories.example.com], resources: [certificates], verbs: [list, watch, create, update, delete]}]}`
	story.Run(t, role, "kubectl", "apply", "-f", "-")
	t.Cleanup(func() { story.Run(t, role, "kubectl", "delete", "-f", "-") })
	tenant.AwaitCondition(t, tenant.NestedCluster, infrav1.OffersSyncedCondition, infrav1.ReadyReason)

	tenant.Kubectl(t, "create", "secret", "generic", "keystore", "--from-literal=password=sesame")
	tenant.Apply(t, `---
{apiVersion: stories.example.com/v1, kind: Certificate, metadata: {name: web},
		spec: {secretName: web-tls, dnsNames: [web.`+offeredDomain+`], passwordSecretRef: {name: keystore}}}`)
	tenant.Await(t, "^issued into web-tls$", "get", "certificate", "web", "-o", "jsonpath={.status.message}")
	tenant.Apply(t, `---
{apiVersion: v1, kind: Pod, metadata: {name: reader}, spec: {restartPolicy: Never, volumes: [{name: tls, secret: {secretName: web-tls}}],
		containers: [{name: main, image: BUSYBOX, command: [cat, /tls/password, /tls/tls.crt], volumeMounts: [{name: tls, mountPath: /tls}]}]}}`)
	tenant.Await(t, "^sesame-----BEGIN CERTIFICATE", "logs", "reader")

	tenant.Kubectl(t, "delete", "pod/reader", "certificate/web")
	tenant.Await(t, "^$", "get", "secret", "web-tls", "--ignore-not-found")
	story.Eventually(t, "the super cluster has nothing of the Certificate", func(c *assert.CollectT) {
		require.NotRegexp(c, "certificate|web-tls|keystore", story.Run(c, "", "kubectl", "get", "certificates,secrets", "-n", tenant.WorkloadNamespace(), "-o", "name"))
	})
}

func readOffers(t *testing.T, tenant *story.Tenant) {
	licence := []string{"get", "secret", "licence", "-o", "go-template={{.data.key | base64decode}}"}
	tenant.Await(t, "^first$", licence...)
	tenant.Await(t, "^north$", "get", "configmap", "-n", "platform", "region", "-o", "jsonpath={.data.name}")

	out, err := story.Try("", tenant.KubectlCommand("patch", "secret", "licence", "-p", `{"stringData": {"key": "mine"}}`)...)
	require.Error(t, err)
	assert.Contains(t, out, "keeps it current")
	tenant.Kubectl(t, "delete", "secret", "licence")
	tenant.Await(t, "^first$", licence...)

	story.Run(t, "", "kubectl", "patch", "secret", "-n", "platform", "licence", "-p", `{"stringData": {"key": "second"}}`)
	tenant.Await(t, "^second$", licence...)
}

func callOfferedService(t *testing.T, tenant *story.Tenant) {
	awaitPage(t, tenant, "catalogue.platform/page", "shared")
	pod := story.Run(t, "", "kubectl", "get", "pod", "-n", "platform", "catalogue", "-o", "jsonpath={.status.podIP}")
	assert.Equal(t, "shared", get(t, pod+":9090/page"))
	_, err := story.Try("", tenant.KubectlCommand(fetch(pod+":9090/page")...)...)
	require.Error(t, err, "a port that the Service does not have is open")

	address := story.Run(t, "", "kubectl", "get", "service", "-n", "platform", "catalogue", "-o", "jsonpath={.spec.clusterIP}")
	isolate := func(egress string) {
		tenant.Apply(t, "---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: own}, spec: {podSelector: {}, policyTypes: [Egress], egress: "+egress+"}}")
	}
	isolate("[]")
	story.Eventually(t, "the tenant's own policy closes the Service", func(c *assert.CollectT) {
		_, err := story.Try("", tenant.KubectlCommand(fetch(address+"/page")...)...)
		require.Error(c, err)
	})
	isolate("[{ports: [{port: 80}]}]")
	awaitPage(t, tenant, address+"/page", "shared")
	tenant.Kubectl(t, "delete", "networkpolicy", "own")
}

func routeThroughOffers(t *testing.T, tenant *story.Tenant) {
	route := func(name, host string) string {
		return `---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: ` + name + `}, spec: {parentRefs: [{namespace: platform, name: apps}],
			hostnames: [` + host + `], rules: [{backendRefs: [{name: web, port: 80}]}]}}`
	}
	accepted := `jsonpath={.status.parents[0].parentRef.name} {.status.parents[0].conditions[?(@.type=="Accepted")]['status','message']}`
	tenant.Await(t, tenant.Sandbox.HubIP()+" +True", "get", "gateway", "-n", "platform", "apps")
	tenant.Apply(t, route("web", "route."+offeredDomain))
	tenant.Apply(t, route("greedy", "other."+sandbox.EdgeDomain))
	tenant.Kubectl(t, "create", "ingress", "web", "--class=public", "--rule=ingress."+offeredDomain+"/*=web:80")

	for _, address := range []string{"route." + offeredDomain, "ingress." + offeredDomain} {
		story.Eventually(t, address+" answers", func(c *assert.CollectT) { require.Equal(c, "hello", get(c, address+"/greeting")) })
	}
	tenant.Await(t, "^apps True", "get", "httproute", "web", "-o", accepted)
	tenant.Await(t, `^apps False spec.hostnames\[0\]`, "get", "httproute", "greedy", "-o", accepted)
	assert.Contains(t, get(t, "other."+sandbox.EdgeDomain+"/greeting"), "404")
}

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestNetworkPolicyCannotWidenTheOperators(t *testing.T) {
	c := translate.Config{HostNamespace: "host", Policy: *decode[infrav1.WorkloadPolicy](t, `egressTo: [{ipBlock: {cidr: 192.0.0.0/8, except: [192.168.0.0/16]}}]`)}
	const workers = `{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: host}}, podSelector: {matchLabels: {capn.cluster.x-k8s.io/pod: worker}}}`
	for rule, want := range map[string]string{
		`{}`:                                   `[{to: [{podSelector: {}}, ` + workers + `, {ipBlock: {cidr: 192.0.0.0/8, except: [192.168.0.0/16]}}]}]`,
		`{to: [{ipBlock: {cidr: 0.0.0.0/0}}]}`: `[{to: [{ipBlock: {cidr: 192.0.0.0/8, except: [192.168.0.0/16]}}]}]`,
		`{to: [{ipBlock: {cidr: 192.0.2.0/24}}]}`:                                                             `[{to: [{ipBlock: {cidr: 192.0.2.0/24}}]}]`,
		`{to: [{ipBlock: {cidr: 192.168.1.0/24}}, {ipBlock: {cidr: 10.0.0.0/8}}, {ipBlock: {cidr: "::/0"}}]}`: `null`,
	} {
		spec := c.NetworkPolicy("a", *decode[networkingv1.NetworkPolicySpec](t, `egress: [`+rule+`]`), nil)

		assert.Equal(t, *decode[[]networkingv1.NetworkPolicyEgressRule](t, want), spec.Egress, rule)
	}
	spec := c.NetworkPolicy("a", *decode[networkingv1.NetworkPolicySpec](t, `ingress: [{from: [{namespaceSelector: {}}, {ipBlock: {cidr: 0.0.0.0/0}}]}]`), nil)
	require.Len(t, spec.Ingress[0].From, 1)
	assert.Nil(t, spec.Ingress[0].From[0].NamespaceSelector)
}

func TestIngressCannotAnswerForOthers(t *testing.T) {
	c := translate.Config{Policy: policy.New("team", infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{IngressDomains: []string{"{name}.apps.example"}}}, "").ForSyncer("id", "team", "shop")}
	for spec, field := range map[string]string{
		`rules: [{}]`:                          "spec.rules[0].host",
		`rules: [{host: "*.apps.example"}]`:    "spec.rules[0].host",
		`rules: [{host: myshop.apps.example}]`: "spec.rules[0].host",
		`defaultBackend: {}`:                   "spec.defaultBackend",
		`tls: [{secretName: a}]`:               "spec.tls[0].hosts",
		`tls: [{hosts: [other.apps.example]}]`: "spec.tls[0].hosts[0]",
		`rules: [{http: {paths: [{backend: {resource: {kind: A, name: a}}}]}}]`: "paths[0].backend",
	} {
		_, err := c.Ingress(decode[networkingv1.Ingress](t, `spec: {`+spec+`}`))
		require.ErrorContains(t, err, field)
	}
	spec, err := c.Ingress(decode[networkingv1.Ingress](t, `spec: {ingressClassName: internal, rules: [{host: shop.apps.example}, {host: "*.shop.apps.example"}]}`))
	require.NoError(t, err)
	assert.Nil(t, spec.IngressClassName)
}

func TestIngressMayChooseAnOfferedClass(t *testing.T) {
	c := translate.Config{Policy: *decode[infrav1.WorkloadPolicy](t, `{ingressDomains: [example], offers: [{kind: IngressClass, name: nginx, tenantName: public}]}`)}
	ingress, copied := decode[networkingv1.Ingress](t, `{metadata: {name: a}, spec: {ingressClassName: public}}`), &networkingv1.Ingress{}
	c.Stamp(copied, ingress)
	var err error
	copied.Spec, err = c.Ingress(ingress)
	require.NoError(t, err)
	translate.RecordClass(copied)

	assert.Equal(t, new("nginx"), copied.Spec.IngressClassName)
	assert.False(t, c.HasFormerClass(copied, ingress))
	c.Policy.Offers = nil
	assert.True(t, c.HasFormerClass(copied, ingress))
}

func TestOfferIsTheNamedClassesOrElseTheDefault(t *testing.T) {
	classes := *decode[[]storagev1.StorageClass](t, `[{metadata: {name: a}, parameters: {secret: s}}, {metadata: {name: b}},
		{metadata: {name: c, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}]`)
	offer := func(named ...string) (text string) {
		for _, class := range translate.OfferedClasses(classes, named) {
			assert.Empty(t, class.Parameters)
			text += class.Name + class.Annotations["storageclass.kubernetes.io/is-default-class"] + " "
		}
		return text
	}

	assert.Equal(t, []string{"ctrue ", "btrue a ", "a ctrue ", ""}, []string{offer(), offer("b", "a"), offer("a", "c"), offer("absent")})
	assert.Empty(t, offer([]string{}...))
	assert.Equal(t, []string{"a b ctrue ", "b a ctrue "}, []string{offer("*"), offer("b", "*")})
}

func TestOfferKeepsTheReclaimPolicy(t *testing.T) {
	offered := translate.OfferedClasses(*decode[[]storagev1.StorageClass](t, `[{metadata: {name: a}, reclaimPolicy: Retain}]`), []string{"a"})

	assert.Equal(t, new(corev1.PersistentVolumeReclaimRetain), offered[0].ReclaimPolicy)
}

func TestClaimCannotNameAVolumeOfTheSuperCluster(t *testing.T) {
	c := translate.Config{StorageClasses: *decode[[]storagev1.StorageClass](t, `[{metadata: {name: a}}]`)}
	for _, spec := range []string{"volumeName: etcd", "selector: {}", "dataSourceRef: {kind: VolumeSnapshot, name: a}", "dataSourceRef: {kind: PersistentVolumeClaim, name: a, namespace: host}"} {
		_, err := c.Claim(decode[corev1.PersistentVolumeClaim](t, `spec: {storageClassName: a, `+spec+`}`))

		assert.ErrorAs(t, err, new(translate.Refusal), spec)
	}
}

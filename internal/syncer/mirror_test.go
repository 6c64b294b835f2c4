package syncer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestOrphansGoAndTheOperatorsObjectsStay(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: newNamespace(t), Name: "orphan", UID: "gone"}
	operators := decode[corev1.ConfigMap](t, config.Namespace, `{metadata: {generateName: operators-}}`)
	require.NoError(t, super.Create(t.Context(), operators))
	for _, orphan := range []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &networkingv1.NetworkPolicy{}, &policyv1.PodDisruptionBudget{},
		decode[corev1.Service](t, "", service("")), decode[corev1.Pod](t, "", `{spec: {containers: [{name: c, image: a}]}}`),
	} {
		config.Stamp(orphan, &meta)
		require.NoError(t, super.Create(t.Context(), orphan))
		super.awaitGone(t, orphan)
	}
	super.get(t, operators)
}

func TestIngressIsServedOnlyWithinTheOperatorsDomains(t *testing.T) {
	namespace := newNamespace(t)
	rules := func(host string) string {
		return `rules: [{host: ` + host + `, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]`
	}
	certificate := add[corev1.Secret](t, namespace, `{metadata: {name: tls}}`)
	ingress := add[networkingv1.Ingress](t, namespace, `{metadata: {name: web}, spec: {tls: [{hosts: [a.apps.example.com], secretName: tls}], `+rules("a.apps.example.com")+`}}`)
	copied := awaitCopy(t, ingress)
	assert.Equal(t, awaitCopy(t, certificate).Name, copied.Spec.TLS[0].SecretName)
	assert.Equal(t, translate.Name(namespace, "web"), copied.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name)
	super.setStatus(t, copied, `{loadBalancer: {ingress: [{ip: 192.0.2.80}]}}`)
	tenant.await(t, ingress, func(c *assert.CollectT) { require.Equal(c, copied.Status, ingress.Status) })

	tenant.patch(t, ingress, `{spec: {`+rules("otherapps.example.com")+`}}`)

	awaitEvent(t, ingress, "spec.rules[0].host")
	super.awaitGone(t, copied)
	tenant.await(t, ingress, func(c *assert.CollectT) { require.Zero(c, ingress.Status) })
}

func TestNetworkPolicyIsolatesThePodsThatItSelects(t *testing.T) {
	namespace := newNamespace(t)
	pod, isolated := awaitCopy(t, addPod(t, namespace, "")), translate.IsolatedLabel(networkingv1.PolicyTypeIngress)
	policy := add[networkingv1.NetworkPolicy](t, namespace,
		`{metadata: {name: web}, spec: {podSelector: {matchLabels: {app: web}}, ingress: [{from: [{namespaceSelector: {matchLabels: {friend: `+namespace+`}}}]}]}}`)
	copied := awaitCopy(t, policy)
	super.await(t, pod, func(c *assert.CollectT) { require.Contains(c, pod.Labels, isolated) })

	friend := add[corev1.Namespace](t, "", `{metadata: {generateName: friend-, labels: {friend: `+namespace+`}}}`)
	super.await(t, copied, func(c *assert.CollectT) {
		require.Equal(c, []string{friend.Name}, copied.Spec.Ingress[0].From[0].PodSelector.MatchExpressions[0].Values)
	})

	tenant.remove(t, policy)
	super.await(t, pod, func(c *assert.CollectT) { require.NotContains(c, pod.Labels, isolated) })
}

func TestBudgetBecomesAPlainNumber(t *testing.T) {
	budget := add[policyv1.PodDisruptionBudget](t, newNamespace(t), `{metadata: {name: web}, spec: {selector: {}, maxUnavailable: 25%}}`)
	copied := awaitCopy(t, budget)

	tenant.setStatus(t, budget, `{desiredHealthy: 3}`)

	super.await(t, copied, func(c *assert.CollectT) { require.Equal(c, 3, copied.Spec.MinAvailable.IntValue()) })
}

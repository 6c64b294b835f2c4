package controllers_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
)

// builtInLabel on a namespace keeps the suite's policy from selecting it.
const builtInLabel = "test.example/built-in"

// suitePolicy applies to every namespace for which a test sets no other.
func suitePolicy() *infrav1.NestedPolicy {
	return &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: "suite"}, Spec: infrav1.NestedPolicySpec{
		NamespaceSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: builtInLabel, Operator: metav1.LabelSelectorOpDoesNotExist}}},
		PolicyRules: infrav1.PolicyRules{
			PriorityClasses: []string{"absent"},
			StorageClasses:  []string{"allowed"},
			Endpoints:       infrav1.EndpointPolicy{Domains: []string{policy.All}, Annotations: []string{policy.All}},
			Workloads:       infrav1.WorkloadPolicy{Quota: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("50")}},
			HostNamespace: infrav1.HostNamespacePolicy{
				Labels:      map[string]string{"team": "platform", "pod-security.kubernetes.io/enforce": "privileged"},
				Annotations: map[string]string{"cost-centre": "7"},
				Quota:       corev1.ResourceList{"count/jobs.batch": resource.MustParse("0")},
				Egress:      []networkingv1.NetworkPolicyEgressRule{{Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt(443))}}}},
			},
			SuperClusters:  infrav1.SuperClusterPolicy{OwnKubeconfigs: true},
			TrustedTenants: true, MaxTenants: new(int32(10_000)),
		},
	}}
}

// builtInNamespace returns a new namespace that no NestedPolicy selects.
func builtInNamespace(t *testing.T) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "t-", Labels: map[string]string{builtInLabel: ""}}}
	create(t, namespace)
	t.Cleanup(func() { retire(t, namespace.Name) })
	return namespace.Name
}

// setPolicy gives a namespace a NestedPolicy of its own name with these rules, and waits until the manager has it.
func (s *site) setPolicy(t *testing.T, namespace string, rules infrav1.PolicyRules) {
	t.Helper()
	own := &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	spec := infrav1.NestedPolicySpec{
		NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}, Priority: 1, PolicyRules: rules,
	}
	if s.absent(own) {
		own.Spec = spec
		s.create(t, own)
	} else {
		s.edit(t, own, func() { own.Spec = spec })
	}
	eventually(t, func(c *assert.CollectT) {
		var cached infrav1.NestedPolicy
		require.NoError(c, s.writes.Get(context.Background(), client.ObjectKeyFromObject(own), &cached))
		require.Equal(c, own.Generation, cached.Generation)
	})
}

// namespaceWith returns a new namespace whose policy has these rules.
func namespaceWith(t *testing.T, rules infrav1.PolicyRules) string {
	namespace := newNamespace(t)
	super.setPolicy(t, namespace, rules)
	return namespace
}

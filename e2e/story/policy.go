package story

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// SetPolicy gives one namespace these rules, in a NestedPolicy of its own name. A later call replaces them.
// The namespace owns the policy, so the policy goes with it.
func (m Management) SetPolicy(t *testing.T, namespace string, rules infrav1.PolicyRules) {
	t.Helper()
	owner := &corev1.Namespace{}
	err := m.Get(context.Background(), client.ObjectKey{Name: namespace}, owner)
	require.NoError(t, client.IgnoreNotFound(err)) // the target of a move does not have it yet
	policy := &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	_, err = controllerutil.CreateOrPatch(context.Background(), m.Client, policy, func() error {
		policy.Spec = infrav1.NestedPolicySpec{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}, PolicyRules: rules,
		}
		if owner.UID == "" {
			return nil
		}
		return controllerutil.SetOwnerReference(owner, policy, m.Scheme())
	})
	require.NoError(t, err)
}

// Outside is the network of the story itself, and of the nodes, as a NetworkPolicy's peers.
func (m Management) Outside() []networkingv1.NetworkPolicyPeer {
	return []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: m.Sandbox.HostRange()}}}
}

// AdmitOutsiders gives the tenant a policy under which the story can call its workloads.
func (n *Tenant) AdmitOutsiders(t *testing.T) {
	t.Helper()
	n.SetPolicy(t, n.Namespace, infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{IngressFrom: n.Outside()}})
}

// AllowEgress gives the tenant a policy under which its control plane can call the story's servers.
func (n *Tenant) AllowEgress(t *testing.T) {
	t.Helper()
	n.SetPolicy(t, n.Namespace, infrav1.PolicyRules{HostNamespace: infrav1.HostNamespacePolicy{Egress: []networkingv1.NetworkPolicyEgressRule{{To: n.Outside()}}}})
}

// AllowAnyImage gives the tenant a policy under which its control plane may have images from anywhere.
func (n *Tenant) AllowAnyImage(t *testing.T) {
	t.Helper()
	n.SetPolicy(t, n.Namespace, infrav1.PolicyRules{ImageRepositories: []string{"*"}})
}

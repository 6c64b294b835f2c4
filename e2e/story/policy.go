package story

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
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

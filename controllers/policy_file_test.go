package controllers_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy/policyfile"
)

// These tests are not parallel, because the policy that they make selects every namespace.

// policyMount is the volume of ConfigMap capn-policy, and what the manager makes of it.
type policyMount struct {
	dir     string
	policy  *infrav1.NestedPolicy
	receipt *corev1.ConfigMap
}

func mountPolicy(t *testing.T, text string) policyMount {
	m := policyMount{
		t.TempDir(), &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: "capn-policy"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "capn-system", Name: "capn-policy-carried-over"}},
	}
	require.NoError(t, os.WriteFile(m.path(), []byte(text), 0o600))
	t.Cleanup(func() {
		for _, object := range []client.Object{m.policy, m.receipt} {
			assert.NoError(t, client.IgnoreNotFound(super.Delete(context.Background(), object)))
		}
	})
	return m
}

func (m policyMount) path() string { return filepath.Join(m.dir, "policy.yaml") }

func (m policyMount) carryOver(t *testing.T) error {
	return policyfile.CarryOver(t.Context(), super.asManager, super.asManager, m.path(), m.receipt.Namespace)
}

func (m policyMount) requireRules(t *testing.T, want string) {
	t.Helper()
	get(t, m.policy)
	got, err := yaml.Marshal(m.policy.Spec.PolicyRules)
	require.NoError(t, err)
	wanted, err := yaml.Marshal(rulesFrom(t, want))
	require.NoError(t, err)
	require.Equal(t, string(wanted), string(got))
}

func TestPolicyFileIsCarriedOverWholeHoweverItWasSaved(t *testing.T) {
	file, err := os.ReadFile("testdata/policy-first-release.yaml")
	require.NoError(t, err)
	clean := string(file)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean,
		"markers": "# ours\n---\n" + clean + "---\n", "an empty document": "---\n# nothing\n---\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			m := mountPolicy(t, text)

			require.NoError(t, m.carryOver(t))

			m.requireRules(t, clean)
			assert.Zero(t, m.policy.Spec.NamespaceSelector)
			assert.Negative(t, m.policy.Spec.Priority, "a policy for one team must come first")
		})
	}
}

func TestEmptyListsOfThePolicyFileKeepTheirMeaning(t *testing.T) {
	m := mountPolicy(t, `{imageRepositories: [], endpoints: {types: [], domains: []}, workloads: {storageClasses: [], egressTo: []},
  hostNamespace: {egress: [{to: [], ports: [{port: 443, protocol: TCP}]}]}}`)

	require.NoError(t, m.carryOver(t))

	m.requireRules(t, `{imageRepositories: ["*"], endpoints: {domains: ["*"]}, workloads: {egressTo: []}, hostNamespace: {egress: [{ports: [{port: 443, protocol: TCP}]}]}}`)
}

func TestPolicyFileIsReadOnce(t *testing.T) {
	m := mountPolicy(t, "storageClasses: [fast]")
	require.NoError(t, m.carryOver(t))
	edit(t, m.policy, func() { m.policy.Spec.StorageClasses = []string{"edited"} })

	remove(t, m.receipt) // as after a crash between the two writes
	require.NoError(t, m.carryOver(t))
	m.requireRules(t, "storageClasses: [edited]")

	remove(t, m.policy)
	require.NoError(t, os.WriteFile(m.path(), []byte("not: [a policy"), 0o600))
	require.NoError(t, m.carryOver(t))
	assert.False(t, exists(t, m.policy))
}

func TestMistakeInThePolicyFileIsNotCarriedOver(t *testing.T) {
	for text, message := range map[string]string{
		"storageClass: [fast]":                             `unknown field "storageClass"`,
		"hostNamespace: {egress: [{}]}":                    "spec.hostNamespace.egress[0]",
		"storageClasses: [a]\n---\npriorityClasses: [b]\n": "more than one document",
	} {
		m := mountPolicy(t, text)

		err := m.carryOver(t)

		require.ErrorContains(t, err, message)
		require.ErrorContains(t, err, "correct ConfigMap capn-policy")
		assert.False(t, exists(t, m.policy) || exists(t, m.receipt))
	}
}

func TestOnlyAnAbsentConfigMapMeansNoPolicyFile(t *testing.T) {
	m := mountPolicy(t, "")
	require.NoError(t, os.Remove(m.path()))
	require.ErrorIs(t, m.carryOver(t), os.ErrNotExist, "a misspelt path")

	require.NoError(t, os.Mkdir(filepath.Join(m.dir, "..data"), 0o700))
	require.NoError(t, m.carryOver(t))
	assert.False(t, exists(t, m.policy) || exists(t, m.receipt))

	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "..data", "policy.yml"), nil, 0o600))
	require.ErrorIs(t, m.carryOver(t), os.ErrNotExist, "a misspelt key")
}

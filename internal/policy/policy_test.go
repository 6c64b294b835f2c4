package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/internal/policy"
)

func load(t *testing.T, text string) (policy.Policy, error) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return policy.Load(path)
}

func TestPolicyIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "storageClasses: [fast]\nhostNamespace:\n  quota: {pods: 12}\n"
	for _, text := range []string{
		clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, "# ours\n---\n" + clean + "---\n", "---\n# nothing\n---\n" + clean,
	} {
		rules, err := load(t, text)

		require.NoError(t, err, text)
		assert.Equal(t, []string{"fast"}, rules.StorageClasses, text)
		assert.Equal(t, "12", rules.HostNamespace.Quota.Pods().String(), text)
	}
}

func TestMistakesLiftNoLimit(t *testing.T) {
	for text, message := range map[string]string{
		"storageClass: [fast]":                                            `unknown field "storageClass"`,
		"hostNamespace: {labels: {team: 'a b'}}":                          "hostNamespace.labels",
		"hostNamespace: {egress: [{}]}":                                   "an empty rule allows everything",
		"hostNamespace: {egress: [{to: [{ipBlock: {cidr: 192.0.2.1}}]}]}": "hostNamespace.egress[0].to[0].ipBlock.cidr",
		"hostNamespace: {egress: [{ports: [{port: 70000}]}]}":             "hostNamespace.egress[0].ports[0]",
		"hostNamespace: {quota: {pods: -1}}":                              "hostNamespace.quota[pods]",
		"storageClasses: [a]\n---\npriorityClasses: [b]\n":                "more than one document",
	} {
		_, err := load(t, text)

		require.ErrorContains(t, err, message)
	}
}

func TestShippedPolicyAllowsEverything(t *testing.T) {
	rules, err := policy.Load("../../config/manager/policy.yaml")

	require.NoError(t, err)
	assert.Empty(t, rules.ImageRepositories)
}

//go:build slow

package stories

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

// removeProvider leaves nothing of the provider that clusterctl installed. It returns the path of the release's install.yaml.
func removeProvider(t *testing.T, cluster story.Management) (manifests string) {
	t.Helper()
	manifests = filepath.Join(sandbox.Provider(".", sandbox.ProviderVersion).Dir(cluster.Sandbox.Repository()), "install.yaml")
	cluster.Clusterctl(t, "delete", "--infrastructure", "nested")
	story.Run(t, "", cluster.Command("kubectl", "delete", "--ignore-not-found", "-f", manifests)...)
	return manifests
}

// The story replaces the provider of a second sandbox, which it removes at its end.
func TestKustomizeInstallsTheProvider(t *testing.T) {
	const page, heading = "install.md", "With kustomize"
	cluster, dir := story.Another(t), t.TempDir()
	tenant := cluster.NewTenant(t, "kustomized", 1) // while clusterctl still knows the provider's version
	story.Run(t, "", "cp", removeProvider(t, cluster), dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(story.ManualBlocks(t, page, heading, "yaml")[0]), 0o600))

	cluster.Shell(t, dir, "default", story.ManualBlocks(t, page, heading, "sh")[0])

	assert.Equal(t, "https://api.example.com:6443", story.Run(t, "", cluster.Command("kubectl", "get", "deployment", "capn-manager", "-n", "capn-system",
		"-o", `jsonpath={..env[?(@.name=="MOVE_SOURCE_URL")].value}`)...))
	tenant.Start(t, 1).Follow(t, cluster)
	writer := tenant.Write(t)
	writer.AwaitAcknowledged(t, 5)
	writer.RequireNoneLost(t)
}

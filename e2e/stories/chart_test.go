//go:build slow

package stories

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

// The story replaces the provider of a second sandbox, which it removes at its end.
func TestHelmInstallsUpgradesAndUninstallsTheProvider(t *testing.T) {
	require.FileExists(t, "bin/helm", "run make bin/helm")
	cluster := story.Another(t)
	kubectl := func(t require.TestingT, args ...string) string {
		return story.Run(t, "", cluster.Command("kubectl", args...)...)
	}
	helm := func(args ...string) {
		args = append(args, "--kubeconfig", cluster.KubeconfigFile(), "--namespace=capn-system", "--wait", "--timeout", story.Patience.String())
		story.Run(t, "", append([]string{"bin/helm"}, args...)...)
	}
	tenant := cluster.NewTenant(t, "charted", 3) // while clusterctl still knows the provider's version
	current := sandbox.Provider(".", sandbox.ProviderVersion)
	flavor := tenant.Flavor(t, "")
	removeProvider(t, cluster)
	chart, err := current.WriteChart(t.TempDir())
	require.NoError(t, err)

	helm("install", "capn", chart, "--create-namespace", "--set=extraArgs={--starts-per-node=8}")
	kubectl(t, "label", "namespace", "capn-system", "pod-security.kubernetes.io/enforce=restricted")

	assert.Equal(t, flavor, cluster.Clusterctl(t, "generate", "cluster", tenant.Name, "-n", tenant.Namespace, "-i", "nested:"+sandbox.ProviderVersion))
	tenant.Start(t, 1).Follow(t, cluster)
	containers, writer := tenant.Containers(t), tenant.Write(t)
	newer := sandbox.Provider(sourceWithShortName(t, "newer"), "v0.1.1")
	chart, err = newer.WriteChart(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, cluster.Sandbox.TagImage(t.Context(), current.Tag(), newer.Tag()))

	helm("upgrade", "capn", chart, "--reset-then-reuse-values", "--set=replicas=1")

	assert.Contains(t, kubectl(t, "get", "deployment", "capn-manager", "-n", "capn-system", "-o", "jsonpath={..args}"), "--starts-per-node=8")
	assert.Equal(t, "1 "+newer.Tag(), kubectl(t, "get", "deployment", "capn-manager", "-n", "capn-system", "-o", "jsonpath={.spec.replicas} {.spec.template.spec.containers[0].image}"))
	assert.Equal(t, "newer", kubectl(t, "get", "crd", "nestedclusters.infrastructure.cluster.x-k8s.io", "-o", "jsonpath={.spec.names.shortNames[0]}"))
	tenant.Scale(t, 3) // so the new manager has looked at the tenant
	tenant.Converge(t)
	assert.Subset(t, tenant.Containers(t), containers)
	containers = tenant.Containers(t)
	needed := func() []string {
		const kinds = "crds,namespaces,priorityclasses,validatingadmissionpolicies,validatingadmissionpolicybindings,nestedclusters,nestedmachines,persistentvolumeclaims"
		const columns = "custom-columns=:.metadata.name,:.metadata.uid,:.metadata.deletionTimestamp"
		return strings.Fields(kubectl(t, "get", kinds, "-A", "-o", columns) + kubectl(t, "get", "clusterroles", "capn-syncer", "capn-syncer-custom", "capn-worker", "-o", columns))
	}
	before := needed()

	helm("uninstall", "capn")

	story.Eventually(t, "the manager is gone", func(c *assert.CollectT) {
		require.Empty(c, kubectl(c, "get", "deployments,pods", "-n", "capn-system", "-o", "name"))
	})
	assert.Equal(t, before, needed())
	afterwards := tenant.Write(t)
	afterwards.AwaitAcknowledged(t, 50)
	afterwards.RequireNoneFailed(t)
	writer.RequireNoneFailed(t)

	helm("install", "capn", chart)

	tenant.Converge(t)
	assert.ElementsMatch(t, containers, tenant.Containers(t))
}

// sourceWithShortName returns the manifests of a release that has changed the CRD of NestedCluster.
func sourceWithShortName(t *testing.T, name string) string {
	source := t.TempDir()
	metadata, err := os.ReadFile("metadata.yaml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(source, "metadata.yaml"), metadata, 0o600))
	require.NoError(t, os.CopyFS(filepath.Join(source, "base"), os.DirFS("config")))
	overlay := filepath.Join(source, "config", "default")
	require.NoError(t, os.MkdirAll(overlay, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(`
resources: [../../base/default]
patches:
  - target: {kind: CustomResourceDefinition, name: nestedclusters.infrastructure.cluster.x-k8s.io}
    patch: '[{"op": "add", "path": "/spec/names/shortNames", "value": ["`+name+`"]}]'
`), 0o600))
	return source
}

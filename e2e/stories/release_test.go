//go:build slow

package stories

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

// The second sandbox was installed by clusterctl init, from the files that make release writes.
func TestClusterctlUpgradesAndDeletesTheProvider(t *testing.T) {
	cluster := story.Another(t)
	tenant := cluster.NewTenant(t, "steady", 3).Start(t, 1)
	tenant.Follow(t, cluster)
	first, containers, writer := tenant.Converge(t)[0], tenant.Containers(t), tenant.Write(t)
	assert.Regexp(t, `NestedCluster \S+/steady +True +Ready `, cluster.Clusterctl(t, "describe", "cluster", tenant.Name, "-n", tenant.Namespace))

	const mirror = "mirror.local/all"
	newer, dir := sandbox.Provider(".", "v0.1.1"), t.TempDir()
	archive, err := newer.BuildImage(t.Context(), dir, runtime.GOARCH)
	require.NoError(t, err)
	require.NoError(t, newer.WriteManifests(cluster.Sandbox.Repository()))
	require.NoError(t, cluster.Sandbox.ImportImages(t.Context(), archive))
	images := func(flags ...string) []string {
		program := filepath.Join(dir, "capn-linux-"+runtime.GOARCH)
		return strings.Fields(story.Run(t, "", append([]string{program, "images", "--kubernetes-version", story.Version}, flags...)...))
	}
	mirrored := images("--image-mirror", mirror)
	for i, image := range images() {
		if !strings.Contains(image, "/kube-proxy:") { // only a real worker has that one
			require.NoError(t, cluster.Sandbox.TagImage(t.Context(), image, mirrored[i]))
		}
	}
	story.Run(t, "", cluster.Command("kubectl", "create", "secret", "docker-registry", "-n", "capn-system", "registry", "--docker-username=u", "--docker-password=p")...)
	t.Setenv("CAPN_IMAGE_MIRROR", mirror)
	t.Setenv("CAPN_IMAGE_PULL_SECRETS", "[{name: registry}]")

	cluster.Clusterctl(t, "upgrade", "apply", "--infrastructure", "nested:v0.1.1", "--wait-providers")

	tenant.Scale(t, 3)
	for _, machine := range tenant.Converge(t) {
		for _, pod := range []string{"api", "controllers"} {
			spec := tenant.Pod(t, machine, pod).Spec
			for _, container := range spec.Containers {
				assert.Equal(t, machine != first, strings.HasPrefix(container.Image, mirror), container.Image)
			}
			if machine != first {
				require.Len(t, spec.ImagePullSecrets, 1)
				require.NoError(t, cluster.Get(t.Context(), client.ObjectKey{Namespace: tenant.HostNamespace(), Name: spec.ImagePullSecrets[0].Name}, &corev1.Secret{}))
			}
		}
	}
	assert.Subset(t, tenant.Containers(t), containers)

	cluster.Clusterctl(t, "delete", "--infrastructure", "nested")

	story.Eventually(t, "nothing of the provider is left but its CRDs and the roles that running tenants need", func(c *assert.CollectT) {
		kinds := "deployments,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings"
		left := regexp.MustCompile(`capn.*`).FindAllString(story.Run(c, "", cluster.Command("kubectl", "get", kinds, "-A", "-o", "name")...), -1)
		require.Equal(c, []string{"capn-syncer", "capn-syncer-custom", "capn-worker"}, left)
	})
	writer.RequireNoneFailed(t)
	cluster.Clusterctl(t, "init", "--infrastructure", "nested:v0.1.1", "--wait-providers")
	tenant.Converge(t)
	assert.Subset(t, tenant.Containers(t), containers)
}

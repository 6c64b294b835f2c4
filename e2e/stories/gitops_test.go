package stories

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
)

func TestManifestsAndBackupsNeverDisturbATenant(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "gitops", 1)
	manifests := tenant.Flavor(t, "")
	story.Run(t, manifests, "kubectl", "apply", "--server-side", "-f", "-")
	machines := tenant.Converge(t)
	tenant.Login(t)
	containers, writer := tenant.Containers(t), tenant.Write(t)
	kubectl := func(args ...string) string {
		return story.Run(t, "", append([]string{"kubectl", "-n", tenant.Namespace}, args...)...)
	}

	t.Run("applying again changes nothing, and replace is refused", func(t *testing.T) {
		generations := func() string {
			return story.Run(t, manifests, "kubectl", "get", "-f", "-", "-o", "jsonpath={.items[*].metadata.generation}")
		}
		before := generations()
		for range 3 {
			story.Run(t, manifests, "kubectl", "apply", "--server-side", "-f", "-")
		}
		assert.Equal(t, before, generations())

		out, err := story.Try(strings.Split(manifests, "---")[1], "kubectl", "replace", "-f", "-")
		require.Error(t, err)
		assert.Contains(t, out, "tenantID ties the cluster to its data")
	})

	t.Run("a backup is adopted after the objects are lost", func(t *testing.T) {
		backup := t.TempDir()
		tenant.Clusterctl(t, "move", "-n", tenant.Namespace, "--to-directory", backup)
		tenant.Converge(t)

		story.Edit(t, tenant.Client, tenant.Cluster, func() { tenant.Cluster.Spec.Paused = new(true) })
		story.Eventually(t, "the pause has opened the way for a move", func(c *assert.CollectT) {
			require.NoError(c, tenant.Get(t.Context(), client.ObjectKeyFromObject(tenant.NestedCluster), tenant.NestedCluster))
			require.NotContains(c, tenant.NestedCluster.Annotations, clusterctlv1.BlockMoveAnnotation)
		})
		// A deleting object takes no new finalizer.
		const kinds = "nestedmachines,machines,kubeadmcontrolplanes,nestedclusters,clusters"
		objects := strings.Fields(kubectl("get", kinds, "-o", "name"))
		for _, object := range objects {
			kubectl("delete", object, "--wait=false")
			kubectl("patch", object, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
		}
		kubectl("delete", "namespace", tenant.Namespace)
		require.NoError(t, tenant.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tenant.Namespace}}))

		tenant.Clusterctl(t, "move", "--from-directory", backup)

		tenant.AwaitReadiness(t, "Ready: ")
		assert.Equal(t, machines, tenant.Converge(t))
	})

	t.Run("the message undoes the deletion of the NestedCluster", func(t *testing.T) {
		kubectl("delete", "nestedcluster", tenant.Name, "--wait=false")
		tenant.AwaitReadiness(t, "deleted by accident")

		story.Run(t, "cd "+t.TempDir()+" && "+strings.Split(tenant.Readiness(t), "\n")[1], "sh")

		tenant.AwaitReadiness(t, "Ready: ") // a deletion before the end of the adoption would rightly leave the tenant
		assert.Equal(t, machines, tenant.Converge(t))
	})

	assert.Equal(t, containers, tenant.Containers(t))
	writer.RequireNoneFailed(t)
}

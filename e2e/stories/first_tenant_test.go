package stories

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {colour: {type: string}}}}}
`

// TestFirstTenant is the core story: one tenant from the README's command to its deletion.
func TestFirstTenant(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "demo", 1)
	story.Run(t, "", "sh", "-ec", `clusterctl generate cluster demo -i nested -n "$0" | kubectl apply -f -`, tenant.Namespace)
	machine := tenant.Converge(t)[0]
	tenant.Login(t)
	colour := func(t require.TestingT) string {
		return tenant.Kubectl(t, "get", "widget", "w", "-o", "jsonpath={.colour}")
	}

	t.Run("KCP reads the certificate's expiry", func(t *testing.T) {
		story.Eventually(t, "the date is set", func(c *assert.CollectT) {
			require.WithinDuration(c, time.Now().AddDate(0, 0, 365), tenant.Machine(c, machine).Status.CertificatesExpiryDate.Time, time.Hour)
		})
	})
	t.Run("it stores and reconciles", func(t *testing.T) {
		story.Run(t, widgetCRD, tenant.KubectlCommand("apply", "-f", "-")...)
		story.Eventually(t, "a custom object is stored", func(c *assert.CollectT) {
			story.Run(c, "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, colour: teal}", tenant.KubectlCommand("apply", "-f", "-")...)
		})
		assert.Equal(t, "teal", colour(t))
		tenant.Kubectl(t, "create", "deployment", "web", "--image=example.com/web")
		story.Eventually(t, "the Deployment has a ReplicaSet", func(c *assert.CollectT) {
			require.Contains(c, tenant.Kubectl(c, "get", "replicasets", "-o", "name"), "replicaset.apps/web-")
		})
	})
	t.Run("it looks like a kubeadm cluster", func(t *testing.T) {
		assert.Regexp(t, machine+` +Ready +control-plane +\w+ +`+story.Version, tenant.Kubectl(t, "get", "nodes"))
		pods := tenant.Kubectl(t, "-n", "kube-system", "get", "pods")
		for _, component := range []string{names.Etcd, names.APIServer, names.ControllerManager, names.Scheduler} {
			assert.Regexp(t, component+"-"+machine+` +1/1 +Running +0 `, pods)
		}
		assert.Regexp(t, machine+` +demo +True +Ready +`+tenant.HostNamespace()+` +node-\d`,
			story.Run(t, "", "kubectl", "get", "nestedmachines", "-n", tenant.Namespace))
	})
	t.Run("its pods are restricted", func(t *testing.T) {
		namespace := &corev1.Namespace{}
		require.NoError(t, tenant.Get(t.Context(), client.ObjectKey{Name: tenant.HostNamespace()}, namespace))
		assert.Equal(t, "restricted", namespace.Labels["pod-security.kubernetes.io/enforce"])
		out, err := story.Try("", "kubectl", "run", "plain", "-n", namespace.Name, "--image=example.com/plain", "--dry-run=server")
		require.Error(t, err)
		assert.Contains(t, out, "violates PodSecurity")
		for _, pod := range tenant.Pods(t) {
			for _, container := range pod.Spec.Containers {
				assert.True(t, *container.SecurityContext.ReadOnlyRootFilesystem, container.Name)
			}
		}
	})
	t.Run("the kubelet API works", func(t *testing.T) { useKubeletAPI(t, tenant, machine) })
	t.Run("a deleted Node returns", func(t *testing.T) {
		tenant.Kubectl(t, "delete", "node", machine)
		story.Eventually(t, "it is Ready, with its role", func(c *assert.CollectT) {
			require.Regexp(c, machine+` +Ready +control-plane`, tenant.Kubectl(c, "get", "nodes"))
		})
	})
	t.Run("deleted pods return with the data", func(t *testing.T) {
		tenant.ReplacePods(t, tenant.Pods(t))
		assert.Equal(t, []string{machine}, tenant.Converge(t))
		assert.Equal(t, "teal", colour(t))
	})
	t.Run("an emptied volume starts no empty cluster", func(t *testing.T) {
		data := filepath.Join(tenant.DataDir(t, machine), "member")
		require.NoError(t, os.RemoveAll(data))
		tenant.Kill(t, tenant.Pod(t, machine, names.APIPod), names.Etcd) // unless it has noticed and stopped
		tenant.AwaitReason(t, infrav1.VolumeEmptyReason, names.Host(machine), "will not start empty", "put the data back")
		assert.NoDirExists(t, filepath.Join(data, "wal"))
	})
	t.Run("a lost volume is not replaced", func(t *testing.T) {
		claim := tenant.Claim(machine)
		require.NoError(t, tenant.Delete(t.Context(), claim))
		require.NoError(t, tenant.Delete(t.Context(), tenant.Pod(t, machine, names.APIPod), client.GracePeriodSeconds(1)))
		tenant.AwaitReason(t, infrav1.VolumeLostReason, claim.Name, "is gone", "PersistentVolumeClaim of that name")
		story.Throughout(3*time.Second, func() {
			require.True(t, apierrors.IsNotFound(tenant.Get(t.Context(), client.ObjectKeyFromObject(claim), claim)))
			require.Len(t, tenant.Pods(t), 1)
		})
	})
	t.Run("deletion leaves nothing, with the tenant down", func(t *testing.T) {
		tenant.DeleteCluster(t)
		tenant.RequireNothingLeft(t)
		assert.Empty(t, tenant.NestedMachines(t))
	})
}

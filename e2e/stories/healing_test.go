//go:build slow

package stories

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

func TestAccidentsHealOrAreNamed(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "clumsy", 2).WithWorkers(t, 1, story.OldVersion).Start(t, 1)
	tenant.ConvergeWorkers(t)

	t.Run("deleted keys come back", func(t *testing.T) { deleteKeys(t, tenant) })
	require.True(t, t.Run("an upgrade gets past a silent webhook and a deleted kubeadm-config", func(t *testing.T) { obstructUpgrade(t, tenant) }))
	t.Run("a worker that is deleted in hibernation leaves no Node", func(t *testing.T) { deleteWhileHibernated(t, tenant) })
}

func deleteKeys(t *testing.T, tenant *story.Tenant) {
	key := func(purpose string) client.ObjectKey {
		return client.ObjectKey{Namespace: tenant.Namespace, Name: tenant.Name + "-" + purpose}
	}
	deleted := map[string]*corev1.Secret{"ca": {}, "etcd": {}, "proxy": {}, "sa": {}, "kubeconfig": {}}
	for purpose, secret := range deleted {
		require.NoError(t, tenant.Get(t.Context(), key(purpose), secret))
		require.NoError(t, tenant.Delete(t.Context(), secret))
	}

	story.Eventually(t, "the Secrets are back, and KubeadmControlPlane owns them", func(c *assert.CollectT) {
		for purpose, old := range deleted {
			var secret corev1.Secret
			require.NoError(c, tenant.Get(t.Context(), key(purpose), &secret))
			require.Equal(c, old.OwnerReferences, secret.OwnerReferences)
			require.True(c, purpose == "kubeconfig" || assert.ObjectsAreEqual(old.Data, secret.Data), "%s has other content", secret.Name)
		}
	})
	tenant.Login(t)
	tenant.Kubectl(t, "get", "nodes")
}

const silentWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: silent}
webhooks:
  - name: everything.example.com
    clientConfig: {url: "https://%s"}
    rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"]}]
    sideEffects: None
    admissionReviewVersions: [v1]
`

func obstructUpgrade(t *testing.T, tenant *story.Tenant) {
	server, err := net.Listen("tcp", net.JoinHostPort(tenant.Sandbox.HubIP(), "0"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Close()) }()
	tenant.AllowEgress(t)
	tenant.Kubectl(t, "delete", "configmap", "-n", "kube-system", "kubeadm-config")
	tenant.Apply(t, fmt.Sprintf(silentWebhook, server.Addr()))

	tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })

	remedy := []string{"everything.example.com", "kubectl edit validatingwebhookconfiguration silent"}
	tenant.AwaitCondition(t, tenant.NestedCluster, infrav1.WritesAdmittedCondition, infrav1.ControllersBlockedReason, remedy...)
	tenant.AwaitReason(t, infrav1.ControllersBlockedReason, remedy...)

	tenant.Kubectl(t, "delete", "validatingwebhookconfiguration", "silent")

	tenant.Converge(t)
	tenant.AwaitCondition(t, tenant.NestedCluster, infrav1.WritesAdmittedCondition, infrav1.ReadyReason)
	assert.Contains(t, tenant.Kubectl(t, "get", "configmap", "-n", "kube-system", "kubeadm-config", "-o", "yaml"), "kubernetesVersion: "+story.Version)
}

func deleteWhileHibernated(t *testing.T, tenant *story.Tenant) {
	// Cluster API replaces no worker whose minor version is not the control plane's.
	workers := &tenant.Workers.Deployment
	story.Edit(t, tenant.Client, workers, func() { workers.Spec.Template.Spec.Version = story.Version })
	worker := tenant.ConvergeWorkers(t)[0]
	member := tenant.Converge(t)[0]
	story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = new(true) })
	tenant.AwaitReadiness(t, "Hibernated: The tenant is stopped")

	// With no control plane Machine left, Cluster API does not delete the worker's Node.
	for _, name := range []string{member, worker} {
		require.NoError(t, tenant.Delete(t.Context(), tenant.Machine(t, name)))
	}
	story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = nil })

	tenant.AwaitReadiness(t, "Ready: ")
	assert.NotContains(t, tenant.Converge(t), member)
	assert.NotContains(t, tenant.ConvergeWorkers(t), worker)
	assert.NotContains(t, tenant.Kubectl(t, "get", "nodes"), worker)
}

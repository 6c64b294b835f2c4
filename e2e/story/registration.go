package story

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
)

// Register makes super a NestedSuperCluster of this management cluster, as the manual says, until the story ends.
// It has the name of super's sandbox, and the label pool=stories.
func (m Management) Register(t *testing.T, super Management, maxTenants int32) *infrav1.NestedSuperCluster {
	t.Helper()
	name := super.Sandbox.Name
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: managerKey.Namespace, Name: name}, Data: map[string][]byte{"value": super.remoteKubeconfig(t)}}
	registration := &infrav1.NestedSuperCluster{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": "stories"}},
		Spec:       infrav1.NestedSuperClusterSpec{KubeconfigSecretRef: infrav1.SecretKeyReference{Name: name}, MaxTenants: maxTenants},
	}
	require.NoError(t, m.Create(t.Context(), secret))
	require.NoError(t, m.Create(t.Context(), registration))
	t.Cleanup(func() {
		if _, err := sandbox.Open(m.Sandbox.Name); err != nil {
			return // the story has shut it down
		}
		ctx, noFinalizers := context.Background(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		assert.NoError(t, m.Delete(ctx, registration))
		assert.NoError(t, client.IgnoreNotFound(m.Patch(ctx, registration, noFinalizers))) // it would wait a day for the data of deleted tenants
		assert.NoError(t, m.Delete(ctx, secret))
	})
	m.AwaitCondition(t, registration, infrav1.ReadyCondition, infrav1.ReadyReason)
	return registration
}

// remoteKubeconfig makes an account for other clusters' managers, and returns its kubeconfig.
func (m Management) remoteKubeconfig(t *testing.T) []byte {
	manifests := filepath.Join(sandbox.Provider(".", sandbox.ProviderVersion).Dir(m.Sandbox.Repository()), "super-cluster.yaml")
	Run(t, "", m.Command("kubectl", "apply", "-f", manifests)...)
	var secret corev1.Secret
	Eventually(t, "the account has a token", func(c *assert.CollectT) {
		require.NoError(c, m.Get(t.Context(), client.ObjectKey{Namespace: "capn-remote", Name: "capn-manager-remote"}, &secret))
		require.NotEmpty(c, secret.Data["token"])
	})
	config, err := clientcmd.LoadFromFile(m.Sandbox.Kubeconfig())
	require.NoError(t, err)
	require.NoError(t, clientcmdapi.FlattenConfig(config))
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: string(secret.Data["token"])}
	}
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	return text
}

package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

func (s *site) token(t *testing.T, namespace, account string) string {
	request := &authenticationv1.TokenRequest{}
	require.NoError(t, s.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}, request))
	return request.Status.Token
}

func remoteToken(t *testing.T) string { return other.token(t, "capn-remote", "capn-manager-remote") }

// kubeconfigOf returns a kubeconfig for the site's API server.
func kubeconfigOf(t *testing.T, s *site, user clientcmdapi.AuthInfo) []byte {
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"c": {Server: s.config.Host, CertificateAuthorityData: s.config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"u": &user},
		Contexts:       map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "u"}},
		CurrentContext: "c",
	})
	require.NoError(t, err)
	return text
}

// kubeconfig returns the content of a Secret for the suite's other cluster.
func kubeconfig(t *testing.T, user clientcmdapi.AuthInfo) map[string][]byte {
	return map[string][]byte{"value": kubeconfigOf(t, other, user)}
}

func onRemote(t *testing.T, data map[string][]byte, endpoint infrav1.Endpoint) (*fixture, *corev1.Secret) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: newNamespace(t), Name: "super"}, Data: data}
	create(t, secret)
	return newCluster(t, secret.Namespace, "demo", infrav1.NestedClusterSpec{ClusterSettings: infrav1.ClusterSettings{
		Endpoint: endpoint, SuperCluster: infrav1.SuperCluster{KubeconfigSecretRef: infrav1.SecretKeyReference{Name: secret.Name}},
	}}), secret
}

func remoteTenant(t *testing.T) (*machineFixture, *corev1.Secret) {
	f, secret := onRemote(t, other.managerKubeconfig(t), infrav1.Endpoint{Host: "api.example"})
	return f.provision(t).addMachine(t).run(t), secret
}

func TestRemoteSuperClusterIsWatchedAndItsCredentialsRotate(t *testing.T) {
	t.Parallel()
	m, secret := remoteTenant(t)
	assert.True(t, absent(m.namespace()), "the management cluster has no host namespace")
	assert.Empty(t, m.awaitPod(t, names.APIPod).Spec.ImagePullSecrets, "the operator's credentials stay at home")
	repaired := func() {
		other.remove(t, m.pod(names.APIPod))
		m.run(t)
	}
	repaired()

	edit(t, secret, func() { secret.Data = kubeconfig(t, clientcmdapi.AuthInfo{Token: "revoked"}) })
	other.remove(t, &corev1.Service{ObjectMeta: m.inHost(names.EndpointService)})
	awaitReason(t, m.nested, infrav1.SuperClusterUnreachableReason, "credentials", "Secret super")
	awaitReason(t, m.infra, infrav1.SuperClusterUnreachableReason)
	assert.True(t, conditions.IsUnknown(m.infra, infrav1.ReadyCondition), "a health check must not act on what nobody saw")

	edit(t, secret, func() { secret.Data = other.managerKubeconfig(t) })
	awaitReason(t, m.nested, infrav1.ReadyReason)
	repaired()
}

func TestKubeconfigMovesWithTheClusterAndOutlastsItsCleanup(t *testing.T) {
	t.Parallel()
	m, secret := remoteTenant(t)
	get(t, secret)
	assert.Contains(t, secret.Labels, clusterctlv1.ClusterctlMoveLabel)
	edit(t, m.nested, func() { m.nested.Spec.DeletionPolicy = infrav1.DeletionPolicyRetain })

	remove(t, secret, m.cluster, m.machine, m.infra, m.nested)

	awaitGone(t, m.nested)
	awaitGone(t, secret)
	assert.True(t, other.absent(m.pod(names.APIPod)))
}

func TestBadRemoteSettingsAreNamedAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	good := other.managerKubeconfig(t)
	for message, tc := range map[string]struct {
		data     map[string][]byte
		endpoint infrav1.Endpoint
	}{
		"with the key value":        {data: map[string][]byte{"config": good["value"]}},
		"users[u].tokenFile":        {data: kubeconfig(t, clientcmdapi.AuthInfo{TokenFile: "/token"})},
		"cannot reach a ClusterIP":  {data: good},
		"install Gateway API 1.5 o": {data: good, endpoint: routed()},
	} {
		f, _ := onRemote(t, tc.data, tc.endpoint)

		eventually(t, func(c *assert.CollectT) {
			get(c, f.nested)
			require.Contains(c, conditions.GetMessage(f.nested, infrav1.ReadyCondition), message)
		})
		edit(t, f.nested, func() { f.nested.Spec.DeletionPolicy = infrav1.DeletionPolicyRetain })
		remove(t, f.cluster, f.nested)
		awaitGone(t, f.nested)
	}
}

func TestRemoteAccountIsConfinedToHostNamespaces(t *testing.T) {
	t.Parallel()
	config := rest.AnonymousClientConfig(other.config)
	config.BearerToken = remoteToken(t)
	api, err := client.New(config, client.Options{})
	require.NoError(t, err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "x"}, Type: infrav1.MoveSecretType}

	eventually(t, func(c *assert.CollectT) { // a new policy takes a moment to load
		require.ErrorContains(c, api.Create(t.Context(), secret, client.DryRunAll), "may write only to host namespaces")
	})
}

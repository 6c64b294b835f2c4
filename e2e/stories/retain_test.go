//go:build slow

package stories

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/kubeadm/pki/pkitest"
)

func TestOwnCAAndRetainedDataAreAdopted(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "kept", 2)
	root := pkitest.NewCA(t, "root", nil)
	intermediate := pkitest.NewCA(t, "intermediate", root)
	ca := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "kept-ca", Labels: map[string]string{clusterv1.ClusterNameLabel: "kept"}},
		Data:       map[string][]byte{"tls.crt": intermediate.ChainPEM, "tls.key": intermediate.KeyPEM},
	}
	require.NoError(t, tenant.Client.Create(t.Context(), ca))
	tenant.NestedCluster.Spec.DeletionPolicy = infrav1.DeletionPolicyRetain
	tenant.Start(t, 1)
	retained := tenant.NestedCluster.Spec

	roots := x509.NewCertPool()
	roots.AddCert(root.Cert)
	conn, err := tls.Dial("tcp", strings.TrimPrefix(tenant.Config.Host, "https://"), &tls.Config{RootCAs: roots, ServerName: retained.ControlPlaneEndpoint.Host})
	require.NoError(t, err, "a client that trusts only the root")
	require.NoError(t, conn.Close())
	tenant.Kubectl(t, "create", "configmap", "heirloom", "--from-literal=since=ever")
	token := tenant.Token(t)

	tenant.DeleteCluster(t)
	assert.Empty(t, tenant.Pods(t))
	var claims corev1.PersistentVolumeClaimList
	require.NoError(t, tenant.List(t.Context(), &claims, client.InNamespace(retained.HostNamespace)))
	require.Len(t, claims.Items, 1)
	story.Run(t, "", "kubectl", "delete", "secrets,nestedmachinetemplates,machinehealthchecks", "--all", "-n", tenant.Namespace)

	tenant.Generate(t)
	tenant.NestedCluster.Spec.TenantID, tenant.NestedCluster.Spec.HostNamespace = retained.TenantID, retained.HostNamespace
	tenant.Create(t)
	tenant.RequireOnly(t, tenant.Converge(t))

	assert.Equal(t, "ever", tenant.Kubectl(t, "get", "configmap", "heirloom", "-o", "jsonpath={.data.since}"), "with the old kubeconfig")
	review := "---\n" + `{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: "` + token + `"}}`
	assert.Equal(t, "true", story.Run(t, review, tenant.KubectlCommand("create", "-f", "-", "-o", "jsonpath={.status.authenticated}")...))
}

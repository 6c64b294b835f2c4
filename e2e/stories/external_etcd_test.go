//go:build slow

package stories

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/kubeadm/pki/pkitest"
	"github.com/capn-provider/capn/internal/names"
)

// startEtcd runs a real one on the hub, and returns its URL and the files of its CA and of a client.
func startEtcd(t *testing.T, m story.Management) (string, pki.Files) {
	files, _, err := pki.Plan{Leaves: []pki.Request{
		{Name: "server", CA: pki.EtcdCA, CommonName: "etcd", SANs: []string{m.Sandbox.HubIP()}, Server: true, Client: true},
		{Name: "client", CA: pki.EtcdCA, CommonName: "tenant", Client: true},
	}}.Complete(pkitest.NewCA(t, pki.EtcdCA, nil).Files(pki.EtcdCA), time.Now())
	require.NoError(t, err)
	dir, url := t.TempDir(), "https://"+net.JoinHostPort(m.Sandbox.HubIP(), "2379")
	file := func(name string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, pki.SecretKey(name)), files[pki.SecretKey(name)], 0o600))
		return filepath.Join(dir, pki.SecretKey(name))
	}
	story.Serve(t, "etcd", "--data-dir="+filepath.Join(dir, "data"), "--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--client-cert-auth", "--trusted-ca-file="+file("etcd/ca.crt"), "--cert-file="+file("server.crt"), "--key-file="+file("server.key"))
	return url, files
}

func TestTwoTenantsOnOneExternalEtcd(t *testing.T) {
	t.Parallel()
	tenants := []*story.Tenant{story.NewTenant(t, "shared", 6), story.NewTenant(t, "shared", 0)}
	url, files := startEtcd(t, tenants[0].Management)
	for _, tenant := range tenants {
		for name, data := range map[string]map[string][]byte{
			"shared-etcd":                  {corev1.TLSCertKey: files[pki.SecretKey("etcd/ca.crt")]},
			"shared-apiserver-etcd-client": {corev1.TLSCertKey: files[pki.SecretKey("client.crt")], corev1.TLSPrivateKeyKey: files[pki.SecretKey("client.key")]},
		} {
			meta := metav1.ObjectMeta{Namespace: tenant.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: tenant.Name}}
			require.NoError(t, tenant.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: meta, Data: data}))
		}
		tenant.ControlPlane.Spec.Version = story.OldVersion
		tenant.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.External = bootstrapv1.ExternalEtcd{
			Endpoints: []string{url}, CAFile: "/etc/kubernetes/pki/etcd/ca.crt",
			CertFile: "/etc/kubernetes/pki/apiserver-etcd-client.crt", KeyFile: "/etc/kubernetes/pki/apiserver-etcd-client.key",
		}
		tenant.AllowEgress(t)
		tenant.Create(t)
	}
	var writers []*story.Writer
	for _, tenant := range tenants {
		tenant.Converge(t)
		tenant.Login(t)
		tenant.Kubectl(t, "create", "configmap", "same-name", "--from-literal=owner="+tenant.Namespace)
		writers = append(writers, tenant.Write(t))
		tenant.Scale(t, 2)
	}
	for _, tenant := range tenants {
		tenant.Converge(t)
		tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })
	}
	for i, tenant := range tenants {
		machines := tenant.Converge(t)
		writers[i].RequireNoneFailed(t)
		assert.Equal(t, tenant.Namespace, tenant.Kubectl(t, "get", "configmap", "same-name", "-o", "jsonpath={.data.owner}"))
		assert.ElementsMatch(t, machines, strings.Fields(tenant.Kubectl(t, "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}")))
		assert.Nil(t, host.Container(tenant.Pod(t, machines[0], names.APIPod), names.Etcd))
		var claims corev1.PersistentVolumeClaimList
		require.NoError(t, tenant.List(t.Context(), &claims, client.InNamespace(tenant.HostNamespace())))
		assert.Empty(t, claims.Items)

		t.Log("an administrator has the logs and the other containers, but no way to the key")
		apiServer, scheduler := names.ShadowPod(names.APIServer, machines[0]), names.ShadowPod(names.Scheduler, machines[0])
		assert.NotEmpty(t, tenant.Kubectl(t, "-n", "kube-system", "logs", "--tail=1", apiServer))
		assert.Contains(t, tenant.Kubectl(t, "-n", "kube-system", "exec", scheduler, "--", names.Scheduler, "--version"), "Kubernetes")
		out, err := story.Try("", tenant.KubectlCommand("-n", "kube-system", "exec", apiServer, "--", names.APIServer, "--version")...)
		require.Error(t, err)
		assert.Regexp(t, "holds the key to an etcd|Forbidden", out)
	}
}

//go:build slow

package stories

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/kubeadm/pki/pkitest"
	"github.com/capn-provider/capn/internal/names"
)

// userOf has a certificate from ca, presents it with its chain, and trusts only the root.
func userOf(t *testing.T, ca, root *pkitest.CA, commonName, serverName string) *tls.Config {
	files := ca.Files(pki.ClusterCA)
	config, err := files.ClientTLS(pki.Request{Name: "user", CA: pki.ClusterCA, CommonName: commonName, Organization: []string{"system:masters"}, Client: true}, serverName, time.Now())
	require.NoError(t, err)
	own := config.Certificates[0]
	own.Certificate = append(own.Certificate, ca.Cert.Raw)
	// Left to itself, a client withholds a certificate whose CA the server does not ask for.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	config.RootCAs = x509.NewCertPool()
	config.RootCAs.AddCert(root.Cert)
	return config
}

// awaitGRPCGreeting returns nil once the server has sent its first byte, which it does only to a client that it accepts.
func awaitGRPCGreeting(address string, config *tls.Config) error {
	config.NextProtos = []string{"h2"}
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: time.Minute}, "tcp", address, config)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // the answer is in
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

func TestTenantsUnderOneRootRejectEachOthersUsers(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "chained", 2)
	root, cas := pkitest.NewCA(t, "root", nil), map[string]*pkitest.CA{}
	for _, purpose := range []string{"ca", "proxy", "etcd"} {
		cas[purpose] = pkitest.NewCA(t, purpose, root)
		require.NoError(t, tenant.Client.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: tenant.Name + "-" + purpose, Labels: map[string]string{clusterv1.ClusterNameLabel: tenant.Name}},
			Data:       map[string][]byte{corev1.TLSCertKey: cas[purpose].ChainPEM, corev1.TLSPrivateKeyKey: cas[purpose].KeyPEM},
		}))
	}
	tenant.Start(t, 1)

	t.Log("etcd's members still trust each other")
	tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) {
		spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.CertSANs = []string{"chained.example.com"}
	})
	machine := tenant.Converge(t)[0]
	assert.NotEmpty(t, tenant.Kubectl(t, "-n", "kube-system", "logs", "--tail=1", names.ShadowPod(names.Etcd, machine)))
	assert.Contains(t, tenant.Kubectl(t, "get", "configmap", "kube-root-ca.crt", "-o", `jsonpath={.data.ca\.crt}`), string(root.ChainPEM[:len(root.ChainPEM)-1]))

	require.NoError(t, tenant.Client.Create(t.Context(), &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant.HostNamespace(), Name: "story"},
		Spec:       networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{From: tenant.Outside()}}},
	}))
	story.Eventually(t, "the story can call every port", func(c *assert.CollectT) {
		conn, err := net.Dial("tcp", net.JoinHostPort(tenant.Pod(c, machine, names.APIPod).Status.PodIP, fmt.Sprint(names.EtcdClientPort)))
		require.NoError(c, err)
		require.NoError(c, conn.Close())
	})

	const refused = "unknown certificate authority|bad certificate|connection reset|broken pipe"
	sibling := pkitest.NewCA(t, "sibling", root)
	for server, tc := range map[string]struct {
		pod, path, purpose, user string
		port                     int
	}{
		"API server":         {names.APIPod, "/api", "ca", "admin", 6443},
		"front proxy":        {names.APIPod, "/api", "proxy", "front-proxy-client", 6443},
		"etcd's peer port":   {names.APIPod, "/version", "etcd", "admin", names.EtcdPeerPort},
		"controller manager": {names.ControllersPod, "/metrics", "ca", "admin", 10257},
		"scheduler":          {names.ControllersPod, "/metrics", "ca", "admin", 10259},
		"agent":              {names.ControllersPod, "/containerLogs/kube-system/" + names.ShadowPod(names.Etcd, machine) + "/etcd?tailLines=1", "ca", "admin", names.AgentPort},
	} {
		t.Run(server, func(t *testing.T) {
			address := net.JoinHostPort(tenant.Pod(t, machine, tc.pod).Status.PodIP, fmt.Sprint(tc.port))
			answer := func(ca *pkitest.CA) string {
				request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+address+tc.path, nil)
				require.NoError(t, err)
				request.Header = http.Header{"X-Remote-User": {"admin"}, "X-Remote-Group": {"system:masters"}}
				transport := &http.Transport{TLSClientConfig: userOf(t, ca, root, tc.user, machine), DisableKeepAlives: true}
				response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Do(request)
				if err != nil {
					return err.Error()
				}
				_, _ = io.Copy(io.Discard, response.Body)
				require.NoError(t, response.Body.Close())
				return response.Status
			}

			assert.Equal(t, "200 OK", answer(cas[tc.purpose]))
			assert.Regexp(t, "^401 |"+refused, answer(sibling))
		})
	}
	t.Run("etcd", func(t *testing.T) {
		address := net.JoinHostPort(tenant.Pod(t, machine, names.APIPod).Status.PodIP, fmt.Sprint(names.EtcdClientPort))

		require.NoError(t, awaitGRPCGreeting(address, userOf(t, cas["etcd"], root, "admin", machine)))
		assert.Regexp(t, refused, awaitGRPCGreeting(address, userOf(t, sibling, root, "admin", machine)))
	})
}

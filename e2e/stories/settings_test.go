package stories

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

const tunedSpec = `
clusterConfiguration:
  encryptionAlgorithm: ECDSA-P256
  apiServer:
    certSANs: [API.example.com, 192.0.2.10, "2001:db8::10"]
    extraArgs:
      - {name: audit-policy-file, value: /etc/audit/policy.yaml}
      - {name: audit-log-path, value: "-"}
      - {name: encryption-provider-config, value: /etc/encryption/config.yaml}
      - {name: service-account-issuer, value: "https://z.example.com"}
    extraVolumes:
      - {name: audit, hostPath: /etc/kubernetes/audit, mountPath: /etc/audit, readOnly: true}
      - {name: encryption, hostPath: /etc/kubernetes/encryption.yaml, mountPath: /etc/encryption/config.yaml, readOnly: true}
  etcd:
    local: {dataDir: /var/lib/etcddisk/etcd}
initConfiguration:
  localAPIEndpoint: {bindPort: 7443}
  patches: {directory: /etc/kubernetes/patches}
  nodeRegistration: {name: "{{ ds.meta_data.local_hostname }}"}
preKubeadmCommands: [swapoff -a]
files:
  - path: /etc/kubernetes/audit/policy.yaml
    permissions: "0600"
    content: |
      apiVersion: audit.k8s.io/v1
      kind: Policy
      rules: [{level: Metadata, verbs: [create], resources: [{group: "", resources: [secrets]}]}]
  - path: /etc/kubernetes/encryption.yaml
    contentFrom: {secret: {name: encryption, key: config}}
  - path: /etc/kubernetes/patches/kube-apiserver+json.yaml
    content: |
      - {op: add, path: /spec/containers/0/command/-, value: --service-node-port-range=21000-21001}
      - {op: add, path: /spec/containers/0/command/-, value: "--service-account-issuer=https://b.example.com/$(CAPN_POD_IP)"}
`

const encryptionConfig = `
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources: [{resources: [secrets], providers: [{secretbox: {keys: [{name: one, secret: %s}]}}]}]
`

func TestKubeadmSettingsTakeEffect(t *testing.T) {
	t.Parallel()
	// The longest name that Cluster API allows, with a leading digit and dots.
	tenant := story.NewTenant(t, "1st.tuned."+strings.Repeat("x", 50), 1)
	require.NoError(t, yaml.UnmarshalStrict([]byte(tunedSpec), &tenant.ControlPlane.Spec.KubeadmConfigSpec))
	tenant.Cluster.Spec.ClusterNetwork = clusterv1.ClusterNetwork{
		ServiceDomain: "tenant.example", Services: clusterv1.NetworkRanges{CIDRBlocks: []string{"fd00:10:96::/112", "10.128.0.0/16"}},
	}
	require.NoError(t, tenant.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "encryption"},
		StringData: map[string]string{"config": fmt.Sprintf(encryptionConfig, base64.StdEncoding.EncodeToString([]byte(rand.String(32))))},
	}))
	machine := tenant.Start(t, 1).Converge(t)[0]
	tenant.Kubectl(t, "create", "secret", "generic", "audited", "--from-literal=k=plain-text")

	t.Run("audit policy", func(t *testing.T) {
		story.Eventually(t, "the write is in the log", func(c *assert.CollectT) {
			require.Regexp(c, `"kind":"Event".*"resource":"secrets".*"name":"audited"`, tenant.Kubectl(c, "-n", "kube-system", "logs", "kube-apiserver-"+machine))
		})
	})
	t.Run("encryption at rest", func(t *testing.T) {
		stored := tenant.Etcdctl(t, machine, "get", "/registry/secrets/default/audited")
		assert.Contains(t, stored, "k8s:enc:secretbox:v1:one:")
		assert.NotContains(t, stored, "plain-text")
	})
	t.Run("the first issuer signs, and the second stays text", func(t *testing.T) {
		claims, err := base64.RawURLEncoding.DecodeString(strings.Split(tenant.Token(t), ".")[1])
		require.NoError(t, err)
		assert.Contains(t, string(claims), `"iss":"https://z.example.com"`)
		assert.Contains(t, string(claims), `"https://b.example.com/$(CAPN_POD_IP)"`, "every issuer is an audience")
	})
	t.Run("SANs, key type and port", func(t *testing.T) {
		conn, err := tls.Dial("tcp", net.JoinHostPort(tenant.Pod(t, machine, names.APIPod).Status.PodIP, "7443"), &tls.Config{InsecureSkipVerify: true})
		require.NoError(t, err)
		served := conn.ConnectionState().PeerCertificates[0]
		require.NoError(t, conn.Close())
		assert.Equal(t, x509.ECDSA, served.PublicKeyAlgorithm)
		for _, name := range []string{"api.example.com", "192.0.2.10", "2001:db8::10", "fd00:10:96::1", "kubernetes.default.svc.tenant.example"} {
			require.NoError(t, served.VerifyHostname(name))
		}
		story.Eventually(t, "KCP reads the expiry on that port", func(c *assert.CollectT) {
			require.NotZero(c, tenant.Machine(c, machine).Status.CertificatesExpiryDate)
		})
	})
	t.Run("patch and networks", func(t *testing.T) {
		assert.Regexp(t, `^2100[01] fd00:10:96::`, tenant.Kubectl(t, "create", "service", "nodeport", "s", "--tcp=80", "-o", "jsonpath={..nodePort} {.spec.clusterIP}"))
	})
	t.Run("what means nothing for a pod is listed", func(t *testing.T) {
		assert.Contains(t, conditions.GetMessage(&tenant.NestedMachines(t)[0], infrav1.SettingsHonouredCondition), "preKubeadmCommands")
	})
	t.Run("the data is on the volume", func(t *testing.T) {
		tenant.ReplacePods(t, tenant.Pods(t))
		tenant.Converge(t)
		secret, err := tenant.API.CoreV1().Secrets("default").Get(t.Context(), "audited", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, "plain-text", string(secret.Data["k"]))
	})
}

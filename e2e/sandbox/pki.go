package sandbox

import (
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/cluster-api/util/certs"
)

// authority is the sandbox's one CA. Its key is never stored: `up` issues every certificate there will be.
type authority struct {
	cert *x509.Certificate
	key  *rsa.PrivateKey
}

func newAuthority() (*authority, error) {
	key, err := certs.NewPrivateKey()
	if err != nil {
		return nil, fmt.Errorf("generating the CA's key: %w", err)
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "capn-sandbox"}, key)
	if err != nil {
		return nil, fmt.Errorf("creating the CA: %w", err)
	}
	return &authority{cert: cert, key: key}, nil
}

// issue returns a certificate for use as both server and client.
func (a *authority) issue(config certs.Config) (certs.KeyPair, error) {
	key, err := certs.NewPrivateKey()
	if err != nil {
		return certs.KeyPair{}, fmt.Errorf("generating a key for %s: %w", config.CommonName, err)
	}
	config.Usages = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	cert, err := config.NewSignedCert(key, a.cert, a.key)
	if err != nil {
		return certs.KeyPair{}, fmt.Errorf("issuing a certificate for %s: %w", config.CommonName, err)
	}
	return certs.KeyPair{Cert: certs.EncodeCertPEM(cert), Key: certs.EncodePrivateKeyPEM(key)}, nil
}

// writeCredentials writes <name>.crt, <name>.key and <name>.kubeconfig for the administrator, the API server and
// each kubelet.
func (s *Sandbox) writeCredentials(ca *authority) error {
	identities := map[string]certs.Config{
		"admin": {CommonName: "admin", Organization: []string{"system:masters"}},
		"apiserver": {CommonName: "kube-apiserver", Organization: []string{"system:masters"}, AltNames: certs.AltNames{
			DNSNames: []string{"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"},
			IPs:      []net.IP{net.ParseIP(s.addresses().HubIP), net.ParseIP(apiServiceIP)},
		}},
	}
	for _, n := range s.nodes() {
		identities[n.Name+"/kubelet"] = certs.Config{
			CommonName:   "system:node:" + n.Name,
			Organization: []string{"system:nodes"},
			AltNames:     certs.AltNames{IPs: []net.IP{net.ParseIP(n.IP)}},
		}
	}
	for name, identity := range identities {
		pair, err := ca.issue(identity)
		if err != nil {
			return err
		}
		err = errors.Join(
			writeFile(s.path(name+".crt"), pair.Cert),
			writeFile(s.path(name+".key"), pair.Key),
			clientcmd.WriteToFile(s.kubeconfigFor(ca, pair), s.path(name+".kubeconfig")))
		if err != nil {
			return fmt.Errorf("writing the credentials of %s: %w", name, err)
		}
	}
	return writeFile(s.path("ca.crt"), certs.EncodeCertPEM(ca.cert))
}

func (s *Sandbox) kubeconfigFor(ca *authority, user certs.KeyPair) clientcmdapi.Config {
	name := "sandbox-" + s.Name
	return clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server:                   "https://" + s.addresses().HubIP + ":6443",
			CertificateAuthorityData: certs.EncodeCertPEM(ca.cert),
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: user.Cert, ClientKeyData: user.Key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}

package pki

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"time"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
)

const defaultCADays = 3650

// GenerateMissing makes the CAs and the service account key that a Cluster lacks. They are like those that Cluster API
// makes, and their keys are spare ones, so a new tenant does not wait for them.
func GenerateMissing(pairs secret.Certificates, now time.Time) error {
	for _, pair := range pairs {
		if pair.KeyPair != nil {
			continue
		}
		key, err := newKey(cmp.Or(pair.KeyEncryptionAlgorithm, bootstrapv1.EncryptionAlgorithmRSA2048))
		if err != nil {
			return fmt.Errorf("generating %s: %w", pair.KeyFile, err)
		}
		private, privateErr := certs.EncodePrivateKeyPEMFromSigner(key)
		public, publicErr := publicHalf(pair, key, now)
		if err := errors.Join(privateErr, publicErr); err != nil {
			return fmt.Errorf("encoding %s: %w", pair.CertFile, err)
		}
		pair.KeyPair = &certs.KeyPair{Cert: public, Key: private}
	}
	return nil
}

// publicHalf returns a CA's certificate, or the service account's public key.
func publicHalf(pair *secret.Certificate, key crypto.Signer, now time.Time) ([]byte, error) {
	if pair.Purpose == secret.ServiceAccount {
		return certs.EncodePublicKeyPEMFromSigner(key.Public())
	}
	ca := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "kubernetes"},
		NotBefore: now.Add(-backdate), NotAfter: now.UTC().AddDate(0, 0, int(cmp.Or(pair.ValidityPeriodDays, defaultCADays))),
		KeyUsage: x509.KeyUsageKeyEncipherment | x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:     true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	return certs.EncodeCertPEM(&x509.Certificate{Raw: der}), err
}

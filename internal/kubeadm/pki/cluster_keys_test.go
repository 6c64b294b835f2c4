package pki_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/capn-provider/capn/internal/kubeadm/pki"
)

func TestClusterKeysAreLikeThoseOfClusterAPI(t *testing.T) {
	for _, config := range []*bootstrapv1.ClusterConfiguration{{}, {EncryptionAlgorithm: bootstrapv1.EncryptionAlgorithmECDSAP384, CACertificateValidityPeriodDays: 30}} {
		ours, theirs := secret.NewCertificatesForInitialControlPlane(config), secret.NewCertificatesForInitialControlPlane(config)
		require.NoError(t, theirs.Generate())
		ours.GetByPurpose(secret.EtcdCA).KeyPair = theirs.GetByPurpose(secret.EtcdCA).KeyPair

		require.NoError(t, pki.GenerateMissing(ours, time.Now()))

		assert.Same(t, theirs.GetByPurpose(secret.EtcdCA).KeyPair, ours.GetByPurpose(secret.EtcdCA).KeyPair)
		wantKey, wantErr := keyutil.ParsePublicKeysPEM(theirs.GetByPurpose(secret.ServiceAccount).KeyPair.Cert)
		gotKey, gotErr := keyutil.ParsePublicKeysPEM(ours.GetByPurpose(secret.ServiceAccount).KeyPair.Cert)
		require.NoError(t, errors.Join(wantErr, gotErr))
		assert.IsType(t, wantKey[0], gotKey[0])
		want, wantErr := certs.DecodeCertPEM(theirs.GetByPurpose(secret.ClusterCA).KeyPair.Cert)
		got, gotErr := certs.DecodeCertPEM(ours.GetByPurpose(secret.ClusterCA).KeyPair.Cert)
		require.NoError(t, errors.Join(wantErr, gotErr))
		assert.Equal(t, want.RawSubject, got.RawSubject)
		assert.Equal(t, want.KeyUsage, got.KeyUsage)
		assert.Equal(t, want.SignatureAlgorithm, got.SignatureAlgorithm)
		assert.Equal(t, want.MaxPathLenZero, got.MaxPathLenZero)
		assert.WithinDuration(t, want.NotAfter, got.NotAfter, time.Hour)
	}
}

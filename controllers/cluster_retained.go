package controllers

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/health"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/pki"
)

// keyFiles are the files of kubeadm's certificate directory that each of Cluster API's Secrets holds.
var keyFiles = []struct {
	purpose         secret.Purpose
	public, private string
}{
	{secret.ClusterCA, "ca.crt", "ca.key"},
	{secret.EtcdCA, "etcd/ca.crt", "etcd/ca.key"},
	{secret.FrontProxyCA, "front-proxy-ca.crt", "front-proxy-ca.key"},
	{secret.ServiceAccount, "sa.pub", "sa.key"},
}

// setAside marks the tenant's data as retained, and its machines as having no NestedMachine.
func (s *clusterScope) setAside(ctx context.Context) error {
	machines, err := s.host().Machines(ctx, s.super.Live)
	errs := []error{err, s.host().Mark(ctx, s.namespace, map[string]string{infrav1.RetainedAnnotation: "true"})}
	for _, m := range machines {
		errs = append(errs, release(ctx, m))
	}
	return errors.Join(errs...)
}

// restoreKeys puts a retained tenant's keys where KubeadmControlPlane looks before it makes new ones.
func (s *clusterScope) restoreKeys(ctx context.Context) error {
	machines, err := s.host().Machines(ctx, s.super.Live)
	if err != nil {
		return err
	}
	for _, m := range machines {
		if !m.Joined {
			continue
		}
		files, err := m.Files(ctx)
		if errors.Is(err, host.ErrSecretLost) {
			continue
		} else if err != nil {
			return err
		}
		for _, key := range keyFiles {
			if private := files[pki.SecretKey(key.private)]; private != nil {
				if err := s.restoreKey(ctx, key.purpose, files[pki.SecretKey(key.public)], private); err != nil {
					return err
				}
			}
		}
		break
	}
	return nil
}

func (s *clusterScope) restoreKey(ctx context.Context, purpose secret.Purpose, public, private []byte) error {
	retained := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.cluster.Namespace,
			Name:      secret.Name(s.cluster.Name, purpose),
			Labels:    map[string]string{clusterv1.ClusterNameLabel: s.cluster.Name},
		},
		// KubeadmControlPlane takes ownership of Secrets of this type.
		Type: clusterv1.ClusterSecretType,
		Data: map[string][]byte{secret.TLSCrtDataName: public, secret.TLSKeyDataName: private},
	}
	var existing corev1.Secret
	err := s.Live.Get(ctx, client.ObjectKeyFromObject(retained), &existing)
	if apierrors.IsNotFound(err) {
		err = s.Client.Create(ctx, retained)
	} else if err == nil && !bytes.Equal(bytes.TrimSpace(existing.Data[secret.TLSKeyDataName]), bytes.TrimSpace(private)) {
		return health.Fault(infrav1.KeysConflictReason, "Secret %s holds another key than the retained tenant's. "+
			"Delete it, and the tenant's own will be restored.", retained.Name).After(slowly)
	}
	if err != nil {
		return fmt.Errorf("restoring Secret %s: %w", retained.Name, err)
	}
	return nil
}

package nestedcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/tenantkeys"
	"github.com/capn-provider/capn/internal/host"
)

// storeKeys gives the Cluster the Secrets that KubeadmControlPlane would make: the keys of an early start's replica, and a
// kubeconfig. It overwrites none. Until now those keys were only in the host namespace, so a user's own may come later in
// the manifest than the Cluster. The replica then starts again with those.
func storeKeys(ctx context.Context, s *scope.Tenant) error {
	r, err := firstReplica(ctx, s)
	if r == nil {
		return err
	}
	if done, err := hasKeysStored(ctx, s, r); done || err != nil {
		return err
	}
	controlPlane, _, err := scope.FindControlPlane(ctx, s)
	if controlPlane == nil {
		return client.IgnoreNotFound(err)
	}
	files, err := r.Files(ctx)
	if errors.Is(err, host.ErrSecretLost) {
		return nil // the machine's controller makes it again
	} else if err != nil {
		return err
	}
	cluster, owner, keys := client.ObjectKeyFromObject(s.Cluster), controlPlaneAsOwner(controlPlane), tenantkeys.InFiles(files)
	for _, pair := range tenantkeys.Pairs {
		generated := secret.Certificate{Purpose: pair.Purpose, Generated: true, KeyPair: &certs.KeyPair{Cert: []byte(keys[pair.Public]), Key: []byte(keys[pair.Private])}}
		if err := createEarly(ctx, s, generated.AsSecret(cluster, owner)); err != nil {
			return err
		}
	}
	if found, err := s.FindSecret(ctx, secret.Name(cluster.Name, secret.Kubeconfig)); found != nil || err != nil {
		return err
	}
	algorithm := cmp.Or(controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.EncryptionAlgorithm, bootstrapv1.EncryptionAlgorithmRSA2048)
	err = kubeconfig.CreateSecretWithOwner(ctx, s.Client, cluster, s.NestedCluster.Spec.ControlPlaneEndpoint.String(), owner, kubeconfig.KeyEncryptionAlgorithm(algorithm))
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating Secret %s: %w", secret.Name(cluster.Name, secret.Kubeconfig), err)
	}
	return nil
}

// generateMissingKeys gives the Cluster all its keys before Cluster API sees the Machine of an abandoned early start. The
// bootstrap provider would not wait for KubeadmControlPlane to make them, and writes the first Machine's data only once.
func generateMissingKeys(ctx context.Context, s *scope.Tenant) error {
	if _, complete, err := findFirstMachine(ctx, s); err != nil || !complete || s.EtcdBootstrapped() {
		return err
	}
	controlPlane, _, err := scope.FindControlPlane(ctx, s)
	if controlPlane == nil {
		return client.IgnoreNotFound(err)
	}
	cluster := client.ObjectKeyFromObject(s.Cluster)
	keys := secret.NewCertificatesForInitialControlPlane(&controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration)
	if err := keys.Lookup(ctx, s.Client, cluster); err != nil {
		return fmt.Errorf("reading the Cluster's keys: %w", err)
	}
	if err := keys.Generate(); err != nil {
		return fmt.Errorf("generating the Cluster's keys: %w", err)
	}
	for _, key := range keys {
		if key.Generated {
			if err := createEarly(ctx, s, key.AsSecret(cluster, controlPlaneAsOwner(controlPlane))); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasKeysStored reports whether storeKeys has nothing to do. A replica is confirmed only once all its keys have Secrets.
func hasKeysStored(ctx context.Context, s *scope.Tenant, r *host.Replica) (bool, error) {
	if r.Provisional != "" {
		return false, nil
	}
	found, err := s.FindSecret(ctx, secret.Name(s.Cluster.Name, secret.Kubeconfig))
	return found != nil, err
}

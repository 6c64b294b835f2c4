package host

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// ErrSecretLost means that the replica's Secret is missing and Rendered.Files is not there to make it again.
var ErrSecretLost = errors.New("the machine's Secret does not exist")

// Files returns the content of the replica's Secret.
func (r *Replica) Files(ctx context.Context) (pki.Files, error) {
	secret, err := objects.Find(ctx, &corev1.Secret{}, r.key(r.Name()), r.APIReader)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, ErrSecretLost
	}
	return secret.Data, nil
}

// EnsureSecret writes the replica's Secret, and issues the leaf certificates that are missing or due. The components read
// renewed ones without a restart. The API server's certificate also covers apiAddresses.
func (r *Replica) EnsureSecret(ctx context.Context, service *corev1.Service, apiAddresses []string, now time.Time) error {
	secret, err := objects.Find(ctx, &corev1.Secret{}, r.key(r.Name()), r.APIReader)
	if err != nil {
		return err
	}
	files := r.Rendered.Files
	if secret != nil {
		files = secret.Data
	} else if files == nil {
		return ErrSecretLost
	}
	files, due, err := r.Rendered.Certificates.WithSANs(agentconfig.ServerCert, service.Spec.ClusterIPs...).WithSANs("apiserver", apiAddresses...).Complete(files, now)
	if err != nil {
		return err
	}
	if secret == nil {
		err = r.create(ctx, &corev1.Secret{ObjectMeta: r.owned(r.Name()), Data: files})
	} else if !maps.EqualFunc(secret.Data, files, bytes.Equal) { // patch would compare each byte by reflection
		err = r.patch(ctx, secret, func() { secret.Data = files })
	}
	if err != nil {
		return err
	}
	return r.SetCertificateTimes(ctx, due, r.Rendered.Certificates.Expiry(files))
}

// EnsurePullSecret keeps the replica's copy of its i-th image pull secret.
func (r *Replica) EnsurePullSecret(ctx context.Context, i int, source *corev1.Secret) error {
	return r.copySecret(ctx, r.owned(names.PullSecret(r.Name(), i)), source)
}

// EnsureOperatorPullSecret keeps the namespace's copy of the manager's i-th image pull secret.
func (t Tenant) EnsureOperatorPullSecret(ctx context.Context, i int, source *corev1.Secret) error {
	return t.copySecret(ctx, t.meta(names.OperatorPullSecret(i)), source)
}

// EnsureHelperPullSecret keeps the credentials with which workloads pull the provider's image.
func (w Workloads) EnsureHelperPullSecret(ctx context.Context, dockerConfig []byte) error {
	return w.copySecret(ctx, w.meta(translate.HelperPullSecret),
		&corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: dockerConfig}})
}

// DeleteHelperPullSecret deletes those credentials, if they exist.
func (w Workloads) DeleteHelperPullSecret(ctx context.Context) error {
	return w.deleteSecret(ctx, translate.HelperPullSecret)
}

func (t Tenant) deleteSecret(ctx context.Context, name string) error {
	secret, err := objects.Find(ctx, &corev1.Secret{}, t.key(name), t.APIReader)
	if secret == nil {
		return err
	}
	return t.delete(ctx, secret)
}

func (t Tenant) copySecret(ctx context.Context, meta metav1.ObjectMeta, source *corev1.Secret) error {
	secret := &corev1.Secret{ObjectMeta: meta, Type: source.Type}
	return t.ensure(ctx, secret, func() { secret.Data = source.Data })
}

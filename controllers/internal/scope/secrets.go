package scope

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/pullsecret"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// FindSecret returns a Secret in the NestedCluster's namespace, or nil.
func (s *Tenant) FindSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	return objects.Find(ctx, &corev1.Secret{}, client.ObjectKey{Namespace: s.NestedCluster.Namespace, Name: name}, s.APIReader)
}

// EditSecret changes a Secret in the NestedCluster's namespace, if it exists.
func (s *Tenant) EditSecret(ctx context.Context, name string, change func(*corev1.Secret)) error {
	secret, err := s.FindSecret(ctx, name)
	if secret == nil {
		return err
	}
	return s.PatchSecret(ctx, secret, change)
}

// PatchSecret is EditSecret for a Secret that has been read.
func (s *Tenant) PatchSecret(ctx context.Context, secret *corev1.Secret, change func(*corev1.Secret)) error {
	if err := objects.Patch(ctx, s.Client, secret, func() { change(secret) }); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating Secret %s: %w", secret.Name, err)
	}
	return nil
}

// LabelForMove makes clusterctl move a Secret that no Cluster owns.
func LabelForMove(secret *corev1.Secret) {
	metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterctlv1.ClusterctlMoveLabel, secret.Labels[clusterctlv1.ClusterctlMoveLabel])
}

// operatorPullSecrets returns the operator's registry credentials for this tenant. They do not follow a team's own
// kubeconfig, since that team could read them there.
func operatorPullSecrets(s *Tenant) []client.ObjectKey {
	if s.OwnKubeconfig() {
		return nil
	}
	return s.PullSecrets
}

// CopyOperatorPullSecrets copies them into the host namespace. It passes over one that is missing, as a kubelet does.
func CopyOperatorPullSecrets(ctx context.Context, s *Tenant) error {
	for i, key := range operatorPullSecrets(s) {
		var secret corev1.Secret
		if err := s.APIReader.Get(ctx, key, &secret); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading Secret %s: %w", key, err)
		}
		if IsPullSecret(&secret) {
			if err := s.Host().EnsureOperatorPullSecret(ctx, i, &secret); err != nil {
				return err
			}
		}
	}
	return nil
}

// EnsureHelperImage lets the tenant's workloads pull the provider's image, which some need for an init container. They get
// the operator's credentials for that repository alone.
func EnsureHelperImage(ctx context.Context, s *Tenant) (translate.Helper, error) {
	var sources []*corev1.Secret
	for _, key := range operatorPullSecrets(s) {
		secret, err := objects.Find(ctx, &corev1.Secret{}, key, s.APIReader)
		if err != nil {
			return translate.Helper{}, err
		}
		if IsPullSecret(secret) {
			sources = append(sources, secret)
		}
	}
	config := pullsecret.ForImage(s.AgentImage, sources)
	helper := translate.Helper{Image: s.AgentImage, Private: config != nil}
	switch {
	case helper.Private:
		// A full quota must not keep the syncer from running. The pods that need the Secret have events that name it.
		if err := s.Workloads().EnsureHelperPullSecret(ctx, config); !apierrors.IsForbidden(err) {
			return helper, err
		}
	case !conditions.IsTrue(s.NestedCluster, infrav1.SyncerReadyCondition): // the loss of the credentials replaces the syncer
		return helper, s.Workloads().DeleteHelperPullSecret(ctx)
	}
	return helper, nil
}

// IsPullSecret reports whether the Secret exists and holds registry credentials.
func IsPullSecret(secret *corev1.Secret) bool {
	return secret != nil && (secret.Type == corev1.SecretTypeDockerConfigJson || secret.Type == corev1.SecretTypeDockercfg)
}

package nestedcluster

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
)

// connectAndHoldKubeconfig connects to the super cluster. It gives a team's own kubeconfig Secret a label and a
// finalizer, so that the Secret moves with the Cluster and outlasts the tenant's cleanup.
func connectAndHoldKubeconfig(ctx context.Context, s *scope.Tenant) error {
	if unplaced(s) {
		return connectToChoice(ctx, s)
	}
	if err := scope.Connect(ctx, s); err != nil || !s.OwnKubeconfig() {
		return err
	}
	if err := holdSecret(ctx, s, s.Kubeconfig.Name); err != nil {
		return err
	}
	return s.PatchSecret(ctx, s.Kubeconfig, func(secret *corev1.Secret) {
		if secret.DeletionTimestamp.IsZero() {
			scope.LabelForMove(secret)
			controllerutil.AddFinalizer(secret, secretFinalizer(s))
		}
	})
}

// holdSecret notes which Secret gets the tenant's finalizer, and lets the former one go. The name may be empty.
func holdSecret(ctx context.Context, s *scope.Tenant, name string) error {
	held := s.NestedCluster.Annotations[infrav1.HeldSecretAnnotation]
	if held == name {
		return nil
	}
	if err := removeSecretFinalizer(ctx, s, held); err != nil {
		return err
	}
	return s.Annotate(ctx, s.NestedCluster, map[string]string{infrav1.HeldSecretAnnotation: name})
}

// releaseKubeconfig lets the Secret of a deleted tenant go. It first marks the NestedCluster as cleaned up, since the
// super cluster cannot be reached afterwards.
func releaseKubeconfig(ctx context.Context, s *scope.Tenant) error {
	held := cmp.Or(s.NestedCluster.Annotations[infrav1.HeldSecretAnnotation], s.NestedCluster.Spec.SuperCluster.KubeconfigSecretRef.Name)
	if !s.Remote() || held == "" {
		return nil
	}
	if err := s.Annotate(ctx, s.NestedCluster, map[string]string{infrav1.CleanedUpAnnotation: "true"}); err != nil {
		return err
	}
	return removeSecretFinalizer(ctx, s, held)
}

func removeSecretFinalizer(ctx context.Context, s *scope.Tenant, name string) error {
	if name == "" {
		return nil
	}
	return s.EditSecret(ctx, name, func(secret *corev1.Secret) { controllerutil.RemoveFinalizer(secret, secretFinalizer(s)) })
}

func secretFinalizer(s *scope.Tenant) string {
	return infrav1.SecretFinalizerPrefix + s.NestedCluster.Spec.TenantID
}

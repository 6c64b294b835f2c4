package scope

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/supercluster"
)

const kubeconfigField = "spec.superCluster.kubeconfigSecretRef"

// Connect finds the tenant's policy and its super cluster. It reads a remote one's kubeconfig each time, so new credentials take effect.
func Connect(ctx context.Context, s *Tenant) error {
	if err := FindPolicy(ctx, s); err != nil {
		return err
	}
	if !s.Remote() {
		s.Super = s.Local
		return nil
	}
	ref := s.NestedCluster.Spec.SuperCluster.KubeconfigSecretRef
	secret, err := s.FindSecret(ctx, ref.Name)
	if err != nil {
		return err
	}
	if secret == nil || len(secret.Data[ref.Key]) == 0 {
		return health.Fault(infrav1.InvalidConfigurationReason, "%s: namespace %s has no Secret %s with the key %s; create it from the super cluster's kubeconfig",
			kubeconfigField, s.NestedCluster.Namespace, ref.Name, ref.Key).AsUnknown().After(requeue.ForUser)
	}
	s.Kubeconfig = secret
	if err := s.Remotes.Use(ctx, client.ObjectKeyFromObject(s.NestedCluster), secret.Data[ref.Key]); err != nil {
		return health.Fault(infrav1.InvalidConfigurationReason, "%s: Secret %s: %s", kubeconfigField, ref.Name, err).AsUnknown().After(requeue.ForUser)
	}
	if err := acquireSlot(s); err != nil || s.Super != nil {
		return err
	}
	return requeue.ErrTryAgain
}

// ReuseConnection is like Connect, and costs no request for the kubeconfig if the tenant is connected already.
func ReuseConnection(ctx context.Context, s *Tenant) error {
	if err := FindPolicy(ctx, s); err != nil {
		return err
	}
	if s.Remote() {
		if err := acquireSlot(s); err != nil || s.Super != nil {
			return err
		}
	}
	return Connect(ctx, s)
}

// acquireSlot takes one of the slots that limit how many reconciliations use a remote super cluster at once.
func acquireSlot(s *Tenant) (err error) {
	s.Super, s.releaseSlot, err = s.Remotes.Acquire(client.ObjectKeyFromObject(s.NestedCluster))
	if err == nil {
		return nil
	} else if errors.Is(err, supercluster.ErrWait) {
		return requeue.ErrTryAgain
	}
	return health.Fault(infrav1.SuperClusterUnreachableReason, "The super cluster cannot be used, so its pods are neither seen nor repaired: %s\n"+
		"Check it, and the kubeconfig in Secret %s.", err, s.NestedCluster.Spec.SuperCluster.KubeconfigSecretRef.Name).AsUnknown().After(requeue.ForUser)
}

// Disconnect gives back the slot of a remote super cluster. It can be repeated.
func (s *Tenant) Disconnect() {
	if s.releaseSlot != nil {
		s.releaseSlot()
		s.releaseSlot = nil
	}
}

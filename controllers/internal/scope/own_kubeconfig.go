package scope

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/supercluster"
	"github.com/capn-provider/capn/internal/undecodable"
)

const kubeconfigField = "spec.superCluster.kubeconfigSecretRef"

var (
	ownKubeconfigLimits = supercluster.Limits{Kubeconfigs: 4, Bytes: supercluster.MaxResponse}
	// firstReleaseLimits stop no tenant that ran without any. The number of those tenants cannot grow.
	firstReleaseLimits = supercluster.Limits{Bytes: 256 << 20}
)

// OwnKubeconfig reports whether the tenant's super cluster is reached with a kubeconfig that its author has given.
func (s *Tenant) OwnKubeconfig() bool { return hasOwnKubeconfig(s.NestedCluster) }

func hasOwnKubeconfig(nested *infrav1.NestedCluster) bool {
	return nested.Spec.SuperCluster.KubeconfigSecretRef.Name != "" && nested.Spec.SuperCluster.Name == ""
}

func connectWithOwnKubeconfig(ctx context.Context, s *Tenant) error {
	if err := useOwnKubeconfig(ctx, s); err != nil {
		return err
	}
	if err := acquireOwnSlot(s); err != nil || s.Super != nil {
		return err
	}
	return requeue.ErrTryAgain
}

// useOwnKubeconfig hands the kubeconfig to the pool, if the tenant may have one.
func useOwnKubeconfig(ctx context.Context, s *Tenant) error {
	user, ref := client.ObjectKeyFromObject(s.NestedCluster), s.NestedCluster.Spec.SuperCluster.KubeconfigSecretRef
	limits, err := limitsOfOwnKubeconfig(ctx, s)
	if health.AsFinding(err) != nil {
		s.Remotes.Forget(user)
	}
	if err != nil {
		return err
	}
	secret, err := s.FindSecret(ctx, ref.Name)
	if err != nil {
		return err
	}
	if secret == nil || len(secret.Data[ref.Key]) == 0 {
		return health.Fault(infrav1.InvalidConfigurationReason, "%s: namespace %s has no Secret %s with the key %s; create it from the super cluster's kubeconfig",
			kubeconfigField, user.Namespace, ref.Name, ref.Key).AsUnknown().After(requeue.ForUser)
	}
	s.Kubeconfig = secret
	switch err := s.Remotes.Use(ctx, user, ref.Name+"/"+ref.Key, secret.Data[ref.Key], limits); {
	case errors.Is(err, supercluster.ErrTooManyKubeconfigs):
		return tooManyKubeconfigs()
	case err != nil:
		return health.Fault(infrav1.InvalidConfigurationReason, "%s: Secret %s: %s", kubeconfigField, ref.Name, err).AsUnknown().After(requeue.ForUser)
	}
	return nil
}

// limitsOfOwnKubeconfig returns a finding unless the policy allows the kubeconfig, or the tenant had it before the policy
// said otherwise. It believes nothing that the tenant's author can write.
func limitsOfOwnKubeconfig(ctx context.Context, s *Tenant) (supercluster.Limits, error) {
	if old, err := s.predatesPolicies(ctx, s.NestedCluster); old || err != nil {
		return firstReleaseLimits, err
	}
	if granted, err := s.isSigned(ctx, s.NestedCluster); granted || err != nil {
		return ownKubeconfigLimits, err
	}
	if !s.Policy.SuperClusters.OwnKubeconfigs {
		return ownKubeconfigLimits, health.Fault(infrav1.SuperClusterNotAllowedReason, "%s: %s does not allow a team's own kubeconfig; "+
			"set spec.superCluster.name to a NestedSuperCluster, or ask the operator to set superClusters.ownKubeconfigs", kubeconfigField, s.Policy).AsUnknown().After(requeue.ForUser)
	}
	return ownKubeconfigLimits, yieldToRunningTenants(ctx, s)
}

// yieldToRunningTenants keeps a new tenant from taking a running one's connection while a manager starts.
func yieldToRunningTenants(ctx context.Context, s *Tenant) error {
	var neighbours infrav1.NestedClusterList
	if err := s.Client.List(ctx, &neighbours, client.InNamespace(s.NestedCluster.Namespace), client.UnsafeDisableDeepCopy, undecodable.Skip); err != nil {
		return err
	}
	refs := sets.New(s.NestedCluster.Spec.SuperCluster.KubeconfigSecretRef)
	for _, other := range neighbours.Items {
		if hasOwnKubeconfig(&other) && other.Annotations[infrav1.OwnKubeconfigAnnotation] != "" {
			refs.Insert(other.Spec.SuperCluster.KubeconfigSecretRef)
		}
	}
	if refs.Len() > ownKubeconfigLimits.Kubeconfigs {
		return tooManyKubeconfigs()
	}
	return nil
}

func tooManyKubeconfigs() error {
	return health.Fault(infrav1.InvalidConfigurationReason, "%s: the tenants of one namespace may use %d kubeconfigs; name a Secret that another tenant uses, "+
		"or set spec.superCluster.name to a NestedSuperCluster", kubeconfigField, ownKubeconfigLimits.Kubeconfigs).AsUnknown().After(requeue.ForUser)
}

// acquireOwnSlot leaves s.Super nil if the pool does not have the tenant's kubeconfig.
func acquireOwnSlot(s *Tenant) error {
	secret := s.NestedCluster.Spec.SuperCluster.KubeconfigSecretRef.Name
	switch err := acquireSlot(s, client.ObjectKeyFromObject(s.NestedCluster)); {
	case errors.Is(err, supercluster.ErrWait):
		return requeue.ErrTryAgain
	case err != nil:
		return health.Fault(infrav1.SuperClusterUnreachableReason, "The super cluster cannot be used, so its pods are neither seen nor repaired: %s\n"+
			"Check it, and the kubeconfig in Secret %s.", err, secret).AsUnknown().After(requeue.ForUser)
	}
	return checkSameCluster(s, "The kubeconfig in Secret "+secret)
}

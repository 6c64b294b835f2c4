package scope

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/undecodable"
)

// PolicyOf returns the policy that applies to the tenants of a namespace of the management cluster.
func (p *Provider) PolicyOf(ctx context.Context, namespace string) (policy.Policy, error) {
	var policies infrav1.NestedPolicyList
	if err := p.Client.List(ctx, &policies, client.UnsafeDisableDeepCopy, undecodable.Include); err != nil {
		return policy.Policy{}, fmt.Errorf("listing NestedPolicies: %w", err)
	}
	labels := map[string]string{corev1.LabelMetadataName: namespace} // all that is known of a namespace that is gone
	if found, err := objects.Find(ctx, &corev1.Namespace{}, client.ObjectKey{Name: namespace}, p.Client, p.APIReader); err != nil {
		return policy.Policy{}, err
	} else if found != nil {
		labels = found.Labels
	}
	chosen := policy.Choose(policies.Items, labels)
	if chosen == nil {
		return policy.BuiltIn(p.ImageMirror), nil
	}
	var whole infrav1.NestedPolicy // the list may have had only the part that could be decoded
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(chosen), &whole); err != nil {
		return policy.Policy{}, fmt.Errorf("reading NestedPolicy %s: %w", chosen.Name, err)
	}
	return policy.New(whole.Name, whole.Spec.PolicyRules, p.ImageMirror), nil
}

// FindPolicy looks up the tenant's policy, once in a reconciliation.
func FindPolicy(ctx context.Context, s *Tenant) (err error) {
	if s.Policy.Name == "" {
		s.Policy, err = s.PolicyOf(ctx, s.NestedCluster.Namespace)
	}
	return err
}

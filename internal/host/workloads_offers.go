package host

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/capn-provider/capn/internal/offer"
)

const offersPolicy = "offers"

// HandOverOffers gives the syncer an encoded offer.Set.
func (w Workloads) HandOverOffers(ctx context.Context, encoded []byte) error {
	secret := &corev1.Secret{ObjectMeta: w.meta(offer.Secret)}
	return w.ensure(ctx, secret, func() { secret.Data = map[string][]byte{offer.SecretKey: encoded} })
}

// WithdrawOffers deletes what HandOverOffers wrote.
func (w Workloads) WithdrawOffers(ctx context.Context) error {
	return w.deleteSecret(ctx, offer.Secret)
}

// AllowOfferedServices lets the workloads call these Services and no others. The syncer does the same for the pods that
// the tenant's NetworkPolicies isolate.
func (w Workloads) AllowOfferedServices(ctx context.Context, services []offer.Service) error {
	var rules []egressRule
	for _, service := range services {
		rules = append(rules, service.Egress...)
	}
	if len(rules) == 0 {
		return w.deleteNetworkPolicy(ctx, offersPolicy)
	}
	spec := networkingv1.NetworkPolicySpec{
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeEgress}, PodSelector: notIsolated(networkingv1.PolicyTypeEgress), Egress: rules,
	}
	return w.ensureNetworkPolicy(ctx, offersPolicy, *spec.DeepCopy()) // other tenants share the rules
}

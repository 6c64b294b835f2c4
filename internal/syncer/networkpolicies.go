package syncer

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func (s *syncer) addNetworkPolicies(context.Context) error {
	m := mirror[*networkingv1.NetworkPolicy]{syncer: s, kind: &networkingv1.NetworkPolicy{}}
	m.down = func(ctx context.Context, copied, original *networkingv1.NetworkPolicy) error {
		namespaces, namespacesErr := s.namespaces(ctx)
		given, err := s.offers.current(ctx)
		copied.Spec = s.NetworkPolicy(original.Namespace, original.Spec, namespaces)
		for _, rule := range original.Spec.Egress {
			for _, allowed := range given.EgressWithin(rule) {
				copied.Spec.Egress = append(copied.Spec.Egress, *allowed.DeepCopy())
			}
		}
		return firstError(namespacesErr, err)
	}
	// A rule may allow what the tenant or the operator no longer does.
	m.withdraw = func(copied, desired *networkingv1.NetworkPolicy) {
		copied.Spec.Ingress, copied.Spec.Egress = alsoIn(copied.Spec.Ingress, desired.Spec.Ingress), alsoIn(copied.Spec.Egress, desired.Spec.Egress)
	}
	all := func(ctx context.Context, _ *corev1.Namespace) []client.ObjectKey {
		return s.keys(ctx, &networkingv1.NetworkPolicyList{})
	}
	onOffers := func(ctx context.Context, secret *corev1.Secret) []client.ObjectKey {
		if secret.Name != s.offers.key.Name {
			return nil
		}
		return all(ctx, nil)
	}
	return m.start("networkpolicies", m.sync, on(s.tenant, &corev1.Namespace{}, all), on(s.super, &corev1.Secret{}, onOffers))
}

// isolate labels a pod's copy with the directions in which the tenant's policies select the pod.
func (s *syncer) isolate(ctx context.Context, copied, pod *corev1.Pod) error {
	var policies networkingv1.NetworkPolicyList
	if err := s.tenant.List(ctx, &policies, client.InNamespace(pod.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	delete(copied.Labels, translate.IsolatedLabel(networkingv1.PolicyTypeIngress))
	delete(copied.Labels, translate.IsolatedLabel(networkingv1.PolicyTypeEgress))
	for _, policy := range policies.Items {
		if selects(&policy.Spec.PodSelector, pod) {
			for _, direction := range policy.Spec.PolicyTypes {
				metav1.SetMetaDataLabel(&copied.ObjectMeta, translate.IsolatedLabel(direction), "true")
			}
		}
	}
	return nil
}

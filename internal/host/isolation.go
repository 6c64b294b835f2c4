package host

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// OpenShift's DNS servers listen on another port than their Service.
const openShiftDNS, openShiftDNSPort = "openshift-dns", 5353

// EnsureIsolation maintains the namespace's NetworkPolicies and quota.
func (t Tenant) EnsureIsolation(ctx context.Context, rules infrav1.HostNamespacePolicy, platform Platform) error {
	superAPI, superErr := t.superAPIRules(ctx, platform)
	apiPorts, err := t.apiServerPorts(ctx)
	if err := errors.Join(superErr, err); err != nil {
		return err
	}
	// It comes first, because the default policy of the first release is what opened this port.
	if err := t.ensureNetworkPolicy(ctx, names.EndpointService, networkingv1.NetworkPolicySpec{
		PodSelector: podsOf(names.APIPod), Ingress: []ingressRule{{Ports: tcp(apiPorts...)}},
	}); err != nil {
		return err
	}
	ownPods := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	var scrapers []ingressRule
	if len(rules.MetricsFrom) > 0 { // an empty list would allow everybody
		scrapers = append(scrapers, ingressRule{From: rules.MetricsFrom, Ports: tcp(names.MetricsPort)})
	}
	return errors.Join(
		t.ensureNetworkPolicy(ctx, "default", networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: infrav1.PodLabel, Operator: metav1.LabelSelectorOpNotIn, Values: slices.Clone(probeKinds)},
			}},
			Ingress: []ingressRule{{From: ownPods}},
			Egress: slices.Concat([]egressRule{
				{To: ownPods},
				{Ports: translate.DNSPorts(translate.DNSPort)}, // to any address, because node-local DNS caches are not pods
				{To: inNamespace(openShiftDNS, metav1.LabelSelector{}), Ports: translate.DNSPorts(openShiftDNSPort)},
			}, withProtocols(rules.Egress)),
		}),
		t.ensureNetworkPolicy(ctx, "vn-agent", networkingv1.NetworkPolicySpec{PodSelector: podsOf(names.ControllersPod), Ingress: scrapers, Egress: superAPI}),
		t.ensureCiliumPolicy(ctx, platform),
		t.ensureQuota(ctx, rules.Quota, roomForOwnPods),
	)
}

// withProtocols fills in the API server's default, so that a stored policy compares equal.
func withProtocols(rules []egressRule) []egressRule {
	var filled []egressRule
	for _, rule := range rules {
		rule = *rule.DeepCopy()
		for i, port := range rule.Ports {
			if port.Protocol == nil {
				rule.Ports[i].Protocol = new(corev1.ProtocolTCP)
			}
		}
		filled = append(filled, rule)
	}
	return filled
}

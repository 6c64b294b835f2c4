package host

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// EnsureIsolation maintains the namespace's NetworkPolicies and quota.
func (t Tenant) EnsureIsolation(ctx context.Context, rules infrav1.HostNamespacePolicy) error {
	superAPI, err := t.superAPIRules(ctx)
	if err != nil {
		return err
	}
	ownPods := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	dns := intstr.FromInt(53)
	var scrapers []networkingv1.NetworkPolicyIngressRule
	if len(rules.MetricsFrom) > 0 { // an empty list would allow everybody
		scrapers = append(scrapers, networkingv1.NetworkPolicyIngressRule{From: rules.MetricsFrom, Ports: ports(intstr.FromString(names.MetricsPortName), corev1.ProtocolTCP)})
	}
	return errors.Join(
		t.ensureNetworkPolicy(ctx, "default", networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: infrav1.PodLabel, Operator: metav1.LabelSelectorOpNotIn, Values: slices.Clone(probeKinds)},
			}},
			Ingress: []networkingv1.NetworkPolicyIngressRule{
				{From: ownPods},
				{Ports: ports(intstr.FromString(names.APIServerPortName), corev1.ProtocolTCP)},
			},
			Egress: slices.Concat([]networkingv1.NetworkPolicyEgressRule{
				{To: ownPods},
				// To any address, because node-local DNS caches are not pods.
				{Ports: ports(dns, corev1.ProtocolUDP, corev1.ProtocolTCP)},
			}, withProtocols(rules.Egress)),
		}),
		t.ensureNetworkPolicy(ctx, "vn-agent", networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{infrav1.PodLabel: names.ControllersPod}},
			Ingress:     scrapers,
			Egress:      superAPI,
		}),
		t.ensureQuota(ctx, rules.Quota, roomForOwnPods),
	)
}

func (t Tenant) ensureNetworkPolicy(ctx context.Context, name string, spec networkingv1.NetworkPolicySpec) error {
	spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	object := &networkingv1.NetworkPolicy{ObjectMeta: t.meta(name)}
	return t.ensure(ctx, object, func() { object.Spec = spec })
}

// superAPIRules returns the egress rules that allow the super cluster's API servers. They name addresses, because policies
// apply after a Service is resolved.
func (t Tenant) superAPIRules(ctx context.Context) ([]networkingv1.NetworkPolicyEgressRule, error) {
	var slice discoveryv1.EndpointSlice
	if err := t.Client.Get(ctx, SuperAPIEndpoints, &slice); err != nil {
		return nil, fmt.Errorf("reading the addresses of the super cluster's API: %w", err)
	}
	var rule networkingv1.NetworkPolicyEgressRule
	for _, port := range slice.Ports {
		if port.Port != nil {
			rule.Ports = append(rule.Ports, ports(intstr.FromInt32(*port.Port), corev1.ProtocolTCP)...)
		}
	}
	for _, endpoint := range slice.Endpoints {
		if address, err := netip.ParseAddr(endpoint.Addresses[0]); err == nil {
			block := &networkingv1.IPBlock{CIDR: netip.PrefixFrom(address, address.BitLen()).String()}
			rule.To = append(rule.To, networkingv1.NetworkPolicyPeer{IPBlock: block})
		}
	}
	if len(rule.To) == 0 || len(rule.Ports) == 0 {
		return nil, nil // an empty list would allow everything
	}
	return []networkingv1.NetworkPolicyEgressRule{rule}, nil
}

// SuperAPIEndpoints is the EndpointSlice in which a cluster's API servers list themselves.
var SuperAPIEndpoints = client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}

func ports(port intstr.IntOrString, protocols ...corev1.Protocol) []networkingv1.NetworkPolicyPort {
	var list []networkingv1.NetworkPolicyPort
	for _, protocol := range protocols {
		list = append(list, networkingv1.NetworkPolicyPort{Port: new(port), Protocol: &protocol})
	}
	return list
}

// withProtocols fills in the API server's default, so that a stored policy compares equal.
func withProtocols(rules []networkingv1.NetworkPolicyEgressRule) []networkingv1.NetworkPolicyEgressRule {
	var filled []networkingv1.NetworkPolicyEgressRule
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

package translate

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// IsolatedLabel returns the label of a pod that one of the tenant's NetworkPolicies selects for this direction. Policies
// only add up, so the one that opens the tenant's pods to each other has to leave such a pod out.
func IsolatedLabel(direction networkingv1.PolicyType) string {
	return domain + "isolated-" + string(direction)
}

// NetworkPolicy translates a policy of a namespace of the tenant. The result allows nothing that the operator does not.
func (c Config) NetworkPolicy(namespace string, spec networkingv1.NetworkPolicySpec, namespaces Namespaces) networkingv1.NetworkPolicySpec {
	peers := func(wanted, allowed []networkingv1.NetworkPolicyPeer) (translated []networkingv1.NetworkPolicyPeer) {
		if len(wanted) == 0 {
			return TenantAnd(c.HostNamespace, allowed)
		}
		for _, peer := range wanted {
			switch pods := cmp.Or(peer.PodSelector, &metav1.LabelSelector{}); {
			case peer.IPBlock != nil:
				for _, limit := range allowed {
					if block := intersect(peer.IPBlock, limit.IPBlock); block != nil {
						translated = append(translated, networkingv1.NetworkPolicyPeer{IPBlock: block})
					}
				}
			case peer.NamespaceSelector != nil:
				translated = append(translated, networkingv1.NetworkPolicyPeer{PodSelector: namespaces.across(pods, peer.NamespaceSelector)})
			default:
				translated = append(translated, networkingv1.NetworkPolicyPeer{PodSelector: Selector(pods, namespace)})
			}
		}
		return translated
	}
	spec = *spec.DeepCopy()
	translated := networkingv1.NetworkPolicySpec{PodSelector: *Selector(&spec.PodSelector, namespace), PolicyTypes: spec.PolicyTypes}
	// A rule that is left with no peer goes, since it would allow everybody.
	for _, rule := range spec.Ingress {
		if rule.From = peers(rule.From, c.Policy.IngressFrom); len(rule.From) > 0 {
			translated.Ingress = append(translated.Ingress, rule)
		}
	}
	for _, rule := range spec.Egress {
		translated.Egress = append(translated.Egress, ToDNSServers(c.Policy.DNSServers, rule)...)
		if rule.To = peers(rule.To, c.Policy.EgressTo); len(rule.To) > 0 {
			translated.Egress = append(translated.Egress, rule)
		}
	}
	return *translated.DeepCopy()
}

// TenantAnd returns peers for all the pods of the workload namespace, for the workers' agents, which pass on the traffic
// of node ports, and the operator's peers.
func TenantAnd(hostNamespace string, allowed []networkingv1.NetworkPolicyPeer) []networkingv1.NetworkPolicyPeer {
	peers := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}, {
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: hostNamespace}},
		PodSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{infrav1.PodLabel: names.WorkerPod}},
	}}
	for _, peer := range allowed {
		peers = append(peers, *peer.DeepCopy())
	}
	return peers
}

// CoversPort reports whether an egress rule allows a port.
func CoversPort(rule networkingv1.NetworkPolicyEgressRule, protocol corev1.Protocol, number int32) bool {
	return len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, func(port networkingv1.NetworkPolicyPort) bool {
		covers := port.Port == nil || port.Port.IntVal <= number && number <= ptr.Deref(port.EndPort, port.Port.IntVal)
		return covers && ptr.Deref(port.Protocol, corev1.ProtocolTCP) == protocol
	})
}

// CoversAddress reports whether an egress rule allows an address that is no pod's of the tenant.
func CoversAddress(rule networkingv1.NetworkPolicyEgressRule, address string) bool {
	return len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(peer networkingv1.NetworkPolicyPeer) bool {
		return peer.IPBlock != nil && InRanges(address, []string{peer.IPBlock.CIDR}) && !InRanges(address, peer.IPBlock.Except)
	})
}

// Blocks returns a peer for each address, in order.
func Blocks(addresses []string) (peers []networkingv1.NetworkPolicyPeer) {
	for _, text := range slices.Compact(slices.Sorted(slices.Values(addresses))) {
		if address, err := netip.ParseAddr(text); err == nil {
			peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: netip.PrefixFrom(address, address.BitLen()).String()}})
		}
	}
	return peers
}

// intersect returns the addresses that are in both blocks, or nil. Two prefixes are either nested or apart.
func intersect(a, b *networkingv1.IPBlock) *networkingv1.IPBlock {
	if b == nil {
		return nil
	}
	inner, _ := netip.ParsePrefix(a.CIDR) // an invalid prefix overlaps nothing
	outer, _ := netip.ParsePrefix(b.CIDR)
	if !inner.Overlaps(outer) {
		return nil
	}
	if inner.Bits() < outer.Bits() {
		inner = outer
	}
	both := &networkingv1.IPBlock{CIDR: inner.Masked().String()}
	for _, text := range slices.Concat(a.Except, b.Except) {
		switch except, err := netip.ParsePrefix(text); {
		case err != nil, except.Overlaps(inner) && except.Bits() <= inner.Bits():
			return nil
		case except.Overlaps(inner):
			both.Except = append(both.Except, except.Masked().String())
		}
	}
	return both
}

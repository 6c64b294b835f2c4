package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DNSPort is the only port that a workload may call on one of the policy's dnsServers.
const DNSPort = 53

// DNSPorts returns a port for both of the protocols that DNS uses.
func DNSPorts(number int32) (ports []networkingv1.NetworkPolicyPort) {
	for _, protocol := range []corev1.Protocol{corev1.ProtocolUDP, corev1.ProtocolTCP} {
		ports = append(ports, networkingv1.NetworkPolicyPort{Port: new(intstr.FromInt32(number)), Protocol: &protocol})
	}
	return ports
}

// ToDNSServers returns what both the wanted rule and the operator's list of DNS servers allow, in at most one rule.
func ToDNSServers(servers []string, wanted networkingv1.NetworkPolicyEgressRule) []networkingv1.NetworkPolicyEgressRule {
	var rule networkingv1.NetworkPolicyEgressRule
	for _, server := range servers {
		block := &networkingv1.IPBlock{CIDR: server}
		if len(wanted.To) == 0 {
			rule.To = append(rule.To, networkingv1.NetworkPolicyPeer{IPBlock: block})
		}
		for _, peer := range wanted.To {
			if both := intersect(block, peer.IPBlock); both != nil {
				rule.To = append(rule.To, networkingv1.NetworkPolicyPeer{IPBlock: both})
			}
		}
	}
	rule.Ports = slices.DeleteFunc(DNSPorts(DNSPort), func(dns networkingv1.NetworkPolicyPort) bool { return !CoversPort(wanted, *dns.Protocol, DNSPort) })
	if len(rule.To) == 0 || len(rule.Ports) == 0 {
		return nil // an empty list would allow everything
	}
	return []networkingv1.NetworkPolicyEgressRule{rule}
}

package offer

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// maxEndpoints is how many an EndpointSlice may have.
const maxEndpoints = 1000

func (r *reader) addService(ctx context.Context, offer infrav1.Offer) error {
	var source corev1.Service
	if err := r.super.Get(ctx, offer.Source(), &source); err != nil {
		return err
	}
	var backends discoveryv1.EndpointSliceList
	if err := r.super.List(ctx, &backends, client.InNamespace(offer.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: offer.Name}); err != nil {
		return err
	}
	r.set.Services = append(r.set.Services, serviceFor(offer.InTenant(), source, backends.Items))
	return nil
}

func serviceFor(key client.ObjectKey, source corev1.Service, backends []discoveryv1.EndpointSlice) Service {
	offered := Service{Service: corev1.Service{ObjectMeta: metadata(key)}}
	spec := &offered.Service.Spec
	if source.Spec.Type == corev1.ServiceTypeExternalName {
		spec.Type, spec.ExternalName = source.Spec.Type, source.Spec.ExternalName
		return offered
	}
	spec.Type, spec.ClusterIP = corev1.ServiceTypeClusterIP, corev1.ClusterIPNone
	slice := &discoveryv1.EndpointSlice{ObjectMeta: metadata(key), AddressType: discoveryv1.AddressTypeIPv4}
	slice.Labels[discoveryv1.LabelServiceName], slice.Labels[discoveryv1.LabelManagedBy] = key.Name, translate.EndpointsManager
	ipv6 := len(source.Spec.IPFamilies) > 0 && source.Spec.IPFamilies[0] == corev1.IPv6Protocol
	if ipv6 {
		slice.AddressType = discoveryv1.AddressTypeIPv6
	}

	// Some network plugins apply a policy before they resolve a Service, and others after.
	behind, ready := backendsOf(source, backends)
	own := networkingv1.NetworkPolicyEgressRule{To: translate.Blocks(source.Spec.ClusterIPs)}
	for _, port := range source.Spec.Ports {
		spec.Ports = append(spec.Ports, corev1.ServicePort{Name: port.Name, Protocol: port.Protocol, Port: port.Port, TargetPort: intstr.FromInt32(port.Port)})
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: &port.Port})
		own.Ports = append(own.Ports, policyPort(port.Protocol, port.Port))
	}
	// A rule with an empty list would allow everything.
	offered.Egress = slices.DeleteFunc([]networkingv1.NetworkPolicyEgressRule{own, behind}, func(rule networkingv1.NetworkPolicyEgressRule) bool {
		return len(rule.To) == 0 || len(rule.Ports) == 0
	})

	if source.Spec.ClusterIP != corev1.ClusterIPNone {
		ready = []string{source.Spec.ClusterIP}
	}
	for _, text := range ready {
		if address, err := netip.ParseAddr(text); err == nil && address.Is6() == ipv6 && len(slice.Endpoints) < maxEndpoints {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{text}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}})
		}
	}
	offered.Endpoints = slice
	return offered
}

// backendsOf returns the rule for what is behind a Service, and the addresses there that are ready.
func backendsOf(source corev1.Service, backends []discoveryv1.EndpointSlice) (rule networkingv1.NetworkPolicyEgressRule, ready []string) {
	var all []string
	for _, port := range source.Spec.Ports {
		if number := port.TargetPort.IntVal; number != 0 && len(source.Spec.Selector) > 0 { // so the first pod need not wait for the next reading
			rule.Ports = append(rule.Ports, policyPort(port.Protocol, number))
		}
	}
	for _, slice := range backends {
		for _, port := range slice.Ports {
			if port.Port != nil {
				rule.Ports = append(rule.Ports, policyPort(ptr.Deref(port.Protocol, corev1.ProtocolTCP), *port.Port))
			}
		}
		for _, endpoint := range slice.Endpoints {
			if all = append(all, endpoint.Addresses...); ptr.Deref(endpoint.Conditions.Ready, true) {
				ready = append(ready, endpoint.Addresses...)
			}
		}
	}
	order := func(a, b networkingv1.NetworkPolicyPort) int {
		return cmp.Or(cmp.Compare(a.Port.IntVal, b.Port.IntVal), cmp.Compare(*a.Protocol, *b.Protocol))
	}
	slices.SortFunc(rule.Ports, order)
	rule.Ports = slices.CompactFunc(rule.Ports, func(a, b networkingv1.NetworkPolicyPort) bool { return order(a, b) == 0 })
	if rule.To = translate.Blocks(all); len(source.Spec.Selector) > 0 {
		rule.To = []networkingv1.NetworkPolicyPeer{{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: source.Namespace}},
			PodSelector:       &metav1.LabelSelector{MatchLabels: source.Spec.Selector},
		}}
	}
	return rule, slices.Compact(slices.Sorted(slices.Values(ready)))
}

func policyPort(protocol corev1.Protocol, number int32) networkingv1.NetworkPolicyPort {
	return networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))}
}

// EgressWithin returns the rules for the offered Services that one of a tenant's egress rules allows in full: it names no
// peer or has a block with the Service's address, and it names no port or all of the Service's.
func (s Set) EgressWithin(wanted networkingv1.NetworkPolicyEgressRule) (rules []networkingv1.NetworkPolicyEgressRule) {
	for _, service := range s.Services {
		if service.Endpoints == nil {
			continue
		}
		misses := slices.ContainsFunc(service.Endpoints.Endpoints, func(e discoveryv1.Endpoint) bool { return !translate.CoversAddress(wanted, e.Addresses[0]) }) ||
			slices.ContainsFunc(service.Service.Spec.Ports, func(p corev1.ServicePort) bool { return !translate.CoversPort(wanted, p.Protocol, p.Port) })
		if !misses && len(service.Endpoints.Endpoints) > 0 {
			rules = append(rules, service.Egress...)
		}
	}
	return rules
}

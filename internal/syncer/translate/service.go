package translate

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// EndpointsManager is the manager that the copy of an EndpointSlice names.
const EndpointsManager = "capn-syncer"

// InRanges reports whether an address is in one of the CIDR blocks.
func InRanges(address string, blocks []string) bool {
	ip, _ := netip.ParseAddr(address)
	return slices.ContainsFunc(blocks, func(block string) bool {
		prefix, _ := netip.ParsePrefix(block)
		return prefix.Contains(ip)
	})
}

// CheckService refuses the fields with which a Service would draw the traffic of other addresses.
func CheckService(service *corev1.Service) error {
	var problems []error
	if len(service.Spec.ExternalIPs) > 0 {
		problems = append(problems, Refuse("spec.externalIPs: these would capture other tenants' traffic; use type LoadBalancer or NodePort"))
	}
	if service.Spec.LoadBalancerIP != "" {
		problems = append(problems, Refuse("spec.loadBalancerIP: the super cluster chooses the address; remove the field"))
	}
	return errors.Join(problems...)
}

// Service gives a copy the spec of a tenant's Service. The super cluster fills in, or keeps, what that leaves open.
func Service(copied, service *corev1.Service) {
	class := copied.Spec.LoadBalancerClass // the super cluster's admission may have set it, and it cannot change
	copied.Spec = *service.Spec.DeepCopy()
	if copied.Spec.Type == corev1.ServiceTypeLoadBalancer {
		copied.Spec.LoadBalancerClass = cmp.Or(copied.Spec.LoadBalancerClass, class)
	}
	copied.Spec.ExternalIPs, copied.Spec.LoadBalancerIP = nil, ""
	copied.Spec.Selector = Labels(service.Namespace, service.Spec.Selector)
	if len(service.Spec.Selector) == 0 {
		// Without a selector the super cluster would keep the last endpoints, whose addresses go to other pods in time.
		copied.Spec.Selector[NamespaceLabel] = noNamespace
	}
}

// Allocations returns the addresses and node ports that a Service holds.
func Allocations(service *corev1.Service) sets.Set[string] {
	held := sets.New(service.Spec.ClusterIPs...).Insert(fmt.Sprint(service.Spec.HealthCheckNodePort))
	for _, port := range service.Spec.Ports {
		held.Insert(fmt.Sprint(port.NodePort))
	}
	return held.Delete("0")
}

// TakeAllocations gives a tenant's Service the addresses and ports that the super cluster allocated to its copy.
func TakeAllocations(service, copied *corev1.Service) {
	spec, allocated := &service.Spec, copied.Spec
	spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy = allocated.ClusterIP, allocated.ClusterIPs, allocated.IPFamilies, allocated.IPFamilyPolicy
	spec.HealthCheckNodePort = allocated.HealthCheckNodePort
	for i, port := range spec.Ports {
		if j := slices.IndexFunc(allocated.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name }); j >= 0 {
			spec.Ports[i].NodePort = allocated.Ports[j].NodePort
		}
	}
}

// OtherAddress reports whether a copy cannot be updated to have the Service's ClusterIP.
func OtherAddress(copied, service *corev1.Service) bool {
	wanted := cmp.Or(append([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs...)...)
	return wanted != copied.Spec.ClusterIP && (wanted != "" || copied.Spec.ClusterIP == corev1.ClusterIPNone)
}

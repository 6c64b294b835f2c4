package host

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// The rules here say only what every major network plugin reads alike. Ports are numbers, because OVN-Kubernetes takes a
// name for every port or for none. A Service is allowed both by its own address and by its pods or endpoints, because
// some plugins apply a policy before they resolve a Service, and others after.

type (
	ingressRule = networkingv1.NetworkPolicyIngressRule
	egressRule  = networkingv1.NetworkPolicyEgressRule
)

// SuperAPIEndpoints is the Service of a cluster's API, and the EndpointSlice in which its API servers list themselves.
var SuperAPIEndpoints = client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}

// ensureNetworkPolicy maintains a policy. It governs both directions, unless the spec names one.
func (t Tenant) ensureNetworkPolicy(ctx context.Context, name string, spec networkingv1.NetworkPolicySpec) error {
	if spec.PolicyTypes == nil {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	}
	object := &networkingv1.NetworkPolicy{ObjectMeta: t.meta(name)}
	return t.ensure(ctx, object, func() { object.Spec = spec })
}

func (t Tenant) deleteNetworkPolicy(ctx context.Context, name string) error {
	policy, err := objects.Find(ctx, &networkingv1.NetworkPolicy{}, t.key(name), t.Client)
	if policy == nil {
		return err
	}
	return t.delete(ctx, policy)
}

// superAPIServers returns the addresses and the ports of the super cluster's API servers.
func (t Tenant) superAPIServers(ctx context.Context) (addresses []string, ports []int32, _ error) {
	var slice discoveryv1.EndpointSlice
	if err := t.Client.Get(ctx, SuperAPIEndpoints, &slice); err != nil {
		return nil, nil, fmt.Errorf("reading the addresses of the super cluster's API: %w", err)
	}
	for _, port := range slice.Ports {
		if port.Port != nil {
			ports = append(ports, *port.Port)
		}
	}
	for _, endpoint := range slice.Endpoints {
		addresses = append(addresses, endpoint.Addresses[0])
	}
	return addresses, ports, nil
}

// superAPIRules returns the rules that allow the super cluster's API.
func (t Tenant) superAPIRules(ctx context.Context, platform Platform) ([]egressRule, error) {
	addresses, ports, err := t.superAPIServers(ctx)
	return append(toAddresses(addresses, ports), toService(platform.APIService)...), err
}

// apiServerPorts returns the ports on which the tenant's API servers listen. They differ during a rollout to another bindPort.
func (t Tenant) apiServerPorts(ctx context.Context) ([]int32, error) {
	records, err := t.records(ctx, t.Client)
	if len(records) == 0 {
		return []int32{names.EndpointPort}, err
	}
	var ports []int32
	for _, record := range records {
		var agent agentconfig.Config // every pass asks, so the rendered pods stay undecoded
		if err := decodeKey(&record, agentconfig.ConfigKey, &agent); err != nil {
			return nil, describe("decoding", &record, err)
		}
		ports = append(ports, agent.APIServerPort)
	}
	return ports, nil
}

// toService returns the rule for a Service's own addresses.
func toService(service *corev1.Service) []egressRule {
	var ports []int32
	for _, port := range service.Spec.Ports {
		ports = append(ports, port.Port)
	}
	return toAddresses(service.Spec.ClusterIPs, ports)
}

// toAddresses returns no rule if either list is empty, since a rule with an empty list allows everything.
func toAddresses(addresses []string, ports []int32) []egressRule {
	rule := egressRule{To: translate.Blocks(addresses), Ports: tcp(ports...)}
	if len(rule.To) == 0 || len(rule.Ports) == 0 {
		return nil
	}
	return []egressRule{rule}
}

func tcp(numbers ...int32) (ports []networkingv1.NetworkPolicyPort) {
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		ports = append(ports, networkingv1.NetworkPolicyPort{Port: new(intstr.FromInt32(number)), Protocol: new(corev1.ProtocolTCP)})
	}
	return ports
}

// podsOf selects the provider's pods of these kinds.
func podsOf(kinds ...string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: infrav1.PodLabel, Operator: metav1.LabelSelectorOpIn, Values: kinds}}}
}

func inNamespace(namespace string, pods metav1.LabelSelector) []networkingv1.NetworkPolicyPeer {
	return []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}, PodSelector: &pods,
	}}
}

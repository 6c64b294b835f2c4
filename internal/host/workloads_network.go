package host

import (
	"context"
	"errors"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// ensureNetwork maintains the NetworkPolicies of the workloads, and those of the host namespace that virtual workers need.
func (w Workloads) ensureNetwork(ctx context.Context, platform Platform) error {
	superAPI, superErr := w.superAPIRules(ctx, platform)
	controlPlane, err := w.controlPlaneRules(ctx)
	if err := errors.Join(superErr, err); err != nil {
		return err
	}
	nodePorts, nodePortsErr := w.ensureNodePorts(ctx)
	workloads := inNamespace(w.Namespace, metav1.LabelSelector{})
	return errors.Join(
		w.ensureNetworkPolicy(ctx, "default", networkingv1.NetworkPolicySpec{
			Ingress: []ingressRule{{From: inNamespace(w.host.Namespace, podsOf(names.APIPod))}}, Egress: controlPlane,
		}),
		// These two name one direction each, because kube-router applies every rule of a policy that has both in both.
		w.ensureNetworkPolicy(ctx, "open-ingress", networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			PodSelector: notIsolated(networkingv1.PolicyTypeIngress), Ingress: []ingressRule{{From: translate.TenantAnd(w.host.Namespace, w.rules.IngressFrom)}},
		}),
		w.ensureNetworkPolicy(ctx, "open-egress", networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeEgress},
			PodSelector: notIsolated(networkingv1.PolicyTypeEgress),
			Egress: slices.Concat(
				[]egressRule{{To: translate.TenantAnd(w.host.Namespace, w.rules.EgressTo)}}, translate.ToDNSServers(w.rules.DNSServers, egressRule{}), nodePorts),
		}),
		w.host.ensureNetworkPolicy(ctx, "webhooks", networkingv1.NetworkPolicySpec{PodSelector: podsOf(names.APIPod), Egress: []egressRule{{To: workloads}}}),
		w.host.ensureNetworkPolicy(ctx, "workers", networkingv1.NetworkPolicySpec{
			PodSelector: podsOf(names.WorkerPod), Ingress: []ingressRule{{From: workloads, Ports: tcp(names.AgentPort)}}, Egress: superAPI,
		}),
		w.host.ensureNetworkPolicy(ctx, names.Syncer, networkingv1.NetworkPolicySpec{PodSelector: podsOf(names.Syncer), Egress: superAPI}),
		nodePortsErr,
	)
}

// notIsolated selects the workloads that none of the tenant's NetworkPolicies selects for this direction.
func notIsolated(direction networkingv1.PolicyType) metav1.LabelSelector {
	return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: translate.IsolatedLabel(direction), Operator: metav1.LabelSelectorOpDoesNotExist}}}
}

// controlPlaneRules returns the rules that let workloads call their API servers and their workers' agents.
func (w Workloads) controlPlaneRules(ctx context.Context) ([]egressRule, error) {
	workers, workersErr := w.workerServices(ctx)
	var agents []string
	for _, service := range workers {
		agents = append(agents, service.Spec.ClusterIPs...)
	}
	apiPorts, portsErr := w.host.apiServerPorts(ctx)
	endpoint, err := w.host.FindEndpoint(ctx)
	rules := slices.Concat([]egressRule{
		{To: inNamespace(w.host.Namespace, podsOf(names.APIPod)), Ports: tcp(apiPorts...)},
		{To: inNamespace(w.host.Namespace, podsOf(names.WorkerPod)), Ports: tcp(names.AgentPort)},
	}, toAddresses(agents, []int32{names.AgentPort}))
	if endpoint != nil {
		rules = append(rules, toService(endpoint)...)
	}
	return rules, errors.Join(workersErr, portsErr, err)
}

package host

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const nodePortsPolicy = "node-ports"

// ensureNodePorts makes the tenant's node ports answer at its workers' addresses. Each worker's Service gets the ports, and
// its agent passes connections on to the workloads. It returns the rule that workloads need for those addresses, where a
// network plugin applies a policy before it resolves a Service.
func (w Workloads) ensureNodePorts(ctx context.Context) ([]egressRule, error) {
	ports, portsErr := reported[[]corev1.ServicePort](ctx, w, translate.NodePortsKey)
	workers, err := w.workerServices(ctx)
	if err := errors.Join(portsErr, err); err != nil {
		return nil, err
	}
	var errs []error
	var addresses []string
	for i := range workers {
		service := &workers[i]
		addresses = append(addresses, service.Spec.ClusterIPs...)
		errs = append(errs, describe("updating", service, client.IgnoreNotFound(objects.Update(ctx, w.Client, service, func() {
			own := slices.DeleteFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Name != names.AgentPortName })
			service.Spec.Ports = append(own, ports...)
		}))))
	}
	if len(ports) == 0 || len(addresses) == 0 {
		return nil, errors.Join(append(errs, w.host.deleteNetworkPolicy(ctx, nodePortsPolicy))...)
	}
	var allowed []networkingv1.NetworkPolicyPort
	for _, port := range ports {
		allowed = append(allowed, networkingv1.NetworkPolicyPort{Protocol: new(port.Protocol), Port: new(port.TargetPort)})
	}
	workloads := inNamespace(w.Namespace, metav1.LabelSelector{})
	errs = append(errs, w.host.ensureNetworkPolicy(ctx, nodePortsPolicy, networkingv1.NetworkPolicySpec{
		PodSelector: podsOf(names.WorkerPod), Ingress: []ingressRule{{From: workloads, Ports: allowed}}, Egress: []egressRule{{To: workloads}},
	}))
	return []egressRule{{To: translate.Blocks(addresses), Ports: allowed}}, errors.Join(errs...)
}

func (w Workloads) workerServices(ctx context.Context) ([]corev1.Service, error) {
	var workers corev1.ServiceList
	err := w.Client.List(ctx, &workers, client.InNamespace(w.host.Namespace), client.MatchingLabels{infrav1.PodLabel: names.WorkerPod})
	return workers.Items, err
}

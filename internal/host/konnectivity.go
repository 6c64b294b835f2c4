package host

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
)

// ExposeKonnectivity opens a port for konnectivity agents, on the endpoint's external Service if there is one, and returns
// that port. A wanted port of zero leaves the choice open.
func (t Tenant) ExposeKonnectivity(ctx context.Context, endpoint infrav1.EndpointType, wanted int32) (int32, error) {
	target := intstr.FromString(names.KonnectivityPortName)
	port := corev1.ServicePort{Name: names.KonnectivityPortName, Protocol: corev1.ProtocolTCP, Port: cmp.Or(wanted, names.KonnectivityPort), TargetPort: target}
	err := t.ensureNetworkPolicy(ctx, names.Konnectivity, networkingv1.NetworkPolicySpec{
		PodSelector: podsOf(names.Konnectivity), Ingress: []ingressRule{{Ports: tcp(names.KonnectivityPort)}},
	})
	if err != nil || endpoint == infrav1.EndpointClusterIP {
		return port.Port, err
	}
	service, err := objects.Find(ctx, &corev1.Service{}, t.key(names.ExternalEndpoint), t.Client, t.APIReader)
	if err != nil {
		return 0, err
	} else if service == nil {
		return 0, errors.New("the endpoint has no Service; see the condition EndpointReady")
	}
	before := service.DeepCopy()
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name })
	if i < 0 {
		i, service.Spec.Ports = len(service.Spec.Ports), append(service.Spec.Ports, port)
	}
	port.NodePort = service.Spec.Ports[i].NodePort
	if endpoint == infrav1.EndpointNodePort {
		port.Port, port.NodePort = names.KonnectivityPort, cmp.Or(wanted, port.NodePort)
	}
	if service.Spec.Ports[i] = port; !apiequality.Semantic.DeepEqual(before, service) {
		err = describe("updating", service, t.Client.Update(ctx, service))
	}
	if endpoint == infrav1.EndpointNodePort {
		return service.Spec.Ports[i].NodePort, err
	}
	return port.Port, err
}

// DropTunnels deletes the konnectivity servers' pods, to which the agents would stay connected after a move. Their
// successors let no agent in while the tenant's API is stopped.
func (t Tenant) DropTunnels(ctx context.Context) error {
	var pods corev1.PodList
	errs := []error{t.APIReader.List(ctx, &pods, client.InNamespace(t.Namespace), client.MatchingLabels{infrav1.PodLabel: names.Konnectivity})}
	for _, pod := range pods.Items {
		errs = append(errs, t.StopPod(ctx, &pod))
	}
	return errors.Join(errs...)
}

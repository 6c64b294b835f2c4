package translate

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/names"
)

// Report is the ConfigMap, in the workload namespace, through which the syncer speaks to the manager.
const Report = "capn-excess"

// The keys of the Report, each of which holds JSON.
const (
	// ProblemsKey has a policy.Problem for each thing that the tenant has beyond its policy.
	ProblemsKey = "problems"
	// NodePortsKey has the ServicePorts that each worker's Service needs for the tenant's node ports.
	NodePortsKey = "nodePorts"
	// OffersKey has an OffersReport.
	OffersKey = "offers"
)

// OffersReport says what the syncer has made of the policy's offers and custom resources.
type OffersReport struct {
	// Digest names the offer.Set that the syncer has. It is empty if the syncer has none.
	Digest   string   `json:"digest,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// NodePorts returns the ports of a Service's copy that a worker's agent passes on. A Service without a selector has none,
// since its endpoints could be addresses that an agent may call and a workload may not.
func NodePorts(copied *corev1.Service) (ports []corev1.ServicePort) {
	namespace := copied.Spec.Selector[NamespaceLabel]
	for _, port := range copied.Spec.Ports {
		if port.NodePort != 0 && port.NodePort != names.AgentPort && port.Protocol != corev1.ProtocolSCTP && namespace != "" && namespace != noNamespace {
			ports = append(ports, port)
		}
	}
	return ports
}

// Package names turns the names that users choose into names that the super cluster accepts,
// and holds the names that the manager, the pods and the agent agree on. They are stored in running tenants,
// so no result may change between releases.
package names

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The containers of a machine. The first four are also the names of kubeadm's static pods.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Agent             = "vn-agent"
)

// The two pods of a machine, as the values of their pod label.
const (
	APIPod         = "api"
	ControllersPod = "controllers"
)

// WorkerPod is the pod label of a worker's only pod.
const WorkerPod = "worker"

// Syncer is the syncer's command, container, pod label, Deployment, Service and Secret.
const Syncer = "syncer"

// Konnectivity is the container, pod label, Deployment, Service and Secret of the konnectivity servers.
const Konnectivity = "konnectivity"

// Egress is the command and the container that carry an API server's calls to a tenant with external workers.
const Egress = "egress"

// The ServiceAccounts in a host namespace. Their names cannot collide with a machine's, which has no dot.
const (
	SyncerAccount = "capn.syncer"
	WorkerAccount = "capn.worker"
)

// VolumePod is the pod label of the pod that fills or copies a replica's volume, and the command that it runs.
const VolumePod = "volume"

// RecoveryPod is the pod label of the pod in which a surviving etcd member gives up its peers.
const RecoveryPod = "recovery"

// The two pods that probe NetworkPolicy. Each name is a command, a container, a pod label and a NetworkPolicy.
const (
	ProbeServer = "probe-server"
	ProbeClient = "probe-client"
)

// Relay is the command and the container through which the manager reaches an api pod that has a runtime class.
const Relay = "relay"

// OwnContainer reports whether a container of a control plane machine has the provider's image.
func OwnContainer(name string) bool { return name == Agent || name == Egress || name == Relay }

// Sidecar reports whether a container of a machine's api pod is a user's.
func Sidecar(name string) bool { return name != Etcd && name != APIServer && !OwnContainer(name) }

// Program is where the provider's image has its binary.
const Program = "/capn"

const (
	// EndpointService is the Service in every host namespace that leads to the tenant's API servers.
	EndpointService = "apiserver"
	// ExternalEndpoint is the Service, TLSRoute or Ingress that leads there from outside the super cluster.
	ExternalEndpoint = "apiserver-external"
	// MoveLease is the Lease in a host namespace that the move target acquires.
	MoveLease = "capn.move"
)

// Fixed ports. KubeadmControlPlane hard-codes etcd's client port.
const (
	EtcdClientPort   = 2379
	EtcdPeerPort     = 2380
	AgentPort        = 10250
	MetricsPort      = 10249
	EndpointPort     = 6443
	SyncerPort       = 9443
	SyncerHealthPort = 9440
	// KonnectivityPort is for the agents, and TunnelPort for the API servers.
	KonnectivityPort = 8132
	TunnelPort       = 8131
	// InClusterPort is the port of every cluster's Service named kubernetes.
	InClusterPort = 443
)

// Names of the container ports that Services select.
const (
	APIServerPortName    = "apiserver"
	EtcdPortName         = "etcd-client"
	EtcdPeerPortName     = "etcd-peer"
	AgentPortName        = "kubelet"
	MetricsPortName      = "metrics"
	KonnectivityPortName = "konnectivity"
)

// HostNamespace returns the default host namespace of the NestedCluster with this namespace and name.
func HostNamespace(namespace, name, tenantID string) string {
	return withHash("capn-"+namespace+"-"+name, tenantID, validation.DNS1123LabelMaxLength)
}

// WorkloadNamespace returns the namespace in which the pods of a tenant with virtual workers run.
func WorkloadNamespace(hostNamespace string) string {
	name := hostNamespace + "-workloads"
	if len(name) > validation.DNS1123LabelMaxLength {
		return withHash("workloads-"+hostNamespace, hostNamespace, validation.DNS1123LabelMaxLength)
	}
	return name
}

// Host returns the name of a machine's Service, volume, Secret and record. It is the machine's own name where that is a
// legal Service name and leaves room for the pods' suffixes.
func Host(machine string) string {
	const maxLength = validation.DNS1035LabelMaxLength - len("-"+ControllersPod)
	if len(machine) <= maxLength && len(validation.IsDNS1035Label(machine)) == 0 && !slices.Contains([]string{EndpointService, ExternalEndpoint, Syncer, Konnectivity}, machine) {
		return machine
	}
	return withHash("m-"+machine, machine, maxLength)
}

// Pod returns the name of a machine's pod of one kind: APIPod, ControllersPod, VolumePod, RecoveryPod or WorkerPod.
func Pod(host, pod string) string { return host + "-" + pod }

// ProbePod returns the name of the pod of ProbeServer or ProbeClient. It cannot collide with a result of Pod, which has no dot.
func ProbePod(kind string) string { return "capn." + kind }

// PullSecret returns the name of a machine's copy of its i-th image pull secret. It cannot collide with a result of Host,
// which has no dot.
func PullSecret(host string, i int) string { return fmt.Sprintf("%s.pull-%d", host, i) }

// SidecarSecret returns the name of a machine's copy of the i-th Secret that its sidecars use.
func SidecarSecret(host string, i int) string { return fmt.Sprintf("%s.sidecar-%d", host, i) }

// OperatorPullSecret returns the name of a host namespace's copy of the manager's i-th image pull secret.
func OperatorPullSecret(i int) string { return fmt.Sprintf("capn.registry-%d", i) }

// MoveSecret returns the name of a tenant's move Secret, which is beside its NestedCluster.
func MoveSecret(tenantID string) string { return "capn-carrier-" + tenantID }

// MoveGate returns the name of the Secret at which clusterctl move waits for a tenant's data, beside its NestedCluster.
func MoveGate(tenantID string) string { return "capn-move-gate-" + tenantID }

// ServiceDNS returns a Service's name as pods resolve it, whatever the super cluster's DNS domain.
func ServiceDNS(service, namespace string) string { return service + "." + namespace + ".svc" }

// PeerURL returns the URL at which the other etcd members reach a machine's member.
func PeerURL(host, namespace string) string {
	return fmt.Sprintf("https://%s:%d", ServiceDNS(host, namespace), EtcdPeerPort)
}

// ShadowPod returns the name of a component's shadow pod in the tenant. KubeadmControlPlane looks it up in this format.
func ShadowPod(component, node string) string { return component + "-" + node }

// ProviderScheme begins the provider ID of every virtual node.
const ProviderScheme = "nested://"

// ProviderID returns the provider ID of a machine's Node. It holds nothing that clusterctl move changes.
func ProviderID(tenantID, machine string) string { return ProviderScheme + tenantID + "/" + machine }

func withHash(readable, identity string, maxLength int) string {
	suffix := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(identity)))
	readable = strings.ReplaceAll(readable, ".", "-")
	return strings.TrimRight(readable[:min(len(readable), maxLength-len(suffix))], "-") + suffix
}

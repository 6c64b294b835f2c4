// Package agentconfig is the format in which the manager tells a machine's vn-agent what to do.
// The agent finds it in files mounted from the machine's record and Secret.
package agentconfig

import (
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// Where the agent's container finds its files.
const (
	// Dir is the mount of the record's ConfigKey and AccessKey.
	Dir = "/etc/capn/config"
	// CertDir is the mount of ca.crt and of the .crt and .key of ServerCert and ClientCert.
	CertDir = "/etc/capn/pki"
)

// Keys of the machine's record, and so the names of the files in Dir.
const (
	// ConfigKey holds a Config as JSON. It never changes.
	ConfigKey = "agent.json"
	// AccessKey holds the tenantAccess that is in force on the machine.
	AccessKey = "tenant-access"
)

// The agent's certificates.
const (
	ServerCert = "kubelet-server"
	ClientCert = "kubelet-client"
	// MetricsCert is there only if the components have a MetricsPort.
	MetricsCert = "metrics-client"
)

// ClientTLS names the files in CertDir with which a certificate's holder reaches the tenant's API.
func ClientTLS(name string) rest.TLSClientConfig {
	return rest.TLSClientConfig{CAFile: path.Join(CertDir, "ca.crt"), CertFile: path.Join(CertDir, name+".crt"), KeyFile: path.Join(CertDir, name+".key")}
}

// Config describes one machine to its agent.
type Config struct {
	// Namespace and Host name the machine's objects in the super cluster.
	Namespace string `json:"namespace"`
	Host      string `json:"host"`
	// APIServerPort is the port of the machine's own API server.
	APIServerPort int32       `json:"apiServerPort"`
	Node          Node        `json:"node"`
	Components    []Component `json:"components"`
	// Worker is set on a worker, which has no components.
	Worker *Worker `json:"worker,omitempty"`
	// DaemonNamespace is set on a control plane machine of a tenant with virtual workers. It is the workload namespace, in
	// which the pods that DaemonSets have on this Node run.
	DaemonNamespace string `json:"daemonNamespace,omitempty"`
}

// WorkloadNamespace returns where the tenant's pods on this Node run. It is empty if the Node takes none.
func (c Config) WorkloadNamespace() string {
	if c.Worker != nil {
		return c.Worker.Namespace
	}
	return c.DaemonNamespace
}

// Worker is a virtual node that takes pods.
type Worker struct {
	// Namespace is the workload namespace.
	Namespace string              `json:"namespace"`
	Capacity  corev1.ResourceList `json:"capacity"`
}

// Node is what kubeadm and the kubelet would register.
type Node struct {
	Name       string `json:"name"`
	ProviderID string `json:"providerID"`
	// Version is Machine.spec.version, to the letter: KubeadmControlPlane compares the two.
	Version string `json:"version"`
	// Labels are those from the kubelet's node-labels flag.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []corev1.Taint    `json:"taints,omitempty"`
	// Annotations are the provider's own.
	Annotations map[string]string `json:"annotations,omitempty"`
	// AddressType is the first of the API server's kubelet-preferred-address-types.
	AddressType corev1.NodeAddressType `json:"addressType"`
	// NameOnly gives the Node no address but its Service's name, by which the egress proxy knows a virtual node.
	NameOnly bool `json:"nameOnly,omitempty"`
}

// Component is one of kubeadm's static pods and the real container that plays it.
type Component struct {
	// Pod is names.APIPod or names.ControllersPod.
	Pod string `json:"pod"`
	// Container has the name, image, command, arguments, resources and ports of the real container.
	Container corev1.Container `json:"container"`
	// MetricsPort is set if the agent is to pass on the component's metrics.
	MetricsPort int32 `json:"metricsPort,omitempty"`
	// HoldsSharedKey is set if the container has the key to an etcd that other tenants may use.
	HoldsSharedKey bool `json:"holdsSharedKey,omitempty"`
}

package v1alpha1

// Workers says what runs a tenant's pods.
//
// +kubebuilder:validation:XValidation:rule="!has(self.virtual) || self.type == 'Virtual'",fieldPath=".virtual",message="virtual needs type Virtual; remove it, or create the cluster with that type"
// +kubebuilder:validation:XValidation:rule="!has(self.external) || self.type == 'External'",fieldPath=".external",message="external needs type External; remove it, or create the cluster with that type"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?external.?infrastructureTemplateRef.hasValue() || self.?external.?infrastructureTemplateRef.?kind.orValue('none') == oldSelf.external.infrastructureTemplateRef.kind && self.external.infrastructureTemplateRef.apiGroup == oldSelf.external.infrastructureTemplateRef.apiGroup",fieldPath=".external",message="infrastructureTemplateRef cannot be removed or get another kind, since the manager must still delete the object that it made; keep it"
type Workers struct {
	// type is None for a tenant that is only an API, Virtual for one whose pods run in the super cluster, or
	// External for one that real machines join with kubeadm. It cannot be changed later.
	// +optional
	// +kubebuilder:default=None
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="workers.type cannot be changed; create a new cluster"
	Type WorkersType `json:"type,omitempty"`

	// virtual holds the settings of type Virtual.
	// +optional
	Virtual VirtualWorkers `json:"virtual,omitempty,omitzero"`

	// external holds the settings of type External.
	// +optional
	External ExternalWorkers `json:"external,omitempty,omitzero"`
}

// VirtualWorkers are the settings of a tenant whose pods run in the super cluster.
type VirtualWorkers struct {
	// syncerResources are the syncer's requests and limits. It requests 10m of CPU and 48Mi of memory by default.
	// +optional
	SyncerResources Resources `json:"syncerResources,omitempty,omitzero"`
}

// ExternalWorkers are the settings of a tenant that real machines join.
type ExternalWorkers struct {
	// apiAddresses are the IP addresses at which workers reach the control plane endpoint, and so what the tenant's
	// Service named kubernetes leads to. The default is what the endpoint's host resolves to for the manager.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=39
	// +kubebuilder:validation:items:XValidation:rule="isIP(self) && ip(self).isGlobalUnicast()",message="write each as an IP address that another machine can reach, such as 192.0.2.10"
	APIAddresses []string `json:"apiAddresses,omitempty"`

	// infrastructureTemplateRef names the cluster template of the provider that makes the workers, such as an
	// AWSClusterTemplate in this namespace. The manager makes that provider's cluster object from it, once.
	// +optional
	InfrastructureTemplateRef InfrastructureTemplateReference `json:"infrastructureTemplateRef,omitempty,omitzero"`

	// konnectivity is the tunnel through which the API servers reach kubelets, webhooks and aggregated APIs.
	// +optional
	Konnectivity Konnectivity `json:"konnectivity,omitempty,omitzero"`
}

// InfrastructureTemplateReference names another infrastructure provider's cluster template.
type InfrastructureTemplateReference struct {
	// apiGroup is the template's, which is usually infrastructure.cluster.x-k8s.io.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	APIGroup string `json:"apiGroup"`

	// kind is the template's, such as AWSClusterTemplate.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9]+ClusterTemplate$') && self != 'NestedClusterTemplate'",message="name the kind of another provider's cluster template, such as AWSClusterTemplate"
	Kind string `json:"kind"`

	// name is the template's.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Konnectivity has the settings of the tunnel's servers, which run beside the control plane, and of its agents,
// which run on the workers.
type Konnectivity struct {
	// port is where the agents connect, on the endpoint's host. The default is any free port for an endpoint of
	// type NodePort, and otherwise 8132.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// serverImage replaces registry.k8s.io/kas-network-proxy/proxy-server. It must be v0.36.0 or later.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ServerImage string `json:"serverImage,omitempty"`

	// agentImage replaces registry.k8s.io/kas-network-proxy/proxy-agent.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	AgentImage string `json:"agentImage,omitempty"`

	// serverResources are each server's requests and limits. It requests 10m of CPU and 32Mi of memory by default.
	// +optional
	ServerResources Resources `json:"serverResources,omitempty,omitzero"`
}

// WorkersType is a kind of worker.
// +kubebuilder:validation:Enum=None;Virtual;External
type WorkersType string

// The kinds of worker.
const (
	WorkersNone     WorkersType = "None"
	WorkersVirtual  WorkersType = "Virtual"
	WorkersExternal WorkersType = "External"
)

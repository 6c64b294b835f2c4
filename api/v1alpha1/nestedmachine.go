package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// NestedMachine is a machine that runs in the super cluster: two pods and a volume for the control plane, or one pod
// for a virtual worker. KubeadmControlPlane or a MachineSet creates it from a NestedMachineTemplate.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Host Namespace",type=string,JSONPath=`.status.hostNamespace`
// +kubebuilder:printcolumn:name="Super Node",type=string,JSONPath=`.status.superNode`
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=`.status.agentVersion`,priority=1
// +kubebuilder:printcolumn:name="Paused",type=string,JSONPath=`.status.conditions[?(@.type=="Paused")].status`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NestedMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec sizes and places the machine. It is read once, when the pods are rendered.
	// +optional
	// +kubebuilder:default={}
	Spec NestedMachineSpec `json:"spec,omitempty"`

	// status is what the manager last observed.
	// +optional
	Status NestedMachineStatus `json:"status,omitempty"`
}

// NestedMachineSpec is a machine's identity and its settings.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",fieldPath=".providerID",message="providerID cannot be changed or removed; keep the current value"
type NestedMachineSpec struct {
	// providerID matches the Machine to its Node. The manager writes it when the machine has joined.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	MachineSettings `json:",inline"`
}

// MachineSettings is the part of a NestedMachine's spec that a template can carry. Its objects default to empty ones,
// so that a ClusterClass can patch one field of them whatever the template has.
type MachineSettings struct {
	// storage is the PersistentVolumeClaim that holds etcd's data. A worker has none.
	// +optional
	// +kubebuilder:default={}
	Storage Storage `json:"storage,omitempty,omitzero"`

	// resources are each container's requests and limits.
	// +optional
	// +kubebuilder:default={}
	Resources ComponentResources `json:"resources,omitempty,omitzero"`

	// placement says which nodes of the super cluster may run the pods.
	// +optional
	// +kubebuilder:default={}
	Placement Placement `json:"placement,omitempty,omitzero"`

	// imagePullSecrets are registry credentials in this object's namespace, of type
	// kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg. The manager copies them to the host namespace.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:XValidation:rule="has(self.name) && size(self.name) > 0",message="name the Secret"
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// capacity is what a worker's Node offers to the tenant's scheduler. It reserves nothing in the super cluster.
	// What is left out defaults to 16 CPUs, 64Gi of memory, 256Gi of ephemeral storage and 110 pods.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// apiServer adds to the kubeadm settings of a control plane machine's API server.
	// +optional
	// +kubebuilder:default={}
	APIServer APIServerAdditions `json:"apiServer,omitempty,omitzero"`

	// etcd chooses the image of a control plane machine's etcd.
	// +optional
	Etcd EtcdImage `json:"etcd,omitempty,omitzero"`

	// sidecars run beside a control plane machine's API server. They start before it, in this order, and stop after it.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	Sidecars []Sidecar `json:"sidecars,omitempty"`

	// podMetadata is added to the machine's pods. The policy must allow each key.
	// +optional
	PodMetadata PodMetadata `json:"podMetadata,omitempty,omitzero"`
}

// Storage describes a machine's etcd volume.
type Storage struct {
	// className is a StorageClass of the super cluster. The default is the super cluster's default class.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ClassName string `json:"className,omitempty"`

	// size is the capacity to request, at least 256Mi. The default is 8Gi: etcd's 2Gi quota, as much again for a
	// defragmentation, and room for its log and snapshots.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!string(self).matches('[eE].{4}') && isQuantity(string(self)) && !quantity(string(self)).isLessThan(quantity('256Mi'))",message="size must be at least 256Mi, since etcd preallocates its log; write it with a unit, such as 8Gi"
	Size *resource.Quantity `json:"size,omitempty"`
}

// ComponentResources holds requests and limits by container. A resource that is given neither a request nor a
// limit gets the default request.
type ComponentResources struct {
	// etcd requests 15m of CPU and 64Mi of memory by default.
	// +optional
	Etcd Resources `json:"etcd,omitempty,omitzero"`

	// apiServer requests 35m of CPU and 256Mi of memory by default.
	// +optional
	APIServer Resources `json:"apiServer,omitempty,omitzero"`

	// controllerManager requests 10m of CPU and 64Mi of memory by default.
	// +optional
	ControllerManager Resources `json:"controllerManager,omitempty,omitzero"`

	// scheduler requests 5m of CPU and 32Mi of memory by default.
	// +optional
	Scheduler Resources `json:"scheduler,omitempty,omitzero"`

	// agent, the vn-agent, requests 5m of CPU and 32Mi of memory by default.
	// +optional
	Agent Resources `json:"agent,omitempty,omitzero"`
}

// The rules on quantities leave a long or fractional exponent to the schema's pattern. The API server runs them even
// when the pattern has failed or the value was stored before, and parsing such a number fails or takes hours.
// They are written to fit the cost budget of Kubernetes 1.33, which ignores a quantity's maxLength.

// Resources are one container's requests and limits.
//
// +kubebuilder:validation:XValidation:rule="!self.?limits.?memory.hasValue() || type(self.limits['memory']) == string && (self.limits['memory'].matches('[eE].{4}') || !isQuantity(self.limits['memory'])) || !quantity(string(self.limits['memory'])).isLessThan(quantity('1Mi')) || self.limits['memory'] == 0 || self.limits['memory'] == '0'",fieldPath=".limits",message="the memory limit must be at least 1Mi; write megabytes as Mi or M, such as 512Mi, since m means thousandths of a byte"
// +kubebuilder:validation:XValidation:rule="!self.?limits[?'ephemeral-storage'].hasValue() || type(self.limits['ephemeral-storage']) == string && (self.limits['ephemeral-storage'].matches('[eE].{4}') || !isQuantity(self.limits['ephemeral-storage'])) || !quantity(string(self.limits['ephemeral-storage'])).isLessThan(quantity('1Mi')) || self.limits['ephemeral-storage'] == 0 || self.limits['ephemeral-storage'] == '0'",fieldPath=".limits",message="the ephemeral-storage limit must be at least 1Mi; write megabytes as Mi or M, such as 512Mi, since m means thousandths of a byte"
// +kubebuilder:validation:XValidation:rule="!has(self.requests) || !has(self.limits) || !('cpu' in self.requests && 'cpu' in self.limits) || type(self.requests['cpu']) == string && (self.requests['cpu'].matches('[eE].{4}') || !isQuantity(self.requests['cpu'])) || type(self.limits['cpu']) == string && (self.limits['cpu'].matches('[eE].{4}') || !isQuantity(self.limits['cpu'])) || !quantity(string(self.requests['cpu'])).isGreaterThan(quantity(string(self.limits['cpu'])))",fieldPath=".requests",message="the cpu request is above its limit; lower the request or raise the limit"
// +kubebuilder:validation:XValidation:rule="!has(self.requests) || !has(self.limits) || !('memory' in self.requests && 'memory' in self.limits) || type(self.requests['memory']) == string && (self.requests['memory'].matches('[eE].{4}') || !isQuantity(self.requests['memory'])) || type(self.limits['memory']) == string && (self.limits['memory'].matches('[eE].{4}') || !isQuantity(self.limits['memory'])) || !quantity(string(self.requests['memory'])).isGreaterThan(quantity(string(self.limits['memory'])))",fieldPath=".requests",message="the memory request is above its limit; lower the request or raise the limit"
// +kubebuilder:validation:XValidation:rule="!has(self.requests) || !has(self.limits) || !('ephemeral-storage' in self.requests && 'ephemeral-storage' in self.limits) || type(self.requests['ephemeral-storage']) == string && (self.requests['ephemeral-storage'].matches('[eE].{4}') || !isQuantity(self.requests['ephemeral-storage'])) || type(self.limits['ephemeral-storage']) == string && (self.limits['ephemeral-storage'].matches('[eE].{4}') || !isQuantity(self.limits['ephemeral-storage'])) || !quantity(string(self.requests['ephemeral-storage'])).isGreaterThan(quantity(string(self.limits['ephemeral-storage'])))",fieldPath=".requests",message="the ephemeral-storage request is above its limit; lower the request or raise the limit"
type Resources struct {
	// requests are what the super cluster reserves for the container.
	// +optional
	Requests corev1.ResourceList `json:"requests,omitempty"`

	// limits are the most that the container may use.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitempty"`
}

// Placement constrains where a machine's pods run.
type Placement struct {
	// nodeSelector holds labels that a node of the super cluster must have.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// tolerations let the pods run on tainted nodes of the super cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// priorityClassName is a PriorityClass of the super cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// runtimeClassName is a RuntimeClass of the super cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	RuntimeClassName string `json:"runtimeClassName,omitempty"`
}

// NestedMachineStatus is the observed state of a NestedMachine.
type NestedMachineStatus struct {
	// conditions are Ready, SettingsHonoured and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API when to go on.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// addresses are those of the machine's Service in the super cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// failureDomain is the zone that the pods are confined to.
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`

	// hostNamespace is the namespace in the super cluster that holds the pods.
	// +optional
	HostNamespace string `json:"hostNamespace,omitempty"`

	// hostName is the name of the machine's Service and volume there. Its pods add -api, -controllers or -worker to it.
	// +optional
	HostName string `json:"hostName,omitempty"`

	// superNode is the node of the super cluster that runs etcd and the API server, or a worker's agent.
	// +optional
	SuperNode string `json:"superNode,omitempty"`

	// agentVersion is the tag or digest of the vn-agent's image. A machine keeps it for life.
	// +optional
	AgentVersion string `json:"agentVersion,omitempty"`

	// certificatesExpireAt is when the first of a control plane machine's certificates expires, its CAs included.
	// The manager renews all but the CAs before then.
	// +optional
	CertificatesExpireAt metav1.Time `json:"certificatesExpireAt,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (m *NestedMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions replaces the conditions.
func (m *NestedMachine) SetConditions(conditions []metav1.Condition) {
	m.Status.Conditions = conditions
}

// NestedMachineList is a list of NestedMachines.
// +kubebuilder:object:root=true
type NestedMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedMachine `json:"items"`
}

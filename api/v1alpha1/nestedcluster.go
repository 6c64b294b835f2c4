package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// NestedCluster is the infrastructure of a cluster whose control plane machines are pods:
// a namespace in the super cluster and a Service that is the control plane endpoint.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="API",type=string,JSONPath=`.status.summary.api`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.summary.version`
// +kubebuilder:printcolumn:name="Super Cluster",type=string,JSONPath=`.status.summary.superCluster`
// +kubebuilder:printcolumn:name="Last Backup",type=date,JSONPath=`.status.summary.lastBackupAt`
// +kubebuilder:printcolumn:name="Problem",type=string,JSONPath=`.status.summary.problem`
// +kubebuilder:printcolumn:name="Host Namespace",type=string,JSONPath=`.spec.hostNamespace`,priority=1
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`,priority=1
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.status.policy`,priority=1
// +kubebuilder:printcolumn:name="Movable",type=string,JSONPath=`.status.conditions[?(@.type=="Movable")].reason`,priority=1
// +kubebuilder:printcolumn:name="Paused",type=string,JSONPath=`.status.conditions[?(@.type=="Paused")].status`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NestedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says where the tenant runs and what happens to its data. Every field is optional.
	// +optional
	// +kubebuilder:default={}
	Spec NestedClusterSpec `json:"spec,omitempty"`

	// status is what the manager last observed.
	// +optional
	Status NestedClusterStatus `json:"status,omitempty"`
}

// NestedClusterSpec is a tenant's identity and its settings.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.tenantID) || (has(self.tenantID) && self.tenantID == oldSelf.tenantID)",fieldPath=".tenantID",message="tenantID ties the cluster to its data and cannot be changed or removed; keep the current value, or use kubectl apply"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.hostNamespace) || (has(self.hostNamespace) && self.hostNamespace == oldSelf.hostNamespace)",fieldPath=".hostNamespace",message="hostNamespace cannot be changed or removed; keep the current value, or create a new cluster"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.controlPlaneEndpoint) || (has(self.controlPlaneEndpoint) && self.controlPlaneEndpoint == oldSelf.controlPlaneEndpoint)",fieldPath=".controlPlaneEndpoint",message="controlPlaneEndpoint is in the cluster's certificates and cannot be changed or removed; keep the current value, or create a new cluster"
// +kubebuilder:validation:XValidation:rule="!has(self.controlPlaneEndpoint) || !has(self.controlPlaneEndpoint.host) || !has(self.controlPlaneEndpoint.port) || !has(self.endpoint) || ((!has(self.endpoint.host) || self.endpoint.host == self.controlPlaneEndpoint.host) && (!has(self.endpoint.port) || self.endpoint.port == self.controlPlaneEndpoint.port))",fieldPath=".endpoint",message="endpoint.host and endpoint.port must be those of controlPlaneEndpoint, which is written once; leave them out, or create a new cluster"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.?endpoint.?type.orValue('ClusterIP') != 'NodePort' || has(self.endpoint.host) || has(self.controlPlaneEndpoint)",optionalOldSelf=true,fieldPath=".endpoint.host",message="type NodePort needs a host; set it to a name or an address of the super cluster's nodes"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !(self.?endpoint.?type.orValue('ClusterIP') in ['TLSRoute', 'Ingress']) || has(self.endpoint.host) || has(self.controlPlaneEndpoint)",optionalOldSelf=true,fieldPath=".endpoint.host",message="types TLSRoute and Ingress need a host; set it to a DNS name that leads to the shared load balancer"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?superCluster.?name.hasValue() || self.?superCluster.?kubeconfigSecretRef.hasValue() || self.?superCluster.?name.hasValue() && self.superCluster.name == oldSelf.superCluster.name",fieldPath=".superCluster.name",message="superCluster.name says where the cluster's data is and cannot be changed or removed; keep the current value, or use kubectl apply"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.superCluster) || has(oldSelf.superCluster.kubeconfigSecretRef) || !self.?superCluster.?kubeconfigSecretRef.hasValue()",fieldPath=".superCluster.kubeconfigSecretRef",message="superCluster.kubeconfigSecretRef cannot be added; create a new cluster"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?superCluster.?kubeconfigSecretRef.hasValue() || self.?superCluster.?kubeconfigSecretRef.hasValue() || has(oldSelf.superCluster.name)",fieldPath=".superCluster.kubeconfigSecretRef",message="superCluster.kubeconfigSecretRef can be removed only after name was set beside it; set name, and see that the NestedCluster is Ready"
type NestedClusterSpec struct {
	// tenantID ties this object to its host namespace. The manager writes a random value once.
	// Set it yourself only to adopt the data that deletionPolicy Retain left behind. With a tenantID of yours, no empty
	// tenant starts.
	// +optional
	// +kubebuilder:validation:MinLength=8
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	TenantID string `json:"tenantID,omitempty"`

	// hostNamespace is the namespace in the super cluster that holds the tenant's pods, volumes and keys.
	// The manager creates it and refuses one that is not this tenant's. A new one must begin with capn-. Written once; the default is made from
	// this object's namespace, name and tenantID.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	HostNamespace string `json:"hostNamespace,omitempty"`

	// controlPlaneEndpoint is the address of the tenant's API. Written once; the manager takes it from
	// the Cluster or from endpoint, and by default it is apiserver.<hostNamespace>.svc on port 6443.
	// +optional
	// +kubebuilder:validation:XValidation:rule="has(self.host) && has(self.port)",message="set both host and port, or leave controlPlaneEndpoint out"
	// +kubebuilder:validation:XValidation:rule="!has(self.host) || isIP(self.host) || self.host.matches('^[A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?$')",message="host must be a DNS name or an IP address, without a scheme or a port"
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// tenantAccess is what the tenant's administrators see of their control plane.
	// Full is what a kubeadm cluster offers: flags, logs, exec and port-forward.
	// HealthChecksOnly shows health alone, and allows only the port-forwards that KubeadmControlPlane needs.
	// +optional
	// +kubebuilder:default=Full
	TenantAccess TenantAccess `json:"tenantAccess,omitempty"`

	// deletionPolicy is what happens to the etcd volumes and keys when the cluster is deleted.
	// Delete removes the host namespace. Retain stops the pods and keeps the namespace, which a new
	// NestedCluster with the same name, tenantID and hostNamespace adopts.
	// +optional
	// +kubebuilder:default=Delete
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// initialRestore names a NestedRestore from whose backup a new tenant takes its data and its keys.
	// The tenant waits for it, and never starts empty. It has no effect once the tenant has had data.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	InitialRestore string `json:"initialRestore,omitempty"`

	ClusterSettings `json:",inline"`
}

// ClusterSettings is what a NestedCluster's spec and its template have in common.
//
// +kubebuilder:validation:XValidation:rule="has(self.superCluster) == has(oldSelf.superCluster)",fieldPath=".superCluster",message="superCluster cannot be added or removed; create a new cluster"
type ClusterSettings struct {
	// endpoint says how clients reach the tenant's API.
	// +optional
	// +kubebuilder:default={type: ClusterIP}
	Endpoint Endpoint `json:"endpoint,omitempty,omitzero"`

	// superCluster chooses the cluster that runs the pods. The default is the management cluster.
	// It cannot be added or removed later.
	// +optional
	SuperCluster SuperCluster `json:"superCluster,omitempty,omitzero"`

	// workers says what runs the tenant's own pods.
	// +optional
	// +kubebuilder:default={}
	Workers Workers `json:"workers,omitempty,omitzero"`

	// hibernated stops every pod of the tenant and keeps its data, its Machines and its addresses.
	// +optional
	Hibernated *bool `json:"hibernated,omitempty"`
}

// SuperCluster chooses the cluster that runs a tenant's pods.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.selector) || has(self.kubeconfigSecretRef)",message="give a name, a selector or a kubeconfigSecretRef, or leave superCluster out"
// +kubebuilder:validation:XValidation:rule="!has(self.selector) || !has(self.kubeconfigSecretRef)",message="give either a selector or a kubeconfigSecretRef"
type SuperCluster struct {
	// name is a NestedSuperCluster's. With a selector, the manager writes it once. It takes precedence over the other
	// fields, and cannot be changed unless there is a kubeconfigSecretRef beside it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// selector selects NestedSuperClusters by their labels, and {} selects all. The manager picks the one with the most
	// room among those that the policy allows.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// kubeconfigSecretRef is a Secret in this object's namespace that holds the super cluster's kubeconfig. A new tenant
	// needs a policy with superClusters.ownKubeconfigs for it. The kubeconfig must carry its credentials, and may name no
	// program, file or proxy.
	// +optional
	KubeconfigSecretRef SecretKeyReference `json:"kubeconfigSecretRef,omitempty,omitzero"`
}

// SecretKeyReference is one key of a Secret.
type SecretKeyReference struct {
	// name is the Secret's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// key is the entry to read.
	// +optional
	// +kubebuilder:default=value
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}

// TenantAccess is how much of the control plane the tenant can see.
// +kubebuilder:validation:Enum=Full;HealthChecksOnly
type TenantAccess string

// The levels of access.
const (
	TenantAccessFull             TenantAccess = "Full"
	TenantAccessHealthChecksOnly TenantAccess = "HealthChecksOnly"
)

// DeletionPolicy is what becomes of a deleted tenant's data.
// +kubebuilder:validation:Enum=Delete;Retain
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyDelete DeletionPolicy = "Delete"
	DeletionPolicyRetain DeletionPolicy = "Retain"
)

// NestedClusterStatus is the observed state of a NestedCluster.
type NestedClusterStatus struct {
	// conditions are Ready, EndpointReady, WithinPolicy, EtcdHasRoom, KeysAvailable, WritesAdmitted, Movable, SyncerReady, WorkersCanJoin and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// summary is what kubectl get shows.
	// +optional
	Summary Summary `json:"summary,omitempty,omitzero"`

	// initialization tells Cluster API when to go on.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// earlyStartAt is when the manager began to start the first Machine ahead of the KubeadmControlPlane. It is removed
	// once Cluster API has seen the NestedCluster provisioned.
	// +optional
	EarlyStartAt metav1.Time `json:"earlyStartAt,omitempty,omitzero"`

	// failureDomains are the zones of the super cluster's nodes.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`

	// policy names the NestedPolicy that applies to the tenant, or is built-in.
	// +optional
	Policy string `json:"policy,omitempty"`

	// superCluster names the NestedSuperCluster in which the manager has found the tenant.
	// +optional
	SuperCluster string `json:"superCluster,omitempty"`

	// workloadNamespace is the namespace in the super cluster that holds the pods of Virtual workers.
	// +optional
	WorkloadNamespace string `json:"workloadNamespace,omitempty"`
}

// Initialization reports first provisioning, as Cluster API's contract requires.
type Initialization struct {
	// provisioned turns true once and stays so. The Ready condition gives the current health.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// InCharge reports whether the NestedCluster runs its tenant: it is provisioned, or it has started the first Machine early.
// clusterctl does not move a status, so this is false for a NestedCluster that has yet to adopt its tenant.
func (c *NestedCluster) InCharge() bool {
	return c.Status.Initialization.Provisioned != nil || !c.Status.EarlyStartAt.IsZero()
}

// GetConditions returns the conditions.
func (c *NestedCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *NestedCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// NestedClusterList is a list of NestedClusters.
// +kubebuilder:object:root=true
type NestedClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedCluster `json:"items"`
}

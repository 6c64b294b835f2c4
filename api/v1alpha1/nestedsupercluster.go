package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NestedSuperCluster registers a cluster that can run tenants' pods. The operator owns it, and a NestedCluster chooses
// it by its name or its labels.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Cordoned",type=boolean,JSONPath=`.spec.cordoned`
// +kubebuilder:printcolumn:name="Tenants",type=integer,JSONPath=`.status.tenants`
// +kubebuilder:printcolumn:name="Room",type=integer,JSONPath=`.status.room`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NestedSuperCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to reach the cluster, and how many tenants it takes.
	// +required
	Spec NestedSuperClusterSpec `json:"spec"`

	// status is what the manager last observed.
	// +optional
	Status NestedSuperClusterStatus `json:"status,omitempty"`
}

// NestedSuperClusterSpec is a cluster's credentials and its limits.
type NestedSuperClusterSpec struct {
	// kubeconfigSecretRef is a Secret in the manager's namespace that holds the cluster's kubeconfig.
	// The kubeconfig must carry its credentials, and may name no program, file or proxy.
	// +required
	KubeconfigSecretRef SecretKeyReference `json:"kubeconfigSecretRef"`

	// maxTenants is the most tenants that the cluster takes. Lowering it removes none.
	// +optional
	// +kubebuilder:default=100
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	MaxTenants int32 `json:"maxTenants,omitempty"`

	// cordoned keeps new tenants away. Those that the cluster has go on as before.
	// +optional
	Cordoned bool `json:"cordoned,omitempty"`
}

// NestedSuperClusterStatus is the observed state of a NestedSuperCluster.
type NestedSuperClusterStatus struct {
	// conditions has Ready, which is True while the manager is connected to the cluster and finds no fault with this object.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// clusterID is the UID of the cluster's namespace kube-system.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ClusterID string `json:"clusterID,omitempty"`

	// tenants is how many host namespaces the cluster has, whoever manages them. Retained ones count.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Tenants *int32 `json:"tenants,omitempty"`

	// room is how many more tenants the cluster would take now.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Room *int32 `json:"room,omitempty"`
}

// GetConditions returns the conditions.
func (c *NestedSuperCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *NestedSuperCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// NestedSuperClusterList is a list of NestedSuperClusters.
// +kubebuilder:object:root=true
type NestedSuperClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedSuperCluster `json:"items"`
}

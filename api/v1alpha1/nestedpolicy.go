package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BuiltInPolicy is what a NestedCluster's status.policy says when no NestedPolicy selects its namespace.
const BuiltInPolicy = "built-in"

// NestedPolicy holds the operator's rules for the tenants of some namespaces of the management cluster.
// A field that is left out has its built-in value, and an empty list allows nothing.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=cluster-api,path=nestedpolicies
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Selector",type=string,JSONPath=`.spec.namespaceSelector`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'built-in'",message="metadata.name: built-in stands for the rules that apply without a NestedPolicy; choose another name"
type NestedPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec selects namespaces, and has the rules for their tenants.
	// +required
	Spec NestedPolicySpec `json:"spec"`
}

// NestedPolicySpec is a choice of namespaces, and their rules.
type NestedPolicySpec struct {
	// namespaceSelector selects namespaces of the management cluster by their labels. An empty one, {}, selects all.
	// +required
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`

	// priority decides among the policies that select a namespace. The highest applies, and among equals the first
	// by name. Policies are never merged.
	// +optional
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=-1000000
	// +kubebuilder:validation:Maximum=1000000
	Priority int32 `json:"priority,omitempty"`

	PolicyRules `json:",inline"`
}

// The lists below have omitzero, and not omitempty, so that an empty list stays apart from one that is left out.

// PolicyRules are what a policy allows its tenants, and what it gives them.
type PolicyRules struct {
	// imageRepositories are where the images of control planes and sidecars may come from. Each is a registry, or a path in one, and
	// "*" allows all. The built-in list has registry.k8s.io and the manager's --image-mirror.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	ImageRepositories []ImageRepository `json:"imageRepositories,omitzero"`

	// priorityClasses are those that a machine template may name, beside the one in placement. "*" allows all.
	// The built-in list is empty.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	PriorityClasses []ClassName `json:"priorityClasses,omitzero"`

	// runtimeClasses are those that a machine template may name, beside the one in placement. "*" allows all.
	// The built-in list is empty.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	RuntimeClasses []ClassName `json:"runtimeClasses,omitzero"`

	// storageClasses are those that a machine template may name. A template that names none gets the super cluster's
	// default class. The built-in list has "*", which allows all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	StorageClasses []ClassName `json:"storageClasses,omitzero"`

	// tolerableTaints are the keys of the taints that a machine template may tolerate. The built-in list has "*", which
	// allows every key except CriticalAddonsOnly and those under kubernetes.io, such as node roles. List those by name.
	// A toleration without a key is never allowed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:XValidation:rule="self == '*' || !format.qualifiedName().validate(self).hasValue()",message="write a taint's key, such as example.com/pool, or *"
	TolerableTaints []string `json:"tolerableTaints,omitzero"`

	// placement is given to every new machine. Its nodeSelector and tolerations are added to the template's, and its
	// classes apply where the template names none. The built-in priorityClassName is capn-control-plane.
	// +optional
	Placement PolicyPlacement `json:"placement,omitempty,omitzero"`

	// podMetadata limits the labels and annotations that a machine template gives its pods.
	// +optional
	PodMetadata PodMetadataPolicy `json:"podMetadata,omitempty,omitzero"`

	// endpoints limits how tenants' APIs are exposed.
	// +optional
	Endpoints EndpointPolicy `json:"endpoints,omitempty,omitzero"`

	// hostNamespace is what the namespace of each control plane gets.
	// +optional
	HostNamespace HostNamespacePolicy `json:"hostNamespace,omitempty,omitzero"`

	// workloads is what the pods of virtual workers get.
	// +optional
	Workloads WorkloadPolicy `json:"workloads,omitempty,omitzero"`

	// backups says where the manager's own identity may be used.
	// +optional
	Backups BackupPolicy `json:"backups,omitempty,omitzero"`

	// maxTenants is how many tenants each selected namespace may have, counting retained data. The built-in value is 100.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	MaxTenants *int32 `json:"maxTenants,omitempty"`

	// superClusters says where new tenants may run.
	// +optional
	SuperClusters SuperClusterPolicy `json:"superClusters,omitempty,omitzero"`

	// trustedTenants lets workloads start in a super cluster that does not enforce NetworkPolicy. They can then reach
	// every pod of that cluster.
	// +optional
	TrustedTenants bool `json:"trustedTenants,omitempty"`
}

// ImageRepository is a registry or a path in one, such as registry.example.com/kubernetes, or "*".
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule="self == '*' || self.matches('^[a-zA-Z0-9][-.a-zA-Z0-9]*(:[0-9]+)?(/[-._a-z0-9]+)*/?$')",message="write a registry or a path in one, such as registry.example.com/kubernetes, with no scheme or tag; or *"
type ImageRepository = string

// ClassName is the name of a class in the super cluster, or "*".
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:XValidation:rule="self == '*' || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')",message="write the name of a class, in lower case, or *"
type ClassName = string

// PolicyPlacement is a Placement that the operator sets.
// +kubebuilder:validation:XValidation:rule="!has(self.nodeSelector) || self.nodeSelector.all(key, !format.qualifiedName().validate(key).hasValue())",fieldPath=".nodeSelector",message="write each key as a label's key, such as example.com/pool"
// +kubebuilder:validation:XValidation:rule="!has(self.tolerations) || self.tolerations.all(t, !has(t.effect) || size(t.effect) == 0 || t.effect == 'NoSchedule' || t.effect == 'PreferNoSchedule' || t.effect == 'NoExecute')",fieldPath=".tolerations",message="an effect must be NoSchedule, PreferNoSchedule or NoExecute"
// +kubebuilder:validation:XValidation:rule="!has(self.tolerations) || self.tolerations.all(t, has(t.operator) && t.operator == 'Exists' ? !has(t.value) || size(t.value) == 0 : (!has(t.operator) || t.operator == 'Equal') && has(t.key) && size(t.key) > 0)",fieldPath=".tolerations",message="give each toleration the operator Exists and no value, or the operator Equal and a key"
type PolicyPlacement struct {
	Placement `json:",inline"`
}

// EndpointPolicy limits how tenants are exposed.
type EndpointPolicy struct {
	// types are allowed beside ClusterIP. The built-in list has them all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Types []EndpointType `json:"types,omitzero"`

	// domains hold the host names that a TLSRoute, an Ingress or external-dns may claim for a tenant. "*" allows all.
	// The built-in list is empty.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule="self == '*' || !format.dns1123Subdomain().validate(self).hasValue()",message="write a domain in lower case, such as clusters.example.com, or *"
	Domains []string `json:"domains,omitzero"`

	// annotations are the keys that spec.endpoint.annotations may have. The built-in list is empty.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Annotations []AnnotationKey `json:"annotations,omitzero"`
}

// AnnotationKey is an annotation's key. One that ends in * stands for all the keys that begin with the rest.
// +kubebuilder:validation:MaxLength=317
// +kubebuilder:validation:XValidation:rule="self.matches('^([-._/a-zA-Z0-9]+[*]?|[*])$')",message="write an annotation's key, or its beginning and a *"
type AnnotationKey = string

// HostNamespacePolicy is what every host namespace gets.
type HostNamespacePolicy struct {
	// prefixes are what the name of a new host namespace may begin with, beside capn-.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^[a-z0-9][-a-z0-9]*$')",message="write the beginning of a namespace's name, such as team-a-"
	Prefixes []string `json:"prefixes,omitzero"`

	// labels go on the host namespace and on the workload namespace.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self.all(key, !format.qualifiedName().validate(key).hasValue())",message="write each key as a label's key, such as example.com/team"
	Labels map[string]string `json:"labels,omitempty"`

	// annotations go on the host namespace and on the workload namespace.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self.all(key, !format.qualifiedName().validate(key.lowerAscii()).hasValue())",message="write each key as an annotation's key, such as example.com/owner"
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('capn.cluster.x-k8s.io/'))",message="keys under capn.cluster.x-k8s.io hold the state of a tenant; remove them"
	Annotations map[string]string `json:"annotations,omitempty"`

	// quota has the hard limits of the namespace's ResourceQuota. Each replaces the built-in limit of its name.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// egress is where the control plane may connect, besides itself and DNS.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:XValidation:rule="has(self.to) && size(self.to) > 0 || has(self.ports) && size(self.ports) > 0",message="an empty rule would allow everything; give it to or ports"
	// +kubebuilder:validation:items:XValidation:rule="(!has(self.to) || size(self.to) > 0) && (!has(self.ports) || size(self.ports) > 0)",message="a NetworkPolicy reads an empty list as everything; fill it in, or remove the list or the rule"
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitzero"`

	// metricsFrom are those who may scrape the components. If there are none, new machines serve no metrics.
	// +optional
	// +listType=atomic
	MetricsFrom []networkingv1.NetworkPolicyPeer `json:"metricsFrom,omitzero"`
}

// BackupPolicy says where a backup needs no credentials of the team's.
type BackupPolicy struct {
	// platformStores are the folders that the teams may reach with the manager's identity. The built-in list is empty.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	PlatformStores []PlatformStore `json:"platformStores,omitzero"`
}

// PlatformStore is a folder of a bucket.
type PlatformStore struct {
	// endpoint is the service's URL, as a backup's store has it.
	// +required
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?# ]+/?$')",message="write endpoint as https://HOST[:PORT], without the bucket"
	Endpoint string `json:"endpoint"`

	// bucket is the bucket's name.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$`
	Bucket string `json:"bucket"`

	// prefix is the folder. Write {namespace} in it, such as backups/{namespace}, to give each team a folder of its own.
	// +required
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.replace('{namespace}', 'x').matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*(/|$))+$')",message="write prefix as folders of letters, digits, dots, dashes and underscores, such as backups/{namespace}"
	Prefix string `json:"prefix"`
}

// SuperClusterPolicy says where new tenants may run.
type SuperClusterPolicy struct {
	// managementCluster is whether a NestedCluster without spec.superCluster may run in the management cluster.
	// The built-in value is true.
	// +optional
	ManagementCluster *bool `json:"managementCluster,omitempty"`

	// selectors allow the NestedSuperClusters that any of them selects. The built-in list has {}, which selects all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Selectors []metav1.LabelSelector `json:"selectors,omitzero"`

	// ownKubeconfigs is whether a new tenant may have spec.superCluster.kubeconfigSecretRef, which makes the manager
	// connect to an address of its author's choice.
	// +optional
	OwnKubeconfigs bool `json:"ownKubeconfigs,omitempty"`
}

// NestedPolicyList is a list of NestedPolicies.
// +kubebuilder:object:root=true
type NestedPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedPolicy `json:"items"`
}

package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WorkloadPolicy is what the pods of virtual workers get in the super cluster. A list that is left out is empty,
// unless its description says otherwise.
type WorkloadPolicy struct {
	// podSecurity is the Pod Security level to enforce. The built-in level is baseline. There is no privileged,
	// because such a pod could read the keys of every control plane on its node.
	// +optional
	// +kubebuilder:validation:Enum=baseline;restricted
	PodSecurity string `json:"podSecurity,omitempty"`

	// quota has the hard limits of each tenant's ResourceQuota. Each replaces the built-in limit of its name.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`

	// defaultResources go to the containers that name none. A resource that has neither a request nor a limit here
	// gets the built-in ones.
	// +optional
	DefaultResources Resources `json:"defaultResources,omitempty,omitzero"`

	// placement is given to every pod. The built-in priorityClassName is capn-workload.
	// +optional
	Placement PolicyPlacement `json:"placement,omitempty,omitzero"`

	// runtimeClasses are those that a pod may name, beside the one in placement. "*" allows all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	RuntimeClasses []ClassName `json:"runtimeClasses,omitzero"`

	// sharedImages are the repositories whose images a pod may take from its node's cache. Any other image is pulled at
	// each start, with the pod's own credentials. The built-in list has registry.k8s.io and the manager's --image-mirror.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	SharedImages []ImageRepository `json:"sharedImages,omitzero"`

	// ingressFrom are those outside a tenant who may call its pods.
	// +optional
	// +listType=atomic
	IngressFrom []networkingv1.NetworkPolicyPeer `json:"ingressFrom,omitzero"`

	// egressTo is what the pods may call outside their tenant.
	// +optional
	// +listType=atomic
	EgressTo []networkingv1.NetworkPolicyPeer `json:"egressTo,omitzero"`

	// dnsServers are the CIDRs in which the pods may call port 53, and no other. List the nodes' DNS servers. If egressTo has
	// the block 0.0.0.0/0, the built-in list has the fixed addresses of the resolvers of AWS, Azure and Google Cloud.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=43
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self) && string(cidr(self).masked()) == self",message="write each as a CIDR, such as 192.0.2.53/32"
	DNSServers []string `json:"dnsServers,omitzero"`

	// endpointRanges are the CIDRs to which a Service without a selector may lead, besides the tenant's pods.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=43
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self)",message="write each range as a CIDR, such as 192.0.2.0/24"
	EndpointRanges []string `json:"endpointRanges,omitzero"`

	// ingressDomains hold the host names that an Ingress, an HTTPRoute or a custom resource may claim. They may contain {tenantID}, {namespace} and {name}.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule="!format.dns1123Subdomain().validate(self.replace('{tenantID}', 'x').replace('{namespace}', 'x').replace('{name}', 'x')).hasValue()",message="write a domain in lower case, such as {name}.{namespace}.apps.example.com"
	IngressDomains []string `json:"ingressDomains,omitzero"`

	// ingressClassName is the class of every Ingress that names no offered class. The default is the super cluster's.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	IngressClassName string `json:"ingressClassName,omitempty"`

	// storageClasses are offered to tenants, and "*" offers all. If the list is left out, the super cluster's default class is.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	StorageClasses []ClassName `json:"storageClasses,omitzero"`

	// keepDeletedVolumes is how long a tenant with a backup schedule keeps the data of a deleted claim. 0s keeps none.
	// The built-in value is 24h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$`
	KeepDeletedVolumes *metav1.Duration `json:"keepDeletedVolumes,omitempty"`

	// drainPatience is how long a tenant's PodDisruptionBudgets protect its pods on a super node that is cordoned. It is
	// also the longest grace period that a pod gets. The built-in value is 1h.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$`
	DrainPatience *metav1.Duration `json:"drainPatience,omitempty"`

	// annotations are the keys that are copied from a tenant's objects to the super cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Annotations []AnnotationKey `json:"annotations,omitzero"`

	// offers are objects of the super cluster that each tenant gets a read-only copy of.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Offers []Offer `json:"offers,omitzero"`

	// customResources are namespaced kinds whose spec is copied to the super cluster, and whose status is copied back.
	// Each tenant gets their CustomResourceDefinitions.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:XValidation:rule="self.group.contains('.') && size(self.version) > 0 && size(self.kind) > 0",message="give the group, version and kind of a custom resource"
	CustomResources []CustomResource `json:"customResources,omitzero"`

	// syncer limits what each tenant's syncer puts into the super cluster.
	// +optional
	Syncer SyncerPolicy `json:"syncer,omitempty,omitzero"`
}

// SyncerPolicy limits a syncer's use of the super cluster's API and etcd.
type SyncerPolicy struct {
	// storedBytes is the most that all of a tenant's copies may take up together. The built-in value is 64Mi.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!string(self).matches('[eE].{4}') && isQuantity(string(self)) && !quantity(string(self)).isLessThan(quantity('1Mi'))",message="storedBytes must be at least 1Mi; write it with a unit, such as 64Mi"
	StoredBytes *resource.Quantity `json:"storedBytes,omitempty"`

	// requestsPerSecond is the rate of the syncer's requests, for all kinds together. A large write counts as several.
	// The built-in value is 100.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	RequestsPerSecond int32 `json:"requestsPerSecond,omitempty"`
}

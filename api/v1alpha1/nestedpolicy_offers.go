package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Offer names an object of the super cluster that appears in tenants.
//
// +kubebuilder:validation:XValidation:rule="has(self.__namespace__) == (self.kind != 'IngressClass')",message="give a namespace for every kind but IngressClass"
// +kubebuilder:validation:XValidation:rule="!has(self.tenantNamespace) || self.kind != 'IngressClass'",message="an IngressClass has no namespace; remove tenantNamespace"
type Offer struct {
	// kind is Secret, ConfigMap, Service, IngressClass or Gateway.
	// +required
	Kind OfferKind `json:"kind"`

	// namespace is the object's in the super cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// name is the object's in the super cluster.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// tenantNamespace is the copy's namespace in the tenant, which is created if it is missing. The default is namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	TenantNamespace string `json:"tenantNamespace,omitempty"`

	// tenantName is the copy's name in the tenant. The default is name.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	TenantName string `json:"tenantName,omitempty"`
}

// Source returns the key of the object in the super cluster.
func (o Offer) Source() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// InTenant returns the key of the object's copy in a tenant.
func (o Offer) InTenant() types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(o.TenantNamespace, o.Namespace), Name: cmp.Or(o.TenantName, o.Name)}
}

// OfferKind is a kind of object that can be offered.
// +kubebuilder:validation:Enum=Secret;ConfigMap;Service;IngressClass;Gateway
type OfferKind string

// The kinds that can be offered.
const (
	OfferSecret       OfferKind = "Secret"
	OfferConfigMap    OfferKind = "ConfigMap"
	OfferService      OfferKind = "Service"
	OfferIngressClass OfferKind = "IngressClass"
	OfferGateway      OfferKind = "Gateway"
)

// CustomResource is a kind whose objects an operator in the super cluster serves for tenants.
type CustomResource struct {
	// group is the kind's API group, such as cert-manager.io.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`

	// version is the one version that tenants use.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version"`

	// kind is its name, such as Certificate.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// references are the fields that name other objects of the same namespace. In the super cluster they name the copies.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	References []FieldReference `json:"references,omitempty"`

	// hostNames are the fields whose values must be within ingressDomains.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	HostNames []FieldPath `json:"hostNames,omitempty"`

	// returnedSecrets are the Secrets that the operator makes for an object. Each is copied to the object's namespace in the tenant.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	ReturnedSecrets []ReturnedSecret `json:"returnedSecrets,omitempty"`
}

// GroupVersionKind returns the kind in the form that clients take.
func (c CustomResource) GroupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: c.Group, Version: c.Version, Kind: c.Kind}
}

// FieldPath is the names of nested fields with dots between them, such as spec.issuerRef.name. Where a field is a list,
// the path leads into each of its items.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^spec(\.[-_A-Za-z0-9]+)+$`
type FieldPath string

// FieldReference is a field that names another object.
type FieldReference struct {
	// path leads to the field.
	// +required
	Path FieldPath `json:"path"`

	// kind is that of the named object. A Secret or a ConfigMap is copied along. Namespace is for a field that may only name
	// the object's own namespace. Any other kind must be one that is synced, such as Service or another custom resource.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Za-z0-9]*$`
	Kind string `json:"kind"`
}

// ReturnedSecret says how the operator of a custom resource names a Secret that it makes.
//
// +kubebuilder:validation:XValidation:rule="has(self.path) != has(self.suffix)",message="give either path or suffix"
type ReturnedSecret struct {
	// path leads to the field in which the object names the Secret.
	// +optional
	Path FieldPath `json:"path,omitempty"`

	// suffix is for a Secret whose name is the object's own followed by this text.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-.a-z0-9]*[a-z0-9]$`
	Suffix string `json:"suffix,omitempty"`
}

package v1alpha1

// Labels on objects in the super cluster.
const (
	// TenantLabel holds the tenantID. It is on the host namespace and on everything in it.
	TenantLabel = "capn.cluster.x-k8s.io/tenant"
	// MachineLabel holds the name of a machine's objects in the host namespace.
	MachineLabel = "capn.cluster.x-k8s.io/machine"
	// PodLabel tells a machine's two pods apart: "api" or "controllers".
	PodLabel = "capn.cluster.x-k8s.io/pod"
	// ServingLabel is "true" on the pods that back the control plane endpoint.
	ServingLabel = "capn.cluster.x-k8s.io/serving"
)

// Annotations that the manager writes.
const (
	// OwnerAnnotation, on a host namespace, is the "namespace/name" of its NestedCluster.
	OwnerAnnotation = "capn.cluster.x-k8s.io/owner"
	// RetainedAnnotation is on a host namespace that deletionPolicy Retain left behind, until a machine of its
	// adopter serves. While it is there, deleting the NestedCluster keeps the namespace.
	RetainedAnnotation = "capn.cluster.x-k8s.io/retained"
	// FoundedAnnotation names the machine that started the tenant's etcd. While it is on the NestedCluster or
	// on the host namespace, no empty etcd starts.
	FoundedAnnotation = "capn.cluster.x-k8s.io/etcd-founded-by"
	// DrainHookAnnotation holds a deleting Machine until its API server has closed its connections.
	DrainHookAnnotation = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/capn-drain"
)

// Finalizers.
const (
	NestedClusterFinalizer = "capn.cluster.x-k8s.io/nestedcluster"
	NestedMachineFinalizer = "capn.cluster.x-k8s.io/nestedmachine"
)

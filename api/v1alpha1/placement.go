package v1alpha1

// Annotations that the manager writes on a NestedCluster with a remote super cluster, before it creates anything there.
const (
	// SuperClusterIDAnnotation is the UID of kube-system in the cluster that has the host namespace. The manager takes no
	// other cluster for the tenant's, wherever the kubeconfig leads.
	SuperClusterIDAnnotation = "capn.cluster.x-k8s.io/super-cluster-id"
	// OwnKubeconfigAnnotation is the manager's signature of the NestedCluster's UID. It lets a tenant that was allowed its
	// kubeconfigSecretRef keep that when the policy changes.
	OwnKubeconfigAnnotation = "capn.cluster.x-k8s.io/own-kubeconfig"
)

// NestedSuperClusterFinalizer keeps a NestedSuperCluster for as long as tenants depend on it.
const NestedSuperClusterFinalizer = "capn.cluster.x-k8s.io/nestedsupercluster"

// Reasons of a NestedCluster's Ready condition that concern its super cluster.
const (
	WaitingForSuperClusterReason    = "WaitingForSuperCluster"
	SuperClusterNotAllowedReason    = "SuperClusterNotAllowed"
	SuperClusterNotRegisteredReason = "SuperClusterNotRegistered"
	// SuperClusterChangedReason is also a NestedSuperCluster's.
	SuperClusterChangedReason = "SuperClusterChanged"
)

// DuplicateReason goes with a NestedSuperCluster whose cluster an older one has registered.
const DuplicateReason = "Duplicate"

package controllers

// What the manager reads and writes on the management side. It cannot list or watch Secrets.
//
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedclusters;nestedmachines;nestedbackupschedules;nestedrestores,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedclusters/status;nestedmachines/status;nestedmachinetemplates/status;nestedbackups/status;nestedbackupschedules/status;nestedrestores/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedbackups,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedmachinetemplates,verbs=list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedpolicies,verbs=list;watch;create
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedsuperclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedsuperclusters/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=get;list;watch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kubeadmconfigs,verbs=get
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// In an early start, the manager creates a tenant's first Machine on behalf of the KubeadmControlPlane.
//
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=create
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=kubeadmconfigs,verbs=create
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedmachines,verbs=create

// OwnerReferencesPermissionEnforcement lets only those give an object an owner who may delete it. A move's gate Secret changes
// its owner. The admission policy in config/confined still refuses to delete any Secret beside a Cluster.
//
// +kubebuilder:rbac:groups="",resources=secrets,verbs=delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=nestedbackupschedules;nestedrestores,verbs=delete

// A tenant that is older than the definition of NestedPolicy keeps its own kubeconfig, and the definition of another
// provider's kind says which of its versions to use.
//
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

// The source of a move gives the target a token. The admission policy in config/confined limits this to host namespaces.
//
// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,verbs=create

// The metrics endpoint checks its callers.
//
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

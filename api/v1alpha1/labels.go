package v1alpha1

// Labels on objects in the super cluster.
const (
	// TenantLabel holds the tenantID. It is on the host namespace and on everything in it.
	TenantLabel = "capn.cluster.x-k8s.io/tenant"
	// MachineLabel holds the name of a machine's objects in the host namespace.
	MachineLabel = "capn.cluster.x-k8s.io/machine"
	// PodLabel tells a machine's two pods apart: "api" or "controllers". The pod that copies its volume is "volume",
	// a worker's is "worker", the syncer's is "syncer", and a konnectivity server's is "konnectivity".
	PodLabel = "capn.cluster.x-k8s.io/pod"
	// ServingLabel is "true" on the pods that back the control plane endpoint, each for the named ports that it has.
	ServingLabel = "capn.cluster.x-k8s.io/serving"
	// PromotedLabel is "true" on an api pod whose API server had to wait for the promotion of its etcd member.
	PromotedLabel = "capn.cluster.x-k8s.io/promoted"
	// SidecarsLabel is "true" on an api pod that has sidecars.
	SidecarsLabel = "capn.cluster.x-k8s.io/sidecars"
	// WorkloadsLabel is "true" on a namespace that holds a tenant's workloads.
	WorkloadsLabel = "capn.cluster.x-k8s.io/workloads"
	// ClusterNamespaceLabel holds the Cluster's namespace on a host or workload namespace. Cluster API's label
	// cluster.x-k8s.io/cluster-name has its name.
	ClusterNamespaceLabel = "capn.cluster.x-k8s.io/cluster-namespace"
	// DrainOverdueLabel is "true" on a pod whose super node has been cordoned for longer than the policy's drainPatience.
	// No PodDisruptionBudget of a tenant selects such a pod.
	DrainOverdueLabel = "capn.cluster.x-k8s.io/drain-overdue"
)

// WorkerLabel is "true" on the Nodes of a tenant whose pods run in the super cluster.
const WorkerLabel = "capn.cluster.x-k8s.io/virtual-worker"

// Annotations of a virtual node.
const (
	// RunsDaemonsAnnotation is "true" on a control plane machine's Node that takes the pods of DaemonSets.
	RunsDaemonsAnnotation = "capn.cluster.x-k8s.io/runs-daemons"
	// RemovableAnnotation is "true" on a control plane machine's Node that may be deleted. A tenant with external workers
	// refuses the deletion of one without it.
	RemovableAnnotation = "capn.cluster.x-k8s.io/removable"
	// DevicesAnnotation lists the extended resources that a worker has from its NestedMachine. Any other in the Node's
	// capacity was put there by the tenant, and means nothing to the super cluster.
	DevicesAnnotation = "capn.cluster.x-k8s.io/devices"
)

// OfferedLabel is "true" on the objects that a tenant has from its policy's offers, and on the definitions of their kinds.
const OfferedLabel = "capn.cluster.x-k8s.io/offered"

// ScheduleLabel names the NestedBackupSchedule that made a NestedBackup.
const ScheduleLabel = "capn.cluster.x-k8s.io/schedule"

// Annotations that the manager writes.
const (
	// OwnerAnnotation, on a host namespace, is the "namespace/name" of its NestedCluster.
	OwnerAnnotation = "capn.cluster.x-k8s.io/owner"
	// RetainedAnnotation is on a host namespace that deletionPolicy Retain left behind, until a machine of its
	// adopter serves. While it is there, deleting the NestedCluster keeps the namespace.
	RetainedAnnotation = "capn.cluster.x-k8s.io/retained"
	// EtcdBootstrappedByAnnotation names the machine that bootstrapped the tenant's etcd. While it is on the NestedCluster or
	// on the host namespace, no empty etcd starts.
	EtcdBootstrappedByAnnotation = "capn.cluster.x-k8s.io/etcd-founded-by"
	// ManagerAnnotation, on a host namespace, is the UID of kube-system in the management cluster that runs it.
	ManagerAnnotation = "capn.cluster.x-k8s.io/manager"
	// MoveTargetAnnotation is on a host namespace that a tenant is moving into. It is MoveTargetCopying while no pod may
	// start on the volumes, then MoveTargetCopied until the tenant serves.
	MoveTargetAnnotation = "capn.cluster.x-k8s.io/arrival"
	// MoveLeaseUIDAnnotation, on a host namespace, is the UID of the Lease of the move that created the namespace.
	MoveLeaseUIDAnnotation = "capn.cluster.x-k8s.io/offer"
	// AdoptingAnnotation keeps a moved or restored NestedCluster from being Ready until its Machines have recovered.
	AdoptingAnnotation = "capn.cluster.x-k8s.io/adopting"
	// WakingAnnotation does the same for a tenant that was hibernated or restored.
	WakingAnnotation = "capn.cluster.x-k8s.io/waking"
	// StoppedAnnotation is on a host namespace in which no machine may start. Its value is the reason.
	StoppedAnnotation = "capn.cluster.x-k8s.io/stopped"
	// RestoreAnnotation, on a host namespace, says how far a NestedRestore has come.
	RestoreAnnotation = "capn.cluster.x-k8s.io/restore"
	// HandledRestoresAnnotation, on a NestedCluster and on its host namespace, has a hash of the name of each NestedRestore
	// that is not to run again.
	HandledRestoresAnnotation = "capn.cluster.x-k8s.io/restored"
	// HeldSecretAnnotation, on a NestedCluster, names the kubeconfig Secret that has its finalizer.
	HeldSecretAnnotation = "capn.cluster.x-k8s.io/held-secret"
	// CleanedUpAnnotation is on a deleting NestedCluster that has no more need of its super cluster.
	CleanedUpAnnotation = "capn.cluster.x-k8s.io/cleaned-up"
	// CopiedAnnotationsAnnotation lists the annotations that an object has from spec.endpoint, or from a tenant's object.
	CopiedAnnotationsAnnotation = "capn.cluster.x-k8s.io/copied-annotations"
	// APIAddressAnnotation, on a host namespace, is the endpoint's ClusterIP, which workloads keep for life.
	APIAddressAnnotation = "capn.cluster.x-k8s.io/api-address"
	// RenewAtAnnotation is when the certificates of a worker or of the syncer, or the tokens of a pod, are due.
	RenewAtAnnotation = "capn.cluster.x-k8s.io/renew-at"
	// SecretFilesAnnotation is on a NestedMachine, and has a digest of the files that the machine took from Secrets.
	SecretFilesAnnotation = "capn.cluster.x-k8s.io/secret-files"
	// SecretsChangedAnnotation, on an api pod, changes with its sidecars' Secrets, which makes the kubelet update their files.
	SecretsChangedAnnotation = "capn.cluster.x-k8s.io/secrets-changed"
	// WorkerInfrastructureAnnotation has the tenantID. It is on the cluster object that the manager has made for the provider
	// of external workers, and from just before that on the NestedCluster.
	WorkerInfrastructureAnnotation = "capn.cluster.x-k8s.io/worker-infrastructure"
	// ClusterGenerationAnnotation, on that cluster object, has the Cluster's UID and generation.
	ClusterGenerationAnnotation = "capn.cluster.x-k8s.io/cluster-generation"
	// RecheckAnnotation, on a Machine, is when KubeadmControlPlane was last prompted to look at the tenant again.
	RecheckAnnotation = "capn.cluster.x-k8s.io/recheck"
	// DrainHookAnnotation holds a deleting Machine until its API server has closed its connections.
	DrainHookAnnotation = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/capn-drain"
	// PortClosedAnnotation is "true" on an api pod whose API server was seen to finish its requests and close its port.
	PortClosedAnnotation = "capn.cluster.x-k8s.io/port-closed"
)

// The values of MoveTargetAnnotation.
const (
	MoveTargetCopying = "copying"
	MoveTargetCopied  = "copied"
)

// MoveSecretType is the type of a move's two Secrets. clusterctl carries the credentials for the source in one of them.
const MoveSecretType = "capn.cluster.x-k8s.io/carrier"

// Finalizers.
const (
	NestedClusterFinalizer = "capn.cluster.x-k8s.io/nestedcluster"
	NestedMachineFinalizer = "capn.cluster.x-k8s.io/nestedmachine"
	NestedRestoreFinalizer = "capn.cluster.x-k8s.io/nestedrestore"
	// SecretFinalizerPrefix and a tenantID keep a super cluster's kubeconfig until that tenant is cleaned up.
	SecretFinalizerPrefix = "capn.cluster.x-k8s.io/"
)

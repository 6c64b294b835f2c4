package v1alpha1

// Condition types. Both kinds also report Cluster API's Paused condition.
const (
	// ReadyCondition on a NestedCluster means that its host namespace and endpoint exist, whatever the health of
	// its machines. On a NestedMachine it means that all its containers are ready.
	ReadyCondition = "Ready"
	// SettingsHonouredCondition on a NestedMachine is False, with a list, when kubeadm settings that mean
	// nothing for a pod were left out. It does not affect readiness.
	SettingsHonouredCondition = "SettingsHonoured"
	// EndpointReadyCondition on a NestedCluster is False while spec.endpoint is not in effect. Once the tenant
	// is provisioned, it does not affect readiness.
	EndpointReadyCondition = "EndpointReady"
	// MovableCondition on a NestedCluster says what clusterctl move would do with the tenant.
	MovableCondition = "Movable"
	// SyncerReadyCondition on a NestedCluster with Virtual workers is True while its syncer runs.
	// It does not affect readiness.
	SyncerReadyCondition = "SyncerReady"

	// WorkersCanJoinCondition on a NestedCluster with External workers is True while a konnectivity server runs, and
	// the tenant has the agents' DaemonSet and the API's addresses. It does not affect readiness.
	WorkersCanJoinCondition = "WorkersCanJoin"
)

// Reasons of either kind's Ready condition.
const (
	ReadyReason         = "Ready"
	DeletingReason      = "Deleting"
	InternalErrorReason = "InternalError"
	UnsupportedReason   = "Unsupported"

	InvalidConfigurationReason    = "InvalidConfiguration"
	RefusedBySuperClusterReason   = "RefusedBySuperCluster"
	SuperClusterUnreachableReason = "SuperClusterUnreachable"
	ManagedElsewhereReason        = "ManagedElsewhere"
	MovedAwayReason               = "MovedAway"
	MovingReason                  = "Moving"
)

// Reasons of a NestedCluster's Ready condition.
const (
	WaitingForClusterReason     = "WaitingForCluster"
	HostNamespaceConflictReason = "HostNamespaceConflict"
	HostNamespaceLostReason     = "HostNamespaceLost"
	KeysConflictReason          = "KeysConflict"
	WaitingForEndpointReason    = "WaitingForEndpoint"
	MoveStalledReason           = "MoveStalled"
	MachinesMismatchReason      = "MachinesMismatch"
	AdoptingReason              = "Adopting"
)

// Reasons of a NestedMachine's Ready condition.
const (
	WaitingForMachineReason               = "WaitingForMachine"
	WaitingForClusterInfrastructureReason = "WaitingForClusterInfrastructure"
	WaitingForBootstrapDataReason         = "WaitingForBootstrapData"
	JoiningEtcdReason                     = "JoiningEtcd"
	WaitingForVolumeReason                = "WaitingForVolume"
	VolumeLostReason                      = "VolumeLost"
	VolumeEmptyReason                     = "VolumeEmpty"
	UnschedulableReason                   = "Unschedulable"
	SuperNodeLostReason                   = "SuperNodeLost"
	StartingReason                        = "Starting"
	ContainerFailedReason                 = "ContainerFailed"
)

// Reasons of the SettingsHonoured condition.
const (
	AllHonouredReason     = "AllHonoured"
	SettingsLeftOutReason = "SettingsLeftOut"
)

// Reasons of the Movable condition. With the first two it is True.
const (
	PodsStayReason         = "PodsStay"
	TenantFollowsReason    = "TenantFollows"
	EndpointBoundReason    = "EndpointBound"
	WorkloadsBoundReason   = "WorkloadsBound"
	NoMoveSourceURLReason  = "NoMoveSourceURL"
	TenantNotSettledReason = "TenantNotSettled"
)

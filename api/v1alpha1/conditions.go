package v1alpha1

// Condition types. Every kind with a Ready condition also reports Cluster API's Paused condition.
const (
	// ReadyCondition on a NestedCluster means that its host namespace and endpoint exist, whatever the health of
	// its machines. On a NestedMachine it means that all its containers are ready. On a backup or a restore it
	// means that it is complete, and on a schedule that its newest backup has not failed.
	ReadyCondition = "Ready"
	// SettingsHonouredCondition on a NestedMachine is False, with a list, when kubeadm settings that mean
	// nothing for a pod were left out. It does not affect readiness.
	SettingsHonouredCondition = "SettingsHonoured"
	// EndpointReadyCondition on a NestedCluster is False while spec.endpoint is not in effect. Once the tenant
	// is provisioned, it does not affect readiness.
	EndpointReadyCondition = "EndpointReady"
	// WithinPolicyCondition on a NestedCluster is False, with a list, while the tenant has what its policy would not give
	// it now. It does not affect readiness.
	WithinPolicyCondition = "WithinPolicy"
	// MovableCondition on a NestedCluster says what clusterctl move would do with the tenant.
	MovableCondition = "Movable"
	// SyncerReadyCondition on a NestedCluster with Virtual workers is True while its syncer runs.
	// It does not affect readiness.
	SyncerReadyCondition = "SyncerReady"
	// OffersSyncedCondition is on a NestedCluster with Virtual workers whose policy has offers or custom resources. It is
	// False, with a list, while one of those cannot be synced. It does not affect readiness.
	OffersSyncedCondition = "OffersSynced"

	// EtcdHasRoomCondition on a NestedCluster is False while etcd refuses writes because its quota is full.
	// It does not affect readiness.
	EtcdHasRoomCondition = "EtcdHasRoom"

	// WorkersCanJoinCondition on a NestedCluster with External workers is True while a konnectivity server runs, the
	// tenant has the agents' DaemonSet and the API's addresses, and any cluster object of the workers' provider is ready.
	// It does not affect readiness.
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
	HibernatedReason              = "Hibernated"
	RestoringReason               = "Restoring"
	MovingReason                  = "Moving"
)

// Reasons of a NestedCluster's Ready condition.
const (
	WaitingForClusterReason     = "WaitingForCluster"
	WaitingToStartReason        = "WaitingToStart"
	HostNamespaceConflictReason = "HostNamespaceConflict"
	HostNamespaceLostReason     = "HostNamespaceLost"
	KeysConflictReason          = "KeysConflict"
	WaitingForEndpointReason    = "WaitingForEndpoint"
	MoveStalledReason           = "MoveStalled"
	MachinesMismatchReason      = "MachinesMismatch"
	WakingReason                = "Waking"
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

// WaitingForWorkerInfrastructureReason is that of the WorkersCanJoin condition while the cluster object of the workers'
// provider is not ready.
const WaitingForWorkerInfrastructureReason = "WaitingForWorkerInfrastructure"

// CannotSyncReason is that of the OffersSynced condition while an offer or a custom resource has a problem.
const CannotSyncReason = "CannotSync"

// Reasons of the SettingsHonoured condition.
const (
	AllHonouredReason     = "AllHonoured"
	SettingsLeftOutReason = "SettingsLeftOut"
)

// Reasons of the Movable condition. With the first two it is True, and with MovedAwayReason.
const (
	PodsStayReason         = "PodsStay"
	TenantFollowsReason    = "TenantFollows"
	EndpointBoundReason    = "EndpointBound"
	WorkloadsBoundReason   = "WorkloadsBound"
	TenantNotSettledReason = "TenantNotSettled"
)

// Reasons of the Ready condition of a backup, a schedule or a restore, beside those above.
const (
	BackingUpReason      = "BackingUp"
	StoreFailedReason    = "StoreFailed"
	SnapshotFailedReason = "SnapshotFailed"
	BackupUnusableReason = "BackupUnusable"
	// AlreadyHandledReason goes with True, and QuorumIntactReason with False. Both are final.
	AlreadyHandledReason = "AlreadyHandled"
	QuorumIntactReason   = "QuorumIntact"
)

// Reasons of the EtcdHasRoom condition, beside Ready.
const (
	QuotaFullReason       = "QuotaFull"
	EtcdUnreachableReason = "EtcdUnreachable"
)

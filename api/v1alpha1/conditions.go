package v1alpha1

// Condition types. Both kinds also report Cluster API's Paused condition.
const (
	// ReadyCondition on a NestedCluster means that its host namespace and endpoint exist, whatever the health of
	// its machines. On a NestedMachine it means that all five containers are ready.
	ReadyCondition = "Ready"
	// SettingsHonouredCondition on a NestedMachine is False, with a list, when kubeadm settings that mean
	// nothing for a pod were left out. It does not affect readiness.
	SettingsHonouredCondition = "SettingsHonoured"
)

// Reasons of either kind's Ready condition.
const (
	ReadyReason         = "Ready"
	DeletingReason      = "Deleting"
	InternalErrorReason = "InternalError"
	UnsupportedReason   = "Unsupported"
)

// Reasons of a NestedCluster's Ready condition.
const (
	WaitingForClusterReason     = "WaitingForCluster"
	HostNamespaceConflictReason = "HostNamespaceConflict"
	HostNamespaceLostReason     = "HostNamespaceLost"
	KeysConflictReason          = "KeysConflict"
)

// Reasons of a NestedMachine's Ready condition.
const (
	WaitingForMachineReason               = "WaitingForMachine"
	WaitingForClusterInfrastructureReason = "WaitingForClusterInfrastructure"
	WaitingForBootstrapDataReason         = "WaitingForBootstrapData"
	InvalidConfigurationReason            = "InvalidConfiguration"
	JoiningEtcdReason                     = "JoiningEtcd"
	WaitingForVolumeReason                = "WaitingForVolume"
	VolumeLostReason                      = "VolumeLost"
	VolumeEmptyReason                     = "VolumeEmpty"
	RefusedBySuperClusterReason           = "RefusedBySuperCluster"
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

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RequestedAnnotation holds a NestedRestore's name, "@" and the time of its first creation, from which it expires.
const RequestedAnnotation = "capn.cluster.x-k8s.io/requested"

// Reasons of a NestedRestore's Ready condition, beside those that it shares with other kinds.
const (
	// ExpiredReason goes with False, and is final.
	ExpiredReason            = "Expired"
	SurvivorBehindReason     = "SurvivorBehind"
	EncryptionMismatchReason = "EncryptionMismatch"
)

// VolumeKeptReason is that of the event for a volume which a quorum recovery has kept.
const VolumeKeptReason = "VolumeKept"

// NestedRestore replaces a tenant's etcd with a backup, or rebuilds it from one surviving member.
// A NestedRestore of a given name runs only once for a tenant, so use another name for another restore.
// A restore in place that has not begun within 15 minutes expires.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.status.step`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NestedRestore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to restore. It cannot be changed.
	// +required
	Spec NestedRestoreSpec `json:"spec"`

	// status is what the manager last observed.
	// +optional
	Status NestedRestoreStatus `json:"status,omitempty"`
}

// NestedRestoreSpec is a tenant and one source of data.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a NestedRestore cannot be changed; delete it and create another"
// +kubebuilder:validation:XValidation:rule="[has(self.backupName), has(self.stored), has(self.survivor)].filter(set, set).size() == 1",message="set one of backupName, stored and survivor"
type NestedRestoreSpec struct {
	// clusterName is a Cluster in this object's namespace.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ClusterName string `json:"clusterName"`

	// backupName is a NestedBackup in this object's namespace. Every write made after it is lost.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	BackupName string `json:"backupName,omitempty"`

	// stored is a backup that needs no NestedBackup.
	// +optional
	Stored *StoredBackup `json:"stored,omitempty"`

	// survivor is the control plane Machine whose etcd is to carry on alone after a loss of quorum.
	// The other control plane Machines are deleted, with those of their volumes that hold nothing newer.
	// It is refused while etcd has a quorum, or another member's log is ahead.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Survivor string `json:"survivor,omitempty"`

	// keys says whether a new Cluster takes the backup's CAs and service account key. By default it does, unless another
	// tenant in this management cluster or its super cluster has them. A restore in place keeps the tenant's keys.
	// +optional
	Keys RestoreKeys `json:"keys,omitempty"`
}

// RestoreKeys is where a restored tenant's keys come from.
// +kubebuilder:validation:Enum=Keep;New
type RestoreKeys string

// The sources of keys.
const (
	// RestoreKeysKeep takes the backup's, so that the original's certificates and tokens work.
	RestoreKeysKeep RestoreKeys = "Keep"
	// RestoreKeysNew has KubeadmControlPlane make new ones.
	RestoreKeysNew RestoreKeys = "New"
)

// RestoreStep is a step of a restore.
// +kubebuilder:validation:Enum=Seeding;Preparing;Stopping;Writing;Starting
type RestoreStep string

// The steps of a restore. One into a new Cluster goes from Seeding to Starting, and any other takes the last four in order.
const (
	// RestoreStepSeeding fills the volume of a new Cluster's first machine.
	RestoreStepSeeding RestoreStep = "Seeding"
	// RestoreStepPreparing unpacks the backup, or compares the members' logs, while the tenant still runs.
	RestoreStepPreparing RestoreStep = "Preparing"
	// RestoreStepStopping waits for the tenant's pods to stop.
	RestoreStepStopping RestoreStep = "Stopping"
	// RestoreStepWriting replaces the data. It is the one step that cannot be given up.
	RestoreStepWriting RestoreStep = "Writing"
	// RestoreStepStarting waits for the tenant to run, and brings its Nodes up to date.
	RestoreStepStarting RestoreStep = "Starting"
)

// StoredBackup is one object in a store.
type StoredBackup struct {
	// store holds the backup.
	// +required
	Store BackupStore `json:"store"`

	// object is the backup's whole key in the bucket, the prefix included.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Object string `json:"object"`
}

// NestedRestoreStatus is the observed state of a NestedRestore.
type NestedRestoreStatus struct {
	// conditions are Ready and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// step is how far the restore has come. It is empty before the restore begins, and after it has ended.
	// +optional
	Step RestoreStep `json:"step,omitempty"`

	// transferSeconds is the time that the request has spent on reading its backup and on waiting for its turn to do so, until transferSince.
	// Up to two hours of that time do not count towards its expiry.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	TransferSeconds int32 `json:"transferSeconds,omitempty"`

	// transferSince is when the present reading or waiting began. It is set only while the request can expire.
	// +optional
	TransferSince metav1.Time `json:"transferSince,omitempty,omitzero"`

	// keys says whether a new Cluster was given the backup's keys or new ones.
	// +optional
	Keys RestoreKeys `json:"keys,omitempty"`

	// keptVolumes are the claims in the host namespace that a recovery could not compare with the survivor's, and so did not delete.
	// +optional
	// +listType=set
	KeptVolumes []string `json:"keptVolumes,omitempty"`
}

// GetConditions returns the conditions.
func (r *NestedRestore) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions replaces the conditions.
func (r *NestedRestore) SetConditions(conditions []metav1.Condition) {
	r.Status.Conditions = conditions
}

// NestedRestoreList is a list of NestedRestores.
// +kubebuilder:object:root=true
type NestedRestoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedRestore `json:"items"`
}

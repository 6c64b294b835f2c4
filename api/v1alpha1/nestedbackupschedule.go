package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NestedBackupSchedule makes a NestedBackup at once and then on a schedule, and removes the oldest from the store.
// It moves and is deleted with its Cluster. Its backups are not.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Last Backup",type=date,JSONPath=`.status.lastBackupAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name becomes a label's value; use at most 63 characters"
type NestedBackupSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to back up, where and when.
	// +required
	Spec NestedBackupScheduleSpec `json:"spec"`

	// status is what the manager last observed.
	// +optional
	Status NestedBackupScheduleStatus `json:"status,omitempty"`
}

// NestedBackupScheduleSpec is a tenant, a store and a schedule.
//
// +kubebuilder:validation:XValidation:rule="self.clusterName == oldSelf.clusterName",fieldPath=".clusterName",message="clusterName cannot be changed; create another schedule"
type NestedBackupScheduleSpec struct {
	// clusterName is a Cluster in this object's namespace.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ClusterName string `json:"clusterName"`

	// store is where the backups go.
	// +required
	Store BackupStore `json:"store"`

	// schedule is in cron's five fields and in UTC, or a word such as @daily or "@every 6h". The shortest period is a minute.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="!self.contains('TZ')",message="schedule is in UTC; remove the time zone"
	Schedule string `json:"schedule"`

	// keep is how many of this schedule's backups of the tenant's data stay in the store. Older ones go only after a new one is verified.
	// +optional
	// +kubebuilder:default=7
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Keep int32 `json:"keep,omitempty"`

	// suspend stops new backups.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// NestedBackupScheduleStatus is the observed state of a NestedBackupSchedule.
type NestedBackupScheduleStatus struct {
	// conditions are Ready and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// lastBackup names the newest complete NestedBackup.
	// +optional
	LastBackup string `json:"lastBackup,omitempty"`

	// lastBackupAt is when that was taken.
	// +optional
	LastBackupAt metav1.Time `json:"lastBackupAt,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (s *NestedBackupSchedule) GetConditions() []metav1.Condition { return s.Status.Conditions }

// SetConditions replaces the conditions.
func (s *NestedBackupSchedule) SetConditions(conditions []metav1.Condition) {
	s.Status.Conditions = conditions
}

// NestedBackupScheduleList is a list of NestedBackupSchedules.
// +kubebuilder:object:root=true
type NestedBackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedBackupSchedule `json:"items"`
}

package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DataSeedAnnotation is on a NestedCluster and on its host namespace. It is the random value from which its backups' dataID is made.
const DataSeedAnnotation = "capn.cluster.x-k8s.io/data-seed"

// NestedBackup stores one encrypted snapshot of a tenant's etcd, with the tenant's CAs, service account key and EncryptionConfiguration.
// Deleting it, or its Cluster, leaves the stored object.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Bytes",type=integer,JSONPath=`.status.bytes`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.status.object`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NestedBackup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what to back up and where. It cannot be changed.
	// +required
	Spec NestedBackupSpec `json:"spec"`

	// status is what the manager last observed.
	// +optional
	Status NestedBackupStatus `json:"status,omitempty"`
}

// NestedBackupSpec is a tenant and a store.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a NestedBackup cannot be changed; create another"
type NestedBackupSpec struct {
	// clusterName is a Cluster in this object's namespace.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ClusterName string `json:"clusterName"`

	// store is where the backup goes.
	// +required
	Store BackupStore `json:"store"`
}

// BackupStore is a bucket of an S3-compatible service, and the key to what is in it.
type BackupStore struct {
	// endpoint is the service's URL, such as https://s3.eu-west-1.amazonaws.com.
	// +required
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?# ]+/?$')",message="write endpoint as https://HOST[:PORT], without the bucket"
	Endpoint string `json:"endpoint"`

	// region is the bucket's. By default the service is asked.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-_a-zA-Z0-9]+$`
	Region string `json:"region,omitempty"`

	// bucket must exist.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$`
	Bucket string `json:"bucket"`

	// prefix is a folder in the bucket.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*(/|$))*$')",message="write prefix as folders of letters, digits, dots, dashes and underscores, such as backups/eu"
	Prefix string `json:"prefix,omitempty"`

	// credentialsSecretName is a Secret in this object's namespace with the keys AWS_ACCESS_KEY_ID and
	// AWS_SECRET_ACCESS_KEY, and optionally AWS_SESSION_TOKEN and ca.crt. Only the manager reads it.
	// Without it the manager uses its own identity, if the policy has this store in backups.platformStores.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	CredentialsSecretName string `json:"credentialsSecretName,omitempty"`

	// caBundle has the PEM certificates of a private CA. The store's certificate must then come from it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	CABundle string `json:"caBundle,omitempty"`

	// addressingStyle says whether the bucket goes in the URL's path or in its host name. The default is the host name
	// for AWS, Google Cloud and Alibaba Cloud, and the path for any other store.
	// +optional
	AddressingStyle AddressingStyle `json:"addressingStyle,omitempty"`

	// encryptionKeySecretRef holds what age-keygen writes. The first key encrypts, and any decrypts.
	// Keep a copy outside the cluster: no backup can be read without it.
	// +required
	EncryptionKeySecretRef SecretKeyReference `json:"encryptionKeySecretRef"`
}

// AddressingStyle is where a URL names a bucket.
// +kubebuilder:validation:Enum=Path;VirtualHosted
type AddressingStyle string

// The addressing styles.
const (
	AddressingPath          AddressingStyle = "Path"
	AddressingVirtualHosted AddressingStyle = "VirtualHosted"
)

// NestedBackupStatus is the observed state of a NestedBackup.
type NestedBackupStatus struct {
	// conditions are Ready and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// object is the backup's key in the bucket. It is set once the backup was read back and found whole.
	// +optional
	Object string `json:"object,omitempty"`

	// dataID is the same for all backups of one tenant's data, also after a move, an adoption or a restore in place.
	// A schedule prunes only the backups that have its tenant's.
	// +optional
	DataID string `json:"dataID,omitempty"`

	// bytes is the size of the stored object.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`

	// takenAt is when the snapshot began. It has every write that was acknowledged by then.
	// +optional
	TakenAt metav1.Time `json:"takenAt,omitempty,omitzero"`

	// kubernetesVersion is the newest that a control plane machine had.
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
}

// Failing is false of a backup that is complete, or that only waits for its tenant or, not yet for too long, for its turn.
func (b *NestedBackup) Failing() bool {
	ready := meta.FindStatusCondition(b.Status.Conditions, ReadyCondition)
	return ready != nil && !slices.Contains([]string{ReadyReason, BackingUpReason, WaitingForTurnReason, WaitingForClusterReason, WaitingForClusterInfrastructureReason}, ready.Reason)
}

// GetConditions returns the conditions.
func (b *NestedBackup) GetConditions() []metav1.Condition { return b.Status.Conditions }

// SetConditions replaces the conditions.
func (b *NestedBackup) SetConditions(conditions []metav1.Condition) {
	b.Status.Conditions = conditions
}

// NestedBackupList is a list of NestedBackups.
// +kubebuilder:object:root=true
type NestedBackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NestedBackup `json:"items"`
}

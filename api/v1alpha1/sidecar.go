package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Sidecar is a container in the pod of a machine's API server, such as a KMS plugin or a log shipper. It shares that pod's
// network and user, meets Pod Security restricted, and can write only to /tmp and to the volumes that it shares.
type Sidecar struct {
	// name is the container's, and stands in the machine's conditions.
	// +required
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// image must come from one of the policy's imageRepositories.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Image string `json:"image"`

	// command replaces the image's entry point. As in a pod, $(NAME) stands for one of the container's variables.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=16384
	Command []string `json:"command,omitempty"`

	// args replace the image's arguments.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=16384
	Args []string `json:"args,omitempty"`

	// env has the container's variables.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Env []SidecarVariable `json:"env,omitempty"`

	// resources are the container's requests and limits. It requests 5m of CPU and 32Mi of memory by default.
	// +optional
	Resources SidecarResources `json:"resources,omitempty,omitzero"`

	// mounts are all that the container gets of the machine's files and of Secrets.
	// +optional
	// +listType=map
	// +listMapKey=mountPath
	// +kubebuilder:validation:MaxItems=16
	Mounts []SidecarMount `json:"mounts,omitempty"`
}

// Kubernetes 1.33 finds the rules of Resources too costly for a list of sidecars, so the manager checks these values.

// SidecarResources are a sidecar's requests and limits.
type SidecarResources struct {
	// requests are what the super cluster reserves for the container.
	// +optional
	Requests corev1.ResourceList `json:"requests,omitempty"`

	// limits are the most that the container may use.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitempty"`
}

// SidecarVariable is an environment variable.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && has(self.valueFrom))",message="give either value or valueFrom"
type SidecarVariable struct {
	// name is the variable's.
	// +required
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z][-._a-zA-Z0-9]*$`
	Name string `json:"name"`

	// value is the variable's text.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Value string `json:"value,omitempty"`

	// valueFrom takes the value from a Secret, each time the container starts.
	// +optional
	ValueFrom *SidecarVariableSource `json:"valueFrom,omitempty"`
}

// SidecarVariableSource is where a variable's value comes from.
type SidecarVariableSource struct {
	// secretKeyRef is a key of a Secret in the Cluster's namespace.
	// +required
	SecretKeyRef SidecarSecretKey `json:"secretKeyRef"`
}

// SidecarSecretKey is one key of a Secret.
type SidecarSecretKey struct {
	// name is the Secret's.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// key is one of its keys.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}

// SidecarMount gives a sidecar a shared volume, a Secret or a file.
//
// +kubebuilder:validation:ExactlyOneOf=extraVolume;secretName;file
type SidecarMount struct {
	// mountPath is where the container sees it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	MountPath string `json:"mountPath"`

	// extraVolume is the name of a writable volume in kubeadm's clusterConfiguration.apiServer.extraVolumes. It becomes a
	// directory that the sidecar shares with the API server, and that lasts as long as the pod.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ExtraVolume string `json:"extraVolume,omitempty"`

	// secretName is a Secret in the Cluster's namespace. Its keys become files, which are kept current.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	SecretName string `json:"secretName,omitempty"`

	// file is the path of one of the kubeadm configuration's files.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	File string `json:"file,omitempty"`

	// readOnly keeps the sidecar from writing to an extraVolume. A Secret or a file is always read-only.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`
}

// PodMetadata has labels and annotations for a machine's pods.
type PodMetadata struct {
	// labels are added to each pod.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are added to each pod.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PodMetadataPolicy lists the keys that a machine's podMetadata may have. Labels and annotations can select NetworkPolicies,
// attach networks and call webhooks of the super cluster, so both built-in lists are empty.
type PodMetadataPolicy struct {
	// labels are the allowed keys of labels. One that ends in * stands for all the keys that begin with the rest.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Labels []AnnotationKey `json:"labels,omitzero"`

	// annotations are the allowed keys of annotations.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Annotations []AnnotationKey `json:"annotations,omitzero"`
}

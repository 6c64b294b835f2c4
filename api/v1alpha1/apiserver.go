package v1alpha1

// APIServerAdditions are added to kubeadm's clusterConfiguration.apiServer. They are for a ClusterClass, whose patches
// cannot add to a list of the KubeadmControlPlaneTemplate without knowing whether that list exists.
type APIServerAdditions struct {
	// certSANs are more names for the API server's certificate.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	CertSANs []string `json:"certSANs,omitempty"`

	// extraArgs are more flags. One that kubeadm's extraArgs also has takes the value given here.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	ExtraArgs []Arg `json:"extraArgs,omitempty"`

	// files are more files for the machine. A component gets each one that its flags name.
	// +optional
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=32
	Files []File `json:"files,omitempty"`

	// extraVolumes are more writable directories of the API server, which sidecars can share.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	ExtraVolumes []SharedDirectory `json:"extraVolumes,omitempty"`

	// audit turns on the audit log.
	// +optional
	Audit Audit `json:"audit,omitempty,omitzero"`

	// encryption turns on encryption at rest. A new machine is refused if it lacks the key with which the others write.
	// +optional
	Encryption Encryption `json:"encryption,omitempty,omitzero"`

	// oidc lets users log in with tokens from an OpenID Connect issuer. The policy must allow egress to the issuer.
	// +optional
	OIDC OIDC `json:"oidc,omitempty,omitzero"`
}

// File is a file of a machine.
//
// +kubebuilder:validation:ExactlyOneOf=content;secretKeyRef
type File struct {
	// path is absolute, and must not be that of one of kubeadm's files.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/`
	Path string `json:"path"`

	// content is the file's text.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32768
	Content string `json:"content,omitempty"`

	// secretKeyRef takes the content from a Secret in the Cluster's namespace, which must not change while the machine exists.
	// +optional
	SecretKeyRef SecretKeyReference `json:"secretKeyRef,omitempty,omitzero"`
}

// SharedDirectory is a directory that the API server shares with sidecars.
type SharedDirectory struct {
	// name is what a sidecar's mount gives as its extraVolume.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// mountPath is where the API server sees the directory.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/`
	MountPath string `json:"mountPath"`
}

// Audit has the settings of the audit log. The log goes to the API server's standard output, unless a sidecar mounts the
// extraVolume named audit. It is then the file audit.log in that volume.
type Audit struct {
	// enabled turns the log on.
	// +required
	Enabled *bool `json:"enabled"`

	// policy is the text of an audit Policy. The default records the metadata of every write but those of Leases and
	// events, and of every read of a Secret that is no watch.
	// +optional
	// +kubebuilder:validation:MaxLength=32768
	Policy string `json:"policy,omitempty"`
}

// Encryption has the settings of encryption at rest.
type Encryption struct {
	// secretKeyRef holds an EncryptionConfiguration. The Secret must not change while a machine names it, so put each new version in a new Secret.
	// +required
	SecretKeyRef SecretKeyReference `json:"secretKeyRef"`
}

// OIDC has the values of the API server's flags that begin with oidc.
type OIDC struct {
	// issuerURL is the issuer's address.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^https://`
	IssuerURL string `json:"issuerURL"`

	// clientID is the audience that a token must have.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ClientID string `json:"clientID"`

	// usernameClaim is the claim with the user's name. The default is sub.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	UsernameClaim string `json:"usernameClaim,omitempty"`

	// usernamePrefix goes before each user's name. The default is the issuer's URL, or nothing for the claim email.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	UsernamePrefix string `json:"usernamePrefix,omitempty"`

	// groupsClaim is the claim with the user's groups.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	GroupsClaim string `json:"groupsClaim,omitempty"`

	// groupsPrefix goes before each group's name. The default is "oidc:", so that no token can claim one of Kubernetes' own groups.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	GroupsPrefix string `json:"groupsPrefix,omitempty"`

	// ca has the PEM certificates of the issuer's CA, if that is private.
	// +optional
	// +kubebuilder:validation:MaxLength=32768
	CA string `json:"ca,omitempty"`
}

// EtcdImage takes the place of the fields with these names in kubeadm's clusterConfiguration.etcd.local.
type EtcdImage struct {
	// imageRepository is where the image named etcd comes from.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ImageRepository string `json:"imageRepository,omitempty"`

	// imageTag is the image's tag, such as 3.6.5-0.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	ImageTag string `json:"imageTag,omitempty"`
}

// Arg is a flag of a component.
type Arg struct {
	// name is the flag's name, without dashes in front.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// value is the flag's value.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Value string `json:"value"`
}

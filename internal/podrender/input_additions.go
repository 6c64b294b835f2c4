package podrender

import (
	"cmp"
	"path"
	"slices"

	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// EncryptionPath is the file that a NestedMachine's apiServer.encryption gives.
const EncryptionPath = "/etc/kubernetes/capn/encryption.yaml"

const (
	auditPolicyPath = "/etc/kubernetes/capn/audit-policy.yaml"
	oidcCAPath      = "/etc/kubernetes/capn/oidc-ca.crt"
	auditVolume     = "audit"
	auditDir        = "/var/log/audit"

	defaultAuditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, resources: [{group: coordination.k8s.io}, {group: events.k8s.io}, {group: "", resources: [events]}]}
  - {level: Metadata, verbs: [create, update, patch, delete, deletecollection]}
  - {level: Metadata, verbs: [get, list], resources: [{group: "", resources: [secrets]}]}
`
)

// AddedFile is a file that a NestedMachine adds to those of its bootstrap data.
type AddedFile struct {
	infrav1.File
	// Field is where the NestedMachine asks for it.
	Field string
}

// AddedFiles returns the files that a NestedMachine's settings ask for.
func AddedFiles(settings infrav1.MachineSettings) (files []AddedFile) {
	const field = "NestedMachine.spec.apiServer"
	server := settings.APIServer
	for _, file := range server.Files {
		file.Path = path.Clean(file.Path)
		files = append(files, AddedFile{file, item(field+".files", file.Path)})
	}
	if ptr.Deref(server.Audit.Enabled, false) {
		files = append(files, AddedFile{infrav1.File{Path: auditPolicyPath, Content: cmp.Or(server.Audit.Policy, defaultAuditPolicy)}, field + ".audit"})
	}
	if ref := server.Encryption.SecretKeyRef; ref.Name != "" {
		files = append(files, AddedFile{infrav1.File{Path: EncryptionPath, SecretKeyRef: ref}, field + ".encryption"})
	}
	if server.OIDC.CA != "" {
		files = append(files, AddedFile{infrav1.File{Path: oidcCAPath, Content: server.OIDC.CA}, field + ".oidc.ca"})
	}
	return files
}

// AddToKubeadm puts a NestedMachine's additions, but for its files, among kubeadm's settings. Every rule on those then applies to them.
func AddToKubeadm(config *bootstrapv1.ClusterConfiguration, settings infrav1.MachineSettings) {
	server, additions := &config.APIServer, settings.APIServer
	set := func(name, value string) {
		others := slices.DeleteFunc(slices.Clone(server.ExtraArgs), func(arg bootstrapv1.Arg) bool { return canonical(arg.Name) == canonical(name) })
		server.ExtraArgs = append(others, bootstrapv1.Arg{Name: name, Value: &value})
	}
	share := func(name, dir string) {
		server.ExtraVolumes = append(slices.Clip(server.ExtraVolumes), bootstrapv1.HostPathMount{Name: name, HostPath: dir, MountPath: dir})
	}
	for _, volume := range additions.ExtraVolumes {
		share(volume.Name, volume.MountPath)
	}
	if ptr.Deref(additions.Audit.Enabled, false) {
		log := "-"
		if sidecarMounts(settings.Sidecars, auditVolume) {
			named := func(volume bootstrapv1.HostPathMount) bool { return volume.Name == auditVolume }
			if !slices.ContainsFunc(server.ExtraVolumes, named) {
				share(auditVolume, auditDir)
			}
			log = path.Join(server.ExtraVolumes[slices.IndexFunc(server.ExtraVolumes, named)].MountPath, "audit.log")
		}
		set("audit-policy-file", auditPolicyPath)
		set("audit-log-path", log)
	}
	if additions.Encryption.SecretKeyRef.Name != "" {
		set("encryption-provider-config", EncryptionPath)
	}
	for _, arg := range slices.Concat(oidcArgs(additions.OIDC), additions.ExtraArgs) {
		set(arg.Name, arg.Value)
	}
	server.CertSANs = slices.Concat(server.CertSANs, additions.CertSANs)

	etcd := &config.Etcd.Local
	etcd.ImageRepository, etcd.ImageTag = cmp.Or(settings.Etcd.ImageRepository, etcd.ImageRepository), cmp.Or(settings.Etcd.ImageTag, etcd.ImageTag)
}

func oidcArgs(oidc infrav1.OIDC) []infrav1.Arg {
	if oidc.IssuerURL == "" {
		return nil
	}
	args := []infrav1.Arg{
		{Name: "oidc-issuer-url", Value: oidc.IssuerURL}, {Name: "oidc-client-id", Value: oidc.ClientID},
		{Name: "oidc-username-claim", Value: oidc.UsernameClaim}, {Name: "oidc-username-prefix", Value: oidc.UsernamePrefix},
		{Name: "oidc-groups-claim", Value: oidc.GroupsClaim}, {Name: "oidc-groups-prefix", Value: cmp.Or(oidc.GroupsPrefix, "oidc:")},
	}
	if oidc.CA != "" {
		args = append(args, infrav1.Arg{Name: "oidc-ca-file", Value: oidcCAPath})
	}
	return slices.DeleteFunc(args, func(arg infrav1.Arg) bool { return arg.Value == "" })
}

// loadAddedFiles puts a NestedMachine's files on the disk, after every other file.
func (r *renderer) loadAddedFiles() {
	for _, added := range AddedFiles(r.in.Settings) {
		content := []byte(added.Content)
		if added.SecretKeyRef.Name != "" {
			content = r.in.SecretFiles[added.Path]
		}
		switch patches := r.node.patches.Directory; {
		case r.disk[added.Path] != nil:
			r.refuse(added.Field, "the machine already has the file %s; use another path", added.Path)
		case patches != "" && within(added.Path, path.Clean(patches)):
			r.refuse(added.Field, "lies among kubeadm's patches; put a patch in the KubeadmControlPlane's files")
		case r.checkPath(added.Field, added.Path):
			r.disk[added.Path] = &file{path: added.Path, key: userFileKey(added.Path), content: content, fromUser: true, added: true}
		}
	}
}

package podrender

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/capn-provider/capn/internal/kubeadm/bootstrapdata"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

// file is a file of the machine, kept in its Secret.
type file struct {
	path, key string
	content   []byte
	// leaf files have no content yet: the manager issues them, and renews them in place.
	leaf bool
	// fromUser files come from the configuration's files. used says that one was mounted or applied.
	fromUser, used bool
	// added files come from the NestedMachine, so cloud-init would never have seen them.
	added bool
	// onlyFor, unless nil, lists the components that may be given the file.
	onlyFor []string
	// signer is set for a CA's file of several certificates, and holds the first.
	signer *file
}

func (f *file) allows(c *component) bool {
	return f.onlyFor == nil || slices.Contains(f.onlyFor, c.name)
}

// loadDisk sorts the bootstrap data into the cluster's keys and the user's files, and adds the leaves to come.
func (r *renderer) loadDisk(plan pki.Plan) {
	for name, content := range r.in.Files {
		// kubeadm's own configuration holds a bootstrap token, and is no container's business.
		if name != bootstrapdata.InitPath && name != bootstrapdata.JoinPath && name != bootstrapdata.PlaceholderPath {
			r.disk[name] = &file{path: name, key: userFileKey(name), content: content, fromUser: true}
		}
	}
	r.loadKeyPair("ca", "ca.crt", "ca.key", names.ControllerManager)
	r.loadKeyPair("proxy", "front-proxy-ca.crt", "front-proxy-ca.key")
	r.loadKeyPair("sa", "sa.pub", "sa.key", names.APIServer, names.ControllerManager)
	if r.localEtcd() {
		r.loadKeyPair("etcd", "etcd/ca.crt", "etcd/ca.key")
	}
	r.addSigners()
	for _, leaf := range plan.Leaves {
		for _, name := range []string{leaf.Name + ".crt", leaf.Name + ".key"} {
			r.addOwnFile(r.certPath(name), &file{key: pki.SecretKey(name), leaf: true})
		}
	}
	r.loadAddedFiles()
}

func userFileKey(name string) string { return fmt.Sprintf("file.%.16x", sha256.Sum256([]byte(name))) }

// loadKeyPair takes over the files that Cluster API keeps in the Secret with this suffix.
func (r *renderer) loadKeyPair(suffix, public, private string, signers ...string) {
	for _, half := range []struct {
		name, secretKey string
		onlyFor         []string
	}{{public, corev1.TLSCertKey, nil}, {private, corev1.TLSPrivateKeyKey, append([]string{}, signers...)}} {
		name := r.certPath(half.name)
		content := r.in.Files[name]
		if len(bytes.TrimSpace(content)) == 0 {
			r.refuse("Secret "+r.in.Cluster.Name+"-"+suffix, "the bootstrap data has no %s, and each machine's keys are made from it; put it in the Secret as %s",
				name, half.secretKey)
		}
		r.disk[name] = &file{path: name, key: pki.SecretKey(half.name), content: content, onlyFor: half.onlyFor}
		r.store(r.disk[name])
	}
}

func (r *renderer) addOwnFile(name string, f *file) {
	if r.disk[name] != nil {
		r.refuse(item("files", name), "the provider writes this file for each machine; use another path, and name that in the component's flag")
	}
	f.path = name
	r.disk[name] = f
}

// store puts a file into the machine's Secret.
func (r *renderer) store(f *file) {
	f.used = true
	if !f.leaf {
		r.secret[f.key] = append([]byte{}, f.content...)
	}
}

// filesWithin returns the file at dir or the files below it, sorted by path.
func (r *renderer) filesWithin(dir string) []*file {
	var found []*file
	for _, name := range slices.Sorted(maps.Keys(r.disk)) {
		if within(name, dir) {
			found = append(found, r.disk[name])
		}
	}
	return found
}

func (r *renderer) checkUnusedFiles() {
	for _, f := range r.filesWithin("/") {
		field := item("files", f.path)
		switch {
		case !f.fromUser:
		case within(f.path, "/etc/kubernetes/manifests"):
			reason := "a machine runs no other static pods; run its container in " + sidecarsField
			if strings.Contains(f.path, "kube-vip") || strings.Contains(f.path, "keepalived") {
				reason = "the cluster's Service is the control plane endpoint"
			}
			r.warn(field, "not run, since %s", reason)
		case !f.used:
			r.warn(field, "left out, since no component mounts it")
		case r.secret[f.key] != nil && !f.added && jinja.Match(f.content):
			r.refuse(field, jinjaProblem)
		case f.path == imageCABundle && r.onlyAppended(f):
			r.warn(field, "holds only what is appended, and hides the image's public CAs; to keep them, give it another name in %s", systemCADirs[0])
		case r.onlyAppended(f):
			r.warn(field, "holds only what is appended, since a pod has no host file to append to")
		}
	}
}

func (r *renderer) onlyAppended(f *file) bool {
	for _, entry := range r.in.Config.Files {
		if bootstrapdata.CleanPath(entry.Path) == f.path {
			return ptr.Deref(entry.Append, false)
		}
	}
	return false
}

func (r *renderer) checkSecretSize(plan pki.Plan) {
	// An RSA-4096 key and its certificate take 5.2 KiB in PEM, before the SANs and the CA's chain.
	const leafBytes = 6 << 10
	size := 0
	for key, content := range r.secret {
		size += len(key) + len(content)
	}
	for _, leaf := range plan.Leaves {
		size += leafBytes + 2*len(strings.Join(leaf.SANs, ",")) + len(r.secret[pki.SecretKey(leaf.CA+".crt")])
	}
	if size > corev1.MaxSecretSize {
		r.refuse("files", "the mounted files and the certificates need %d KiB, and a machine's Secret holds %d KiB; mount fewer or smaller files",
			size>>10, corev1.MaxSecretSize>>10)
	}
}

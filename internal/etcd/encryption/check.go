package encryption

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Question asks what an API server could not read of a backup's data.
type Question struct {
	// EtcdPrefix and Present are the API server's etcd-prefix and EncryptionConfiguration. Either may be empty.
	EtcdPrefix string `json:"etcdPrefix,omitempty"`
	Present    string `json:"present,omitempty"`
	// Former is the configuration in the backup, if it has one. What that cannot read either was lost before, and is left out.
	Former string `json:"former,omitempty"`
}

// Check answers a Question. It decrypts one value for each resource and key.
type Check struct {
	prefix          string
	present, former config
	tried           sets.Set[string]
	unreadable      sets.Set[string]
}

// NewCheck returns a Check for the question. Give it etcd's values with Add, and then call Unreadable.
func NewCheck(q Question) (*Check, error) {
	present, presentErr := parse(q.Present)
	former, formerErr := parse(q.Former)
	return &Check{
		prefix:  strings.TrimSuffix(path.Join("/", cmp.Or(q.EtcdPrefix, "registry")), "/") + "/",
		present: present, former: former, tried: sets.New[string](), unreadable: sets.New[string](),
	}, errors.Join(presentErr, formerErr)
}

// Add checks whether the API server could read the current value of one of etcd's keys.
func (c *Check) Add(key string, stored []byte) {
	relative, ours := strings.CutPrefix(key, c.prefix)
	folder := folderOf(relative)
	// The API servers' leases look like Endpoints, and are another resource.
	if !ours || folder == "masterleases" || !isObject(stored) && !bytes.HasPrefix(stored, []byte(encryptedPrefix)) {
		return
	}
	kind := fmt.Sprintf("%.100s (%s)", folder, protection(stored))
	if c.tried.Has(kind) {
		return
	}
	c.tried.Insert(kind)
	if !c.present.reads(folder, key, stored) && (len(c.former) == 0 || c.former.reads(folder, key, stored)) {
		c.unreadable.Insert(kind)
	}
}

// Unreadable lists each resource with the key that is lacking, such as `secrets (aescbc key "one")`.
func (c *Check) Unreadable() []string { return sets.List(c.unreadable) }

// folderOf returns the part of a key that stands for its resource. A custom resource's begins with its group.
func folderOf(key string) string {
	first, rest, _ := strings.Cut(key, "/")
	if second, _, _ := strings.Cut(rest, "/"); strings.Contains(first, ".") || first == "services" {
		return first + "/" + second
	}
	return first
}

func protection(stored []byte) string {
	rest, encrypted := bytes.CutPrefix(stored, []byte(encryptedPrefix))
	if parts := bytes.SplitN(rest, []byte(":"), 4); encrypted && len(parts) == 4 {
		return fmt.Sprintf("%.16s key %.63q", parts[0], parts[2])
	}
	return "not encrypted"
}

// reads reports whether the configuration can decrypt a stored value. It first tries every provider, because only the
// object says which built-in resource it is, and so which rule applies.
func (c config) reads(folder, key string, stored []byte) bool {
	if bytes.HasPrefix(stored, []byte(encryptedPrefix+"kms:")) {
		return c.hasPlugin(folder, stored)
	}
	all := []provider{identity}
	for _, providers := range c {
		all = append(all, providers...)
	}
	object := decrypt(all, key, stored)
	return object != nil && decrypt(c.providers(resourceOf(folder, object)), key, stored) != nil
}

// renamedFolders has the resources whose folder in etcd has another name.
var renamedFolders = map[string]string{"minions": "nodes", "controllers": "replicationcontrollers", "ingress": "ingresses", "services/specs": "services"}

// hasPlugin reports whether a rule for the folder's resource has the KMS provider that wrote a value. Only its plugin could
// say whether that still has the key.
func (c config) hasPlugin(folder string, stored []byte) bool {
	groups, name, custom := sets.New[string](), cmp.Or(renamedFolders[folder], path.Base(folder)), strings.Contains(folder, ".")
	if custom {
		groups.Insert(path.Dir(folder))
	}
	for kind := range clientgoscheme.Scheme.AllKnownTypes() { // the folder of a built-in resource leaves out its group
		if resource, _ := meta.UnsafeGuessKindToResource(kind); !custom && resource.Resource == name {
			groups.Insert(kind.Group)
		}
	}
	wrote := func(p provider) bool {
		return p.KMS != nil && bytes.HasPrefix(stored, []byte(encryptedPrefix+"kms:"+cmp.Or(p.KMS.APIVersion, "v1")+":"+p.KMS.Name+":"))
	}
	if groups.Len() == 0 {
		groups.Insert("")
	}
	return slices.ContainsFunc(sets.List(groups), func(group string) bool {
		return slices.ContainsFunc(c.providers(schema.GroupResource{Group: group, Resource: name}), wrote)
	})
}

func resourceOf(folder string, object []byte) schema.GroupResource {
	if group, resource, _ := strings.Cut(folder, "/"); strings.Contains(group, ".") {
		return schema.GroupResource{Group: group, Resource: resource}
	}
	var envelope runtime.Unknown
	var err error
	if message, found := bytes.CutPrefix(object, []byte(protobufPrefix)); found {
		err = envelope.Unmarshal(message)
	} else {
		err = json.Unmarshal(object, &envelope.TypeMeta)
	}
	if err != nil {
		return schema.GroupResource{Resource: folder}
	}
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(envelope.APIVersion, envelope.Kind))
	return resource.GroupResource()
}

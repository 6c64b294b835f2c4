package translate

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// namesAnnotation, on the copy of a custom resource, has the CustomNames of that copy's spec as JSON.
const namesAnnotation = domain + "names"

// CustomNames lead from the names in a custom resource's copy to those in the object's namespace in the tenant.
type CustomNames struct {
	// Secrets and ConfigMaps are those that the object names. It has copies of its own, which go with it.
	Secrets    map[string]string `json:"secrets,omitempty"`
	ConfigMaps map[string]string `json:"configMaps,omitempty"`
	// Returned are the Secrets that the operator makes for the object.
	Returned map[string]string `json:"returned,omitempty"`
	Others   map[string]string `json:"others,omitempty"`
}

// NamesIn returns the names in a copy as it is stored, which may lag behind the tenant's object.
func NamesIn(copied metav1.Object) (names CustomNames) {
	_ = json.Unmarshal([]byte(copied.GetAnnotations()[namesAnnotation]), &names) // a copy without the annotation names nothing
	return names
}

// Custom gives a stamped copy the spec of an object whose kind the policy lists. After a refusal, the copy is unchanged.
func (c Config) Custom(kind infrav1.CustomResource, copied, object *unstructured.Unstructured) error {
	namespace, name := object.GetNamespace(), object.GetName()
	t := CustomNames{Secrets: map[string]string{}, ConfigMaps: map[string]string{}, Returned: map[string]string{}, Others: map[string]string{}}
	root := map[string]any{"spec": runtime.DeepCopyJSONValue(object.Object["spec"])}
	problems := []error{c.CheckHostNames(kind, object)}
	each := func(path infrav1.FieldPath, change func(string) string) {
		problems = append(problems, rewriteAt(root, path, change))
	}
	// No object's name has a slash, so a name with one collides with no ordinary copy.
	rename := func(into map[string]string, tail string) func(string) string {
		return func(own string) string {
			into[Name(namespace, own+tail)] = own
			return Name(namespace, own+tail)
		}
	}
	for _, reference := range kind.References {
		switch forObject := "/for/" + kind.Group + "/" + kind.Kind + "/" + name; reference.Kind {
		case "Secret":
			each(reference.Path, rename(t.Secrets, forObject))
		case "ConfigMap":
			each(reference.Path, rename(t.ConfigMaps, forObject))
		case "Namespace":
			foreign := false
			each(reference.Path, func(own string) string {
				foreign = foreign || own != namespace
				return c.Namespace
			})
			if foreign {
				problems = append(problems, Refuse("%s: only the object's own namespace can be named; use %s", reference.Path, namespace))
			}
		default:
			each(reference.Path, rename(t.Others, ""))
		}
	}
	for _, returned := range kind.ReturnedSecrets {
		if returned.Suffix != "" {
			t.Returned[Name(namespace, name)+returned.Suffix] = name + returned.Suffix
		} else {
			each(returned.Path, rename(t.Returned, "/returned"))
		}
	}
	names, err := json.Marshal(t)
	if err := errors.Join(append(problems, err)...); err != nil {
		return err
	}
	setField(copied, "spec", root["spec"])
	copied.SetAnnotations(labels.Merge(copied.GetAnnotations(), map[string]string{namesAnnotation: string(names)}))
	return nil
}

// CheckHostNames refuses an object, or a copy, that has a host name outside the operator's domains.
func (c Config) CheckHostNames(kind infrav1.CustomResource, object *unstructured.Unstructured) error {
	var problems []error
	root := map[string]any{"spec": runtime.DeepCopyJSONValue(object.Object["spec"])}
	for _, path := range kind.HostNames {
		err := rewriteAt(root, path, func(host string) string {
			if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) > 0 { // the kind's own schema may take any text
				problems = append(problems, Refuse("%s: %.100q is not a host name; write one name, in lower case", path, host))
			} else {
				problems = append(problems, c.checkHost(string(path), host))
			}
			return host
		})
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func rewriteAt(root map[string]any, path infrav1.FieldPath, change func(string) string) (err error) {
	rewrite(root, strings.Split(string(path), "."), change, func() {
		err = Refuse("%s: the operator's policy expects text here; correct the field, or ask the operator to correct workloads.customResources", path)
	})
	return err
}

// rewrite changes each text at the end of the path, and calls wrongType for anything else on the way.
func rewrite(value any, path []string, change func(string) string, wrongType func()) any {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		for i := range value {
			value[i] = rewrite(value[i], path, change, wrongType)
		}
		return value
	case map[string]any:
		if len(path) > 0 {
			if field, has := value[path[0]]; has {
				value[path[0]] = rewrite(field, path[1:], change, wrongType)
			}
			return value
		}
	case string:
		if len(path) == 0 && value != "" {
			return change(value)
		} else if len(path) == 0 {
			return value
		}
	}
	wrongType()
	return value
}

// ShowCustomStatus gives the tenant's object the status of its copy, with the tenant's names and generations.
func (c Config) ShowCustomStatus(object, copied *unstructured.Unstructured) {
	var pairs []string
	t, own := NamesIn(copied), map[string]string{Name(object.GetNamespace(), object.GetName()): object.GetName(), c.Namespace: object.GetNamespace()}
	for _, names := range []map[string]string{t.Returned, t.Secrets, t.ConfigMaps, t.Others, own} {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			pairs = append(pairs, name, names[name])
		}
	}
	replacer := strings.NewReplacer(pairs...)
	var translated func(key string, value any) any
	translated = func(key string, value any) any {
		switch value := value.(type) {
		case string:
			return replacer.Replace(value)
		case int64:
			if key == "observedGeneration" {
				return ObservedGeneration(object, copied, value)
			}
		case []any:
			for i := range value {
				value[i] = translated("", value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = translated(key, value[key])
			}
		}
		return value
	}
	setField(object, "status", translated("", runtime.DeepCopyJSONValue(copied.Object["status"])))
}

// CompanionLabel is on the copy of a Secret or a ConfigMap that a custom resource names. It has the UID of that object's copy.
const CompanionLabel = domain + "companion-of"

// StampCompanion gives such a copy its name and metadata.
func StampCompanion(companion metav1.Object, name string, source metav1.Object, owner *unstructured.Unstructured) {
	companion.SetNamespace(owner.GetNamespace())
	companion.SetName(name)
	companion.SetLabels(labels.Merge(companion.GetLabels(), map[string]string{CompanionLabel: string(owner.GetUID())}))
	companion.SetAnnotations(labels.Merge(companion.GetAnnotations(), map[string]string{OriginAnnotation: source.GetNamespace() + "/" + source.GetName()}))
	companion.SetOwnerReferences(OwnedBy(owner))
}

// OwnedBy returns the owner references of an object that is to be deleted with a custom resource.
func OwnedBy(owner *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}}
}

// setField sets a field at the top of an object, or removes it if the value is nil.
func setField(object *unstructured.Unstructured, name string, value any) {
	if object.Object[name] = value; value == nil {
		delete(object.Object, name)
	}
}

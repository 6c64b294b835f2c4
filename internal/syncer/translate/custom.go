package translate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Custom is the translation of a custom resource. Its maps lead from names in the workload namespace to those in the
// object's namespace in the tenant.
type Custom struct {
	// Spec is the copy's. It is nil if the object has none.
	Spec any
	// Secrets and ConfigMaps are those that the object names. It has copies of its own, which go with it.
	Secrets, ConfigMaps map[string]string
	// Returned are the Secrets that the operator makes for the object.
	Returned map[string]string

	names map[string]string
}

// Custom translates an object of a kind that the policy lists.
func (c Config) Custom(kind infrav1.CustomResource, object *unstructured.Unstructured) (Custom, error) {
	namespace, name := object.GetNamespace(), object.GetName()
	t := Custom{
		Secrets: map[string]string{}, ConfigMaps: map[string]string{}, Returned: map[string]string{},
		names: map[string]string{Name(namespace, name): name, c.Namespace: namespace},
	}
	root := map[string]any{"spec": runtime.DeepCopyJSONValue(object.Object["spec"])}
	var problems []error
	each := func(path infrav1.FieldPath, change func(string) string) {
		rewrite(root, strings.Split(string(path), "."), change, func() {
			problems = append(problems, Refuse("%s: the operator's policy expects text here; correct the field, or ask the operator to correct workloads.customResources", path))
		})
	}
	// No object's name has a slash, so a name with one collides with no ordinary copy.
	rename := func(into map[string]string, tail string) func(string) string {
		return func(own string) string {
			into[Name(namespace, own+tail)] = own
			return Name(namespace, own+tail)
		}
	}
	for _, path := range kind.HostNames {
		each(path, func(host string) string {
			problems = append(problems, c.checkHost(string(path), host))
			return host
		})
	}
	for _, reference := range kind.References {
		switch forObject := "/for/" + kind.Group + "/" + kind.Kind + "/" + name; reference.Kind {
		case "Secret":
			each(reference.Path, rename(t.Secrets, forObject))
		case "ConfigMap":
			each(reference.Path, rename(t.ConfigMaps, forObject))
		case "Namespace":
			each(reference.Path, func(own string) string {
				if own != namespace {
					problems = append(problems, Refuse("%s: only the object's own namespace can be named; use %s", reference.Path, namespace))
				}
				return c.Namespace
			})
		default:
			each(reference.Path, rename(t.names, ""))
		}
	}
	for _, returned := range kind.ReturnedSecrets {
		if returned.Suffix != nil {
			t.Returned[Name(namespace, name)+*returned.Suffix] = name + *returned.Suffix
		} else {
			each(returned.Path, rename(t.Returned, "/returned"))
		}
	}
	t.Spec = root["spec"]
	return t, errors.Join(problems...)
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

// ShowStatus gives the tenant's object the status of its copy, with the tenant's names and generations.
func (t Custom) ShowStatus(object, copied *unstructured.Unstructured) {
	var pairs []string
	for _, names := range []map[string]string{t.Returned, t.Secrets, t.ConfigMaps, t.names} {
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
	SetField(object, "status", translated("", runtime.DeepCopyJSONValue(copied.Object["status"])))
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

// SetField sets a field at the top of an object, or removes it if the value is nil.
func SetField(object *unstructured.Unstructured, name string, value any) {
	if object.Object[name] = value; value == nil {
		delete(object.Object, name)
	}
}

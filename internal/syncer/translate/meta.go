package translate

import (
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
)

// domain ends the prefix of every label and annotation that a copy gets from the syncer.
const domain = "capn.cluster.x-k8s.io/"

// Labels and annotations of a copy. Running workloads have them, so none may change between releases.
const (
	// NamespaceLabel holds the namespace in the tenant.
	NamespaceLabel = domain + "namespace"
	// NodeLabel holds names.Host of a pod's virtual node.
	NodeLabel = domain + "node"
	// OriginAnnotation holds the "namespace/name" of the tenant's object.
	OriginAnnotation = domain + "origin"
	// UIDAnnotation holds its UID.
	UIDAnnotation = domain + "uid"

	labelPrefix = "label." + domain
	// noNamespace is a label's value that no namespace can have as its name.
	noNamespace = "None"
)

// Name returns the name of the copy of a tenant's object. It is legal for every kind, a Service included.
func Name(namespace, name string) string {
	readable := strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			return c
		}
		return '-'
	}, name+"-"+namespace)
	if readable[0] < 'a' {
		readable = "x" + readable
	}
	return hashed(readable, namespace+"/"+name)
}

// TokensName returns the name of the Secret that holds a pod's service account tokens. It cannot collide with a copy's,
// because no object's name has a slash.
func TokensName(pod metav1.Object) string {
	return Name(pod.GetNamespace(), pod.GetName()+"/tokens/"+string(pod.GetUID()))
}

// labelKey returns the key of a tenant's label on a copy, where the label must mean nothing to the super cluster.
func labelKey(key string) string {
	return labelPrefix + hashed(key[strings.LastIndex(key, "/")+1:], key)
}

// hashed returns a name that ends in 80 bits of hash, since a tenant chooses its names and could search for a collision of
// fewer.
func hashed(readable, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := "-" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
	return readable[:min(len(readable), validation.DNS1035LabelMaxLength-len(suffix))] + suffix
}

// Origin returns the key of the tenant's object, if this is a copy of one.
func Origin(copied metav1.Object) (types.NamespacedName, bool) {
	namespace, name, ok := strings.Cut(copied.GetAnnotations()[OriginAnnotation], "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, ok
}

// Copies reports whether copied stands for this very object, and not for an earlier one of its name.
func Copies(copied, object metav1.Object) bool {
	return copied.GetAnnotations()[UIDAnnotation] == string(object.GetUID())
}

// ObservedGeneration translates the generation that a copy's status is about. Each side counts its own generations.
func ObservedGeneration(object, copied metav1.Object, observed int64) int64 {
	return object.GetGeneration() - min(1, copied.GetGeneration()-observed)
}

// Stamp gives a copy its name, labels and annotations. It leaves those that the super cluster has added.
func (c Config) Stamp(copied, object metav1.Object) {
	copied.SetNamespace(c.Namespace)
	copied.SetName(Name(object.GetNamespace(), object.GetName()))

	labels := Labels(object.GetNamespace(), object.GetLabels())
	for key, value := range copied.GetLabels() {
		if !strings.HasPrefix(key, labelPrefix) && key != NamespaceLabel {
			labels[key] = value
		}
	}
	copied.SetLabels(labels)

	annotations := map[string]string{}
	maps.Copy(annotations, copied.GetAnnotations())
	for key := range strings.SplitSeq(annotations[infrav1.CopiedAnnotationsAnnotation], ",") {
		delete(annotations, key)
	}
	delete(annotations, infrav1.CopiedAnnotationsAnnotation)
	var passed []string
	for key, value := range object.GetAnnotations() {
		if policy.AllowsKey(c.Policy.Annotations, key) && !strings.Contains(key, domain) {
			annotations[key], passed = value, append(passed, key)
		}
	}
	if slices.Sort(passed); len(passed) > 0 {
		annotations[infrav1.CopiedAnnotationsAnnotation] = strings.Join(passed, ",")
	}
	annotations[OriginAnnotation], annotations[UIDAnnotation] = object.GetNamespace()+"/"+object.GetName(), string(object.GetUID())
	copied.SetAnnotations(annotations)
}

// Labels translates the labels of an object in a namespace of the tenant, or a selector that is a plain map.
func Labels(namespace string, labels map[string]string) map[string]string {
	translated := map[string]string{NamespaceLabel: namespace}
	for key, value := range labels {
		translated[labelKey(key)] = value
	}
	return translated
}

// Selector returns a selector for the copies of what selector selects in these namespaces of the tenant. Nil still selects
// nothing.
func Selector(selector *metav1.LabelSelector, namespaces ...string) *metav1.LabelSelector {
	if selector == nil {
		return nil
	}
	if len(namespaces) == 0 {
		namespaces = []string{noNamespace}
	}
	translated := everywhere(selector)
	translated.MatchExpressions = append(translated.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: NamespaceLabel, Operator: metav1.LabelSelectorOpIn, Values: slices.Compact(slices.Sorted(slices.Values(namespaces))),
	})
	return translated
}

// everywhere is Selector for all the tenant's namespaces, future ones included.
func everywhere(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if selector == nil {
		return nil
	}
	translated := &metav1.LabelSelector{MatchLabels: Labels("", selector.MatchLabels)}
	delete(translated.MatchLabels, NamespaceLabel)
	for _, requirement := range selector.DeepCopy().MatchExpressions {
		requirement.Key = labelKey(requirement.Key)
		translated.MatchExpressions = append(translated.MatchExpressions, requirement)
	}
	return translated
}

// Namespaces returns the names of the tenant's namespaces that a selector selects.
type Namespaces func(*metav1.LabelSelector) []string

// across translates a pair of selectors for pods and for their namespaces.
func (n Namespaces) across(pods, namespaces *metav1.LabelSelector, named ...string) *metav1.LabelSelector {
	if len(namespaces.MatchLabels)+len(namespaces.MatchExpressions) == 0 {
		return everywhere(pods)
	}
	return Selector(pods, slices.Concat(named, n(namespaces))...)
}

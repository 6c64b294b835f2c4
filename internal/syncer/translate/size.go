package translate

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// DigestAnnotation is on the Secret of a pod's tokens. It shows whether that still holds the tokens that were issued.
const DigestAnnotation = domain + "digest"

const (
	kibibyte = 1 << 10
	// objectBytes stands for an object's name, for the API server's metadata, and for the syncer's marks.
	objectBytes = kibibyte
	// markBytes is the longest value of a mark, which is a label or an annotation of the syncer's own. Marks are few, and
	// some keep data or isolate a pod, so setting one must never need room.
	markBytes = 128
	// tokenBytes is more than an ordinary service account token has.
	tokenBytes = 2 * kibibyte
	// defaultsBytes is more than a super cluster's defaults add to an object, or to one of a pod's containers.
	defaultsBytes = 512
)

// Size returns how many bytes of a tenant's budget an object of the workload namespace takes. That is none for what the
// syncer did not make. The status does not count, since the super cluster writes it.
//
// A pod's size includes room for its tokens, and their Secret counts only for what they need beyond that. So a pod that
// has started gets its tokens even when the budget is used up.
func Size(object metav1.Object) int64 {
	if secret, is := object.(*corev1.Secret); is && metav1.HasAnnotation(secret.ObjectMeta, DigestAnnotation) {
		var excess int64
		for _, token := range secret.Data {
			excess += wholeKibibytes(max(0, int64(len(token))-tokenBytes))
		}
		return excess
	}
	if !counts(object) {
		return 0
	}
	size := objectBytes + contentSize(object)
	for _, entries := range []map[string]string{object.GetLabels(), object.GetAnnotations()} {
		for key, value := range entries {
			if !strings.HasPrefix(key, domain) || len(value) > markBytes {
				size += len(key) + len(value)
			}
		}
	}
	for _, owner := range object.GetOwnerReferences() {
		size += owner.Size()
	}
	return int64(size)
}

func counts(object metav1.Object) bool {
	_, isCopy := Origin(object)
	_, holdsVariables := VariablesKey(object)
	return isCopy || holdsVariables
}

// NewSize is Size for an object that has yet to be created, and to get the super cluster's defaults.
func NewSize(object metav1.Object) int64 {
	size, parts := Size(object), 1
	if !counts(object) {
		return size
	}
	if pod, is := object.(*corev1.Pod); is {
		parts += len(pod.Spec.InitContainers) + len(pod.Spec.Containers)
	}
	return size + int64(parts)*defaultsBytes
}

// Bytes formats a size for a person, rounded up to whole kibibytes.
func Bytes(size int64) string {
	return resource.NewQuantity(wholeKibibytes(size), resource.BinarySI).String()
}

func wholeKibibytes(size int64) int64 { return (size + kibibyte - 1) / kibibyte * kibibyte }

// contentSize returns the size in etcd of what a copy has beside its metadata and its status.
func contentSize(object metav1.Object) int {
	switch o := object.(type) {
	case *corev1.Pod:
		return o.Spec.DeepCopy().Size() + roomForTokens(o) // a Quantity writes to itself when it is measured
	case *corev1.ConfigMap:
		return (&corev1.ConfigMap{Data: o.Data, BinaryData: o.BinaryData}).Size()
	case *corev1.Secret:
		return (&corev1.Secret{Data: o.Data}).Size()
	case *corev1.Service:
		return o.Spec.Size()
	case *corev1.PersistentVolumeClaim: // a claim must be able to grow, and the super cluster binds it later
		spec := o.Spec.DeepCopy()
		spec.VolumeName = ""
		delete(spec.Resources.Requests, corev1.ResourceStorage)
		return spec.Size()
	case *discoveryv1.EndpointSlice:
		return (&discoveryv1.EndpointSlice{Endpoints: o.Endpoints, Ports: o.Ports}).Size()
	case *networkingv1.Ingress:
		return o.Spec.Size()
	case *networkingv1.NetworkPolicy:
		return o.Spec.Size()
	case *policyv1.PodDisruptionBudget: // leaving out the overdue pods must never need room
		return WithoutOverduePods(o.Spec.Selector).Size()
	case *gatewayv1.HTTPRoute:
		text, _ := json.Marshal(o.Spec) // it was decoded from JSON
		return len(text)
	case *unstructured.Unstructured:
		text, _ := json.Marshal(o.Object["spec"]) // as above
		return len(text)
	}
	text, _ := json.Marshal(object) // as above
	return len(text)
}

func roomForTokens(copied *corev1.Pod) int {
	origin, _ := Origin(copied)
	name := TokensName(&metav1.ObjectMeta{Namespace: origin.Namespace, Name: origin.Name, UID: types.UID(copied.Annotations[UIDAnnotation])})
	keys := sets.New[string]()
	for _, source := range projections(copied) {
		if source.Secret != nil && source.Secret.Name == name {
			for _, item := range source.Secret.Items {
				keys.Insert(item.Key)
			}
		}
	}
	if keys.Len() == 0 {
		return 0
	}
	return objectBytes + keys.Len()*tokenBytes
}

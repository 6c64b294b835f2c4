package translate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// IsDaemon reports whether a pod is a DaemonSet's.
func IsDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// Runs reports whether a pod that is bound to the Node gets a copy. A worker runs any pod. A control plane machine runs
// only those of DaemonSets, which no drain waits for, so that its replacement never depends on the syncer.
func Runs(node *corev1.Node, pod *corev1.Pod) bool {
	return node != nil && (node.Labels[infrav1.WorkerLabel] != "" || RunsDaemons(node) && IsDaemon(pod))
}

// RunsDaemons reports whether the Node is a control plane machine's that takes the pods of DaemonSets.
func RunsDaemons(node *corev1.Node) bool {
	return node != nil && node.Annotations[infrav1.RunsDaemonsAnnotation] != ""
}

// DaemonsNode returns the name of the Node for which a DaemonSet has made a pod that is yet to be scheduled, or "".
func DaemonsNode(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || len(pod.Spec.SchedulingGates) > 0 || !IsDaemon(pod) ||
		affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return ""
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// IsExtended reports whether a resource is none of Kubernetes' own.
func IsExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// TenantsResources returns the extended resources that the tenant itself has advertised on a worker's Node.
func TenantsResources(node *corev1.Node) (own []corev1.ResourceName) {
	devices, listed := node.Annotations[infrav1.DevicesAnnotation]
	for name := range node.Status.Capacity {
		if listed && IsExtended(name) && !slices.Contains(strings.Split(devices, ","), string(name)) {
			own = append(own, name)
		}
	}
	return own
}

// dropTenantsResources removes the resources that only the tenant's scheduler counts.
func (t *podTranslation) dropTenantsResources(resources *corev1.ResourceRequirements) {
	for _, list := range []corev1.ResourceList{resources.Requests, resources.Limits} {
		maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return slices.Contains(t.TenantsResources, name)
		})
	}
}

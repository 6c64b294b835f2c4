package translate

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// sizesAnnotation holds the resources that the copy last got from the tenant's pod, as JSON. The copy's own will not do,
// because the super cluster's admission may have changed them.
const sizesAnnotation = domain + "sizes"

// sizes lists the resources of the pod, and then those of each container.
func sizes(pod *corev1.Pod) []corev1.ResourceRequirements {
	all := []corev1.ResourceRequirements{ptr.Deref(pod.Spec.Resources, corev1.ResourceRequirements{})}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		all = append(all, container.Resources)
	}
	return all
}

// RecordSizes notes on a copy that it has the pod's resources.
func RecordSizes(copied, pod *corev1.Pod) {
	if text, err := json.Marshal(sizes(pod)); err == nil {
		metav1.SetMetaDataAnnotation(&copied.ObjectMeta, sizesAnnotation, string(text))
	}
}

// recordedSizes returns what RecordSizes noted. A copy without a record of this pod counts as having the pod's resources.
func recordedSizes(copied, pod *corev1.Pod) []corev1.ResourceRequirements {
	var recorded []corev1.ResourceRequirements
	if wanted := sizes(pod); json.Unmarshal([]byte(copied.Annotations[sizesAnnotation]), &recorded) != nil || len(recorded) != len(wanted) {
		return wanted
	}
	return recorded
}

// NeedsResize reports whether the pod's resources have changed since its copy got them.
func NeedsResize(copied, pod *corev1.Pod) bool {
	return !apiequality.Semantic.DeepEqual(recordedSizes(copied, pod), sizes(pod))
}

// Resize gives a copy the pod's resources. The copy keeps the defaults that it got, since no resize may remove a resource.
func (c Config) Resize(copied, pod *corev1.Pod) {
	t := &podTranslation{Config: c, pod: pod}
	if wanted := pod.Spec.Resources; wanted != nil {
		copied.Spec.Resources = wanted.DeepCopy()
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if actual := containerNamed(copied, container.Name); actual != nil {
			wanted := container.Resources.DeepCopy()
			t.fitDefaults(wanted)
			actual.Resources.Requests, actual.Resources.Limits = overlaid(actual.Resources.Requests, wanted.Requests), overlaid(actual.Resources.Limits, wanted.Limits)
		}
	}
}

func overlaid(list, changes corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		return changes
	}
	maps.Copy(list, changes)
	return list
}

// ShowRefusedResize says why the super cluster has not taken a resize, as a kubelet says why it has not made one.
// The reason is Deferred or Infeasible.
func ShowRefusedResize(pod *corev1.Pod, reason, message string, now metav1.Time) {
	if old := Condition(pod, corev1.PodResizePending); old != nil {
		now = old.LastTransitionTime
	}
	SetCondition(pod, corev1.PodCondition{
		Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: now, ObservedGeneration: pod.Generation,
	})
}

// showResize gives a pod the real kubelet's conditions about a resize. It leaves that of a resize which the copy lacks.
func showResize(pod, copied *corev1.Pod) {
	shown := []corev1.PodConditionType{corev1.PodResizeInProgress}
	if !NeedsResize(copied, pod) {
		shown = append(shown, corev1.PodResizePending)
	}
	for _, conditionType := range shown {
		if condition := Condition(copied, conditionType); condition != nil {
			showCondition(pod, *condition)
		} else {
			pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType })
		}
	}
}

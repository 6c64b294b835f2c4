package translate

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

const (
	// sizesAnnotation holds the resources that the copy last got from the tenant's pod, as JSON. The copy's own will not do,
	// because the super cluster's admission may have changed them.
	sizesAnnotation = domain + "sizes"
	// sizesUnknown is its value while a resize may or may not have been stored.
	sizesUnknown = "unknown"
)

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

// recordFirstSizes gives a copy without a record the values that it has for the resources that the pod names. The first
// release kept no record, and ignored a resize.
func recordFirstSizes(copied, pod *corev1.Pod) {
	if copied.Annotations[sizesAnnotation] != "" {
		return
	}
	first := pod.DeepCopy()
	for _, container := range slices.Concat(first.Spec.InitContainers, first.Spec.Containers) {
		if actual := containerNamed(copied, container.Name); actual != nil {
			takeNamed(container.Resources.Requests, actual.Resources.Requests)
			takeNamed(container.Resources.Limits, actual.Resources.Limits)
		}
	}
	RecordSizes(copied, first)
}

func takeNamed(list, from corev1.ResourceList) {
	for name := range list {
		if quantity, has := from[name]; has {
			list[name] = quantity.DeepCopy()
		}
	}
}

// ForgetSizes notes on a copy that it is about to be resized.
func ForgetSizes(copied *corev1.Pod) { copied.Annotations[sizesAnnotation] = sizesUnknown }

// NeedsResize reports whether the pod's resources may have changed since its copy got them.
func NeedsResize(copied, pod *corev1.Pod) bool {
	var recorded []corev1.ResourceRequirements
	text := copied.Annotations[sizesAnnotation]
	return text != "" && (json.Unmarshal([]byte(text), &recorded) != nil || !apiequality.Semantic.DeepEqual(recorded, sizes(pod)))
}

// Resize gives a copy the pod's resources. A limit that the copy got by default stays, unless a request outgrows it.
func (c Config) Resize(copied, pod *corev1.Pod) error {
	if wanted, actual := pod.Spec.Resources, copied.Spec.Resources; wanted != nil && actual != nil {
		kept := wanted.DeepCopy()
		takeNamed(kept.Requests, actual.Requests)
		takeNamed(kept.Limits, actual.Limits)
		if !apiequality.Semantic.DeepEqual(kept, wanted) { // fitDefaults has made the containers' limits from them
			return Refuse("spec.resources: on a virtual node only containers can be resized; replace the pod")
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		named := containerNamed(copied, container.Name)
		if named == nil {
			continue
		}
		actual, wanted := &named.Resources, container.Resources.DeepCopy()
		for _, list := range []corev1.ResourceList{wanted.Requests, wanted.Limits} { // these cannot change, and the copy may lack them
			maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool { return IsExtended(name) })
		}
		actual.Requests, actual.Limits = overlaid(actual.Requests, wanted.Requests), overlaid(actual.Limits, wanted.Limits)
		for name, limit := range actual.Limits {
			if request := actual.Requests[name]; request.Cmp(limit) > 0 {
				actual.Limits[name] = request
			}
		}
		// The workload namespace's LimitRange would add what is missing, and could put a running container over a new limit.
		if defaults := c.Policy.DefaultResources; lacksAny(actual.Requests, defaults.Requests) || lacksAny(actual.Limits, defaults.Limits) {
			return Refuse("container %s started before the operator set its default resources, and a resize would impose them; replace the pod", container.Name)
		}
	}
	return nil
}

func overlaid(list, changes corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		return changes
	}
	maps.Copy(list, changes)
	return list
}

func lacksAny(list, wanted corev1.ResourceList) bool {
	return !sets.KeySet(list).IsSuperset(sets.KeySet(wanted))
}

// ShowRefusedResize says why the super cluster has not taken a resize, as a kubelet says why it has not made one.
// The reason is Deferred or Infeasible.
func ShowRefusedResize(pod *corev1.Pod, reason, message string, now metav1.Time) {
	if old := Condition(pod, corev1.PodResizePending); old != nil {
		now = old.LastTransitionTime
	}
	condition := corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: now}
	if pod.Status.ObservedGeneration != 0 { // the tenant keeps these fields
		condition.ObservedGeneration = pod.Generation
	}
	SetCondition(pod, condition)
}

// showResize gives a pod the real kubelet's conditions about a resize. It leaves that of a resize which the copy lacks.
func showResize(pod, copied *corev1.Pod) {
	shown := []corev1.PodConditionType{corev1.PodResizeInProgress}
	if !NeedsResize(copied, pod) {
		shown = append(shown, corev1.PodResizePending)
	}
	for _, conditionType := range shown {
		if condition := Condition(copied, conditionType); condition != nil {
			reworded := *condition
			reworded.Message = InPodsWords(condition.Message, pod, copied)
			showCondition(pod, reworded)
		} else {
			pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType })
		}
	}
}

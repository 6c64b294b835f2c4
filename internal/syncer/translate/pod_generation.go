package translate

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
)

// generationAnnotation holds the generation of the tenant's pod that the copy was last brought up to.
const generationAnnotation = domain + "generation"

func recordGeneration(copied, pod *corev1.Pod) {
	if pod.Generation != 0 { // pods have one since Kubernetes 1.33
		copied.Annotations[generationAnnotation] = strconv.FormatInt(pod.Generation, 10)
	}
}

// showGeneration raises a pod's observedGeneration once the real kubelet has seen the copy of that generation. A kubelet
// that reports none is taken to have seen it.
func showGeneration(pod, copied *corev1.Pod) {
	if seen := copied.Status.ObservedGeneration; seen != 0 && seen < copied.Generation || NextDebugger(copied, pod) >= 0 {
		return
	}
	// A pod from a backup may be older than its copy's record.
	if generation, err := strconv.ParseInt(copied.Annotations[generationAnnotation], 10, 64); err == nil {
		pod.Status.ObservedGeneration = min(generation, pod.Generation)
	}
}

// differsOnlyInFirstGeneration reports whether a write would do no more than give a status its first observedGeneration.
// Such a write waits for another change: Kubernetes 1.33 drops the field, so it would be repeated without end.
func differsOnlyInFirstGeneration(before, after *corev1.PodStatus) bool {
	if before.ObservedGeneration != 0 || after.ObservedGeneration == 0 {
		return false
	}
	before, after = before.DeepCopy(), after.DeepCopy()
	for _, status := range []*corev1.PodStatus{before, after} {
		status.ObservedGeneration = 0
		for i := range status.Conditions {
			status.Conditions[i].ObservedGeneration = 0
		}
	}
	return apiequality.Semantic.DeepEqual(before, after)
}

// showCondition gives a tenant's pod a condition of its copy, whose generations mean nothing in the tenant.
func showCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.ObservedGeneration = pod.Status.ObservedGeneration
	SetCondition(pod, condition)
}

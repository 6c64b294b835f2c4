package translate

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// NextDebugger returns the index of the first ephemeral container that is neither in the copy nor refused, or -1.
func NextDebugger(copied, pod *corev1.Pod) int {
	return slices.IndexFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool {
		return !HasContainer(copied, c.Name) && !slices.ContainsFunc(refusedDebuggers(pod), func(s corev1.ContainerStatus) bool { return s.Name == c.Name })
	})
}

// Debugger translates the pod's i-th ephemeral container.
func (c Config) Debugger(pod *corev1.Pod, i int, podContext PodContext) (corev1.EphemeralContainer, error) {
	t, debugger := &podTranslation{Config: c, PodContext: podContext, pod: pod}, *pod.Spec.EphemeralContainers[i].DeepCopy()
	field := fmt.Sprintf("spec.ephemeralContainers[%d]", i)
	t.container(field, (*corev1.Container)(&debugger.EphemeralContainerCommon))
	t.checkSize(field, debugger.Size())
	return debugger, errors.Join(t.problems...)
}

// ShowRefusedDebugger says why an ephemeral container will not start, where kubectl debug shows it.
func ShowRefusedDebugger(pod *corev1.Pod, debugger corev1.EphemeralContainer, message string) {
	pod.Status.EphemeralContainerStatuses = append(pod.Status.EphemeralContainerStatuses, waiting(debugger.Name, debugger.Image, RefusedReason, message))
}

func refusedDebuggers(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.DeleteFunc(slices.Clone(pod.Status.EphemeralContainerStatuses), func(s corev1.ContainerStatus) bool {
		return s.State.Waiting == nil || s.State.Waiting.Reason != RefusedReason
	})
}

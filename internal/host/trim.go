package host

import (
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// TrimPod reduces a pod to what the manager reads of it in the cache. The rest is in the record, and would be most of the
// cache. Such a pod may be patched, but never updated.
func TrimPod(pod *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName}, Status: corev1.PodStatus{
		Phase: pod.Status.Phase, InitContainerStatuses: pod.Status.InitContainerStatuses,
	}}
	trimmed.ManagedFields, trimmed.Annotations = nil, nil
	if pod.Labels[infrav1.PodLabel] == names.ProbeServer {
		trimmed.Annotations, trimmed.Status.PodIP = pod.Annotations, pod.Status.PodIP
	}
	trimmed.Spec.Containers = make([]corev1.Container, 0, len(pod.Spec.Containers))
	trimmed.Status.ContainerStatuses = make([]corev1.ContainerStatus, 0, len(pod.Status.ContainerStatuses))
	for _, c := range pod.Spec.InitContainers {
		trimmed.Spec.InitContainers = append(trimmed.Spec.InitContainers, corev1.Container{Name: c.Name})
	}
	for _, c := range pod.Spec.Containers {
		trimmed.Spec.Containers = append(trimmed.Spec.Containers, corev1.Container{Name: c.Name, Image: c.Image})
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady || c.Type == corev1.PodScheduled {
			trimmed.Status.Conditions = append(trimmed.Status.Conditions, c)
		}
	}
	for _, s := range pod.Status.ContainerStatuses {
		trimmed.Status.ContainerStatuses = append(trimmed.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: s.Name, Ready: s.Ready, Started: s.Started, RestartCount: s.RestartCount, State: s.State, LastTerminationState: s.LastTerminationState,
		})
	}
	return trimmed
}

// TrimNode reduces a Node to what NodeLost, Zones and CordonedSince read, so that heartbeats change nothing and the cache stays small.
func TrimNode(node *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{Spec: node.Spec}
	trimmed.Name, trimmed.UID, trimmed.ResourceVersion, trimmed.Labels = node.Name, node.UID, node.ResourceVersion, node.Labels
	trimmed.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: readiness(node)}}
	return trimmed
}

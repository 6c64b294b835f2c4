package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reasons in the status of a tenant's pod.
const (
	// RefusedReason is also that of the event on any object that has no copy, or a stale one.
	RefusedReason = "RefusedBySuperCluster"
	// EvictedReason is the reason that a kubelet gives an evicted pod.
	EvictedReason = "Evicted"
)

// kubeletConditions are those that come from the real pod. The others are the tenant's own.
var kubeletConditions = []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady}

// Ended reports whether none of the pod's containers will run again.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// NeedsDeletion reports whether a pod has yet to be deleted with at most this grace period.
//
// An API server removes a pod in two writes, of which the first sets its grace period to zero. If the client goes away
// between them, or the second fails, only another deletion finishes the work.
func NeedsDeletion(pod *corev1.Pod, grace int64) bool {
	given := pod.DeletionGracePeriodSeconds
	return given == nil || *given > grace || *given == 0 && len(pod.Finalizers) == 0
}

// ShowStatus gives a tenant's pod the status of its copy.
func ShowStatus(pod, copied *corev1.Pod, nodeIP string) {
	before := pod.Status.DeepCopy()
	showStatus(pod, copied, nodeIP)
	if differsOnlyInFirstGeneration(before, &pod.Status) {
		pod.Status = *before
	}
}

func showStatus(pod, copied *corev1.Pod, nodeIP string) {
	status, actual := &pod.Status, statusInPodsWords(pod, copied)
	if actual.StartTime == nil && !Ended(copied) {
		if scheduled := Condition(copied, corev1.PodScheduled); scheduled != nil && scheduled.Status == corev1.ConditionFalse {
			ShowWaiting(pod, corev1.PodReasonUnschedulable, "In the super cluster: "+InPodsWords(scheduled.Message, pod, copied))
		} else {
			status.Reason, status.Message, status.ContainerStatuses = "", "", nil
		}
		showResize(pod, copied)
		return
	}
	status.Phase, status.Reason, status.Message, status.StartTime = actual.Phase, actual.Reason, actual.Message, actual.StartTime
	status.PodIP, status.PodIPs = actual.PodIP, actual.PodIPs
	if nodeIP != "" {
		status.HostIP, status.HostIPs = nodeIP, []corev1.HostIP{{IP: nodeIP}}
	}
	own := func(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
		for i := range statuses {
			statuses[i].VolumeMounts = slices.DeleteFunc(statuses[i].VolumeMounts, func(m corev1.VolumeMountStatus) bool { return m.Name == hostsName && hasFullName(pod) })
		}
		return slices.DeleteFunc(statuses, func(s corev1.ContainerStatus) bool { return !HasContainer(pod, s.Name) })
	}
	status.InitContainerStatuses, status.ContainerStatuses = own(actual.InitContainerStatuses), own(actual.ContainerStatuses)
	status.EphemeralContainerStatuses = append(own(actual.EphemeralContainerStatuses), refusedDebuggers(pod)...)
	showHelperFailure(pod, copied)
	showGeneration(pod, copied)
	showResize(pod, copied)
	for _, condition := range actual.Conditions {
		if slices.Contains(kubeletConditions, condition.Type) || condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			showCondition(pod, condition)
		}
	}
	if Condition(pod, corev1.PodScheduled) == nil && actual.StartTime != nil { // it was created with its Node's name
		showCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: *actual.StartTime})
	}
	if copied.DeletionTimestamp != nil && pod.DeletionTimestamp == nil {
		showUnready(pod, EvictedReason, *copied.DeletionTimestamp)
		if Ended(copied) { // even if it exited with 0, it did not finish its work
			ShowEvicted(pod, metav1.Now())
		}
	}
}

// ShowWaiting says why a pod has not started, where kubectl get and describe show it.
func ShowWaiting(pod *corev1.Pod, reason, message string) {
	pod.Status.Reason, pod.Status.Message, pod.Status.ContainerStatuses = reason, message, nil
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, waiting(container.Name, container.Image, reason, message))
	}
}

func waiting(name, image, reason, message string) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: name, Image: image, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}
}

// ShowEvicted ends a pod whose copy the super cluster has removed. Its controller then replaces it.
func ShowEvicted(pod *corev1.Pod, now metav1.Time) {
	disruption := cmp.Or(Condition(pod, corev1.DisruptionTarget), &corev1.PodCondition{
		Type: corev1.DisruptionTarget, Reason: corev1.PodReasonTerminationByKubelet, Message: "the pod was deleted", LastTransitionTime: now,
	})
	disruption.Status = corev1.ConditionTrue
	SetCondition(pod, *disruption)
	ShowStopped(pod, now)
	pod.Status.Reason, pod.Status.Message = EvictedReason, "The super cluster removed this pod: "+disruption.Message
}

// ShowStopped ends a pod whose containers were not seen to end, in the kubelet's words for that.
func ShowStopped(pod *corev1.Pod, now metav1.Time) {
	pod.Status.Phase = corev1.PodFailed
	showUnready(pod, "PodFailed", now)
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses} {
		for i := range statuses {
			if statuses[i].Ready, statuses[i].Started = false, new(false); statuses[i].State.Terminated == nil {
				statuses[i].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}}
			}
		}
	}
}

func showUnready(pod *corev1.Pod, reason string, since metav1.Time) {
	if ready := Condition(pod, corev1.PodReady); ready != nil && ready.Status != corev1.ConditionFalse {
		showCondition(pod, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: reason, LastTransitionTime: since})
	}
}

// Condition returns the pod's condition of this type, or nil.
func Condition(pod *corev1.Pod, conditionType corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

// SetCondition adds a condition to a pod, or replaces the one of its type.
func SetCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	if old := Condition(pod, condition.Type); old != nil {
		*old = condition
	} else {
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	}
}

// PassGates gives a copy the conditions of the pod's readiness gates, since its readiness is what routes traffic. It
// leaves out their texts, which can have any length and are outside the budget of bytes.
func PassGates(copied, pod *corev1.Pod) {
	for _, gate := range pod.Spec.ReadinessGates {
		owned := slices.Contains(kubeletConditions, gate.ConditionType) || gate.ConditionType == corev1.PodScheduled
		if condition := Condition(pod, gate.ConditionType); condition != nil && !owned {
			SetCondition(copied, corev1.PodCondition{Type: condition.Type, Status: gateStatus(condition.Status), LastTransitionTime: condition.LastTransitionTime})
		}
	}
}

// gateStatus returns one of the two values that a kubelet tells apart. An API server accepts any text as the status.
func gateStatus(status corev1.ConditionStatus) corev1.ConditionStatus {
	if status == corev1.ConditionTrue {
		return status
	}
	return corev1.ConditionFalse
}

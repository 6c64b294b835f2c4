package translate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// InPodsWords puts the tenant's names in a message about a pod's copy: those of the pod, of its namespace, and of the
// ConfigMaps, Secrets and claims that it uses.
func InPodsWords(message string, pod, copied *corev1.Pod) string {
	if message == "" {
		return ""
	}
	configMaps, secrets := Uses(pod)
	pairs := []string{TokensName(pod), "service account tokens"}
	for _, name := range slices.Concat(configMaps, secrets, []string{pod.Name, VariablesOf(pod)}) {
		pairs = append(pairs, Name(pod.Namespace, name), name)
	}
	for _, volume := range pod.Spec.Volumes {
		i := slices.IndexFunc(copied.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name && v.PersistentVolumeClaim != nil })
		if claim := ClaimOf(pod, &volume); claim != "" && i >= 0 {
			pairs = append(pairs, copied.Spec.Volumes[i].PersistentVolumeClaim.ClaimName, claim)
		}
	}
	if copied.UID != "" { // it has been stored
		pairs = append(pairs, copied.Namespace, pod.Namespace, string(copied.UID), string(pod.UID))
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// statusInPodsWords returns the status of a copy with the tenant's names in the kubelet's messages. The message of a
// container that has ended stays as it is, since the container may have written it.
func statusInPodsWords(pod, copied *corev1.Pod) *corev1.PodStatus {
	status := copied.Status.DeepCopy()
	reword := func(message *string) { *message = InPodsWords(*message, pod, copied) }
	reword(&status.Message)
	for i := range status.Conditions {
		reword(&status.Conditions[i].Message)
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			reword(&waiting.Message)
		}
	}
	return status
}

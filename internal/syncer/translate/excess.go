package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	// ExcessReport is the ConfigMap, in the workload namespace, in which the syncer tells the manager what the tenant has beyond its policy.
	ExcessReport = "capn-excess"
	// ProblemsKey is that ConfigMap's key. It holds a list of policy.Problem as JSON.
	ProblemsKey = "problems"
)

// LacksMemoryLimit reports whether a copy has a container that may take any amount of memory.
func LacksMemoryLimit(copied *corev1.Pod) bool {
	return slices.ContainsFunc(copied.Spec.Containers, func(c corev1.Container) bool {
		_, limited := c.Resources.Limits[corev1.ResourceMemory]
		return !limited
	})
}

// SkipsPull reports whether a copy may take an image that is not shared from its node's cache.
func (c Config) SkipsPull(copied *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(copied.Spec.InitContainers, copied.Spec.Containers), func(container corev1.Container) bool {
		return container.ImagePullPolicy != corev1.PullAlways && !c.shared(container.Image)
	})
}

// TooLarge reports whether a new copy of this size would be refused.
func TooLarge(copied *corev1.Pod) bool {
	return copied.Spec.DeepCopy().Size() > maxPodBytes // a Quantity writes to itself when it is measured
}

package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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
		return container.Name != hostsName && container.ImagePullPolicy != corev1.PullAlways && !c.shared(container.Image)
	})
}

// TooLarge reports whether a new copy of this size would be refused.
func TooLarge(copied *corev1.Pod) bool {
	return copied.Spec.DeepCopy().Size() > maxPodBytes // a Quantity writes to itself when it is measured
}

package translate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// fitDefaults writes out a container's requests and limits where those of the workload namespace's LimitRange would make
// the pod invalid: a limit may be neither below a request nor above the pod's own limit, and the containers together may
// not request more than the pod.
func (t *podTranslation) fitDefaults(resources *corev1.ResourceRequirements) {
	whole := ptr.Deref(t.pod.Spec.Resources, corev1.ResourceRequirements{})
	for _, named := range []corev1.ResourceList{whole.Requests, whole.Limits} {
		for name := range named {
			if _, defaulted := t.Policy.DefaultResources.Requests[name]; defaulted {
				setIfMissing(&resources.Requests, name, resource.Quantity{})
			}
		}
	}
	for name, defaultLimit := range t.Policy.DefaultResources.Limits {
		needed := resources.Requests[name]
		if request := whole.Requests[name]; request.Cmp(needed) > 0 {
			needed = request
		}
		if limit, limited := whole.Limits[name]; limited {
			setIfMissing(&resources.Limits, name, limit)
		} else if needed.Cmp(defaultLimit) > 0 {
			setIfMissing(&resources.Limits, name, needed)
		}
	}
}

func setIfMissing(list *corev1.ResourceList, name corev1.ResourceName, quantity resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	if _, has := (*list)[name]; !has {
		(*list)[name] = quantity.DeepCopy()
	}
}

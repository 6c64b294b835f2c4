package vnode

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// setCapacity says what the Node takes. A control plane machine has no room for the scheduler to give away. Like a kubelet,
// a worker keeps the extended resources that others have advertised on its Node.
func (v *VirtualNode) setCapacity(node *corev1.Node) {
	capacity := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}
	if worker := v.Config.Worker; worker != nil {
		maps.Copy(capacity, node.Status.Capacity)
		maps.DeleteFunc(capacity, func(name corev1.ResourceName, _ resource.Quantity) bool { return !translate.IsExtended(name) })
		maps.Copy(capacity, worker.Capacity)
		var devices []string
		for _, name := range slices.Sorted(maps.Keys(worker.Capacity)) {
			if translate.IsExtended(name) {
				devices = append(devices, string(name))
			}
		}
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, infrav1.DevicesAnnotation, strings.Join(devices, ","))
	}
	node.Status.Capacity, node.Status.Allocatable = capacity, capacity
}

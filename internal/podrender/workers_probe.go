package podrender

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// ProbePod renders the pod names.ProbeServer or names.ProbeClient, on the nodes that the tenant's workloads may use.
func ProbePod(nested *infrav1.NestedCluster, kind string, placement infrav1.Placement, image string) *corev1.Pod {
	r := newPodRenderer(Input{NestedCluster: nested, Machine: &clusterv1.Machine{}, Settings: infrav1.MachineSettings{Placement: placement}})
	r.host = kind
	pod := r.pod(kind, []*component{{name: kind, container: corev1.Container{
		Name: kind, Image: image, Args: []string{kind},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
	}}})
	pod.Name, pod.Spec.RestartPolicy = names.ProbePod(kind), corev1.RestartPolicyNever
	delete(pod.Labels, infrav1.MachineLabel)
	if kind == names.ProbeClient { // a bridge that bypasses the rules shows only within a node
		pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: onSameNodeAs(map[string]string{infrav1.PodLabel: names.ProbeServer}),
		}
	}
	return pod
}

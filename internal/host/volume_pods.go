package host

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// VolumePodDir is where a volume pod mounts the volume. A volume pod copies or fills a replica's volume, for a move or a
// restore.
const VolumePodDir = "/data"

// EnsureSenderPod keeps a volume pod running beside the replica's etcd in the move source. The pod can only read the
// volume. With guarded, the image is this release's.
func (l *MoveLease) EnsureSenderPod(ctx context.Context, r *Replica, image string, guarded bool) error {
	pod := r.volumePod(l.owned, image)
	pod.Spec.Containers[0].VolumeMounts[0].ReadOnly = true
	_, err := r.ensureVolumePodBesideEtcd(ctx, pod, guarded)
	return err
}

// EnsureReceiverPod keeps a new volume and a volume pod on it in the move target, and returns the pod if it exists. The pod
// is placed as the api pod will be, and first runs each of the replica's programs, so that an image that cannot be pulled
// stops the move in time.
func (r *Replica) EnsureReceiverPod(ctx context.Context, image string) (*corev1.Pod, error) {
	if err := r.createVolume(ctx); err != nil {
		return nil, err
	}
	pod := r.volumePod(r.owned, image)
	for _, c := range slices.Concat(r.Rendered.APIPod.Spec.Containers, r.Rendered.ControllersPod.Spec.Containers) {
		if !names.OwnContainer(c.Name) {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{
				Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Command: []string{c.Command[0], "--version"},
				Resources: c.Resources, SecurityContext: c.SecurityContext, TerminationMessagePolicy: c.TerminationMessagePolicy,
			})
		}
	}
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		term.PodAffinityTerm.LabelSelector.MatchLabels[infrav1.PodLabel] = names.VolumePod
	}
	return r.ensureVolumePod(ctx, pod)
}

func (r *Replica) volumePod(owned func(name string) metav1.ObjectMeta, image string) *corev1.Pod {
	agent := Container(r.Rendered.ControllersPod, names.Agent)
	pod := &corev1.Pod{ObjectMeta: owned(names.Pod(r.Name(), names.VolumePod)), Spec: *r.Rendered.APIPod.Spec.DeepCopy()}
	pod.Labels[infrav1.PodLabel] = names.VolumePod
	pod.Spec.InitContainers = nil // the API server's sidecars
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim == nil })
	pod.Spec.Containers = []corev1.Container{{
		Name: names.VolumePod, Image: image, ImagePullPolicy: agent.ImagePullPolicy, Args: []string{names.VolumePod, "wait"},
		Resources: agent.Resources, SecurityContext: agent.SecurityContext, TerminationMessagePolicy: agent.TerminationMessagePolicy,
		VolumeMounts: []corev1.VolumeMount{{Name: pod.Spec.Volumes[0].Name, MountPath: VolumePodDir}},
	}}
	return pod
}

func (r *Replica) ensureVolumePod(ctx context.Context, desired *corev1.Pod) (*corev1.Pod, error) {
	current, err := r.FindVolumePod(ctx)
	if err != nil {
		return nil, err
	}
	return current, r.ensurePod(ctx, current, desired)
}

// FindVolumePod returns the replica's volume pod, or nil.
func (r *Replica) FindVolumePod(ctx context.Context) (*corev1.Pod, error) {
	return r.findPod(ctx, names.VolumePod, r.APIReader)
}

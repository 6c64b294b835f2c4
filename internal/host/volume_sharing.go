package host

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/selinux"
)

// A volume pod starts beside the running etcd where it can, which keeps a tenant's stop short. Some CSI drivers refuse a
// second mount, and under SELinux it could take the files away from etcd. The work then waits until etcd has stopped.

const (
	// besideAnnotation is on a volume pod that was made while etcd ran. It turns from "true" to unshared.
	besideAnnotation, unshared = "capn.cluster.x-k8s.io/beside-etcd", "unshared"
	// labelGuard is the init container that keeps a pod off a volume whose SELinux label it would change.
	labelGuard = "label-guard"
)

// secondMountRefusal matches OpenEBS's words, and the code that the CSI specification has for it. After any other failure,
// such as a driver that is down, a tenant that was stopped could not start again.
var secondMountRefusal = regexp.MustCompile(`(?i)already.(mounted|published)|code = FailedPrecondition`)

// CannotShare reports whether a volume pod has been found unable to start while etcd runs.
func CannotShare(pod *corev1.Pod) bool {
	return pod != nil && pod.Annotations[besideAnnotation] == unshared && !PodReady(pod)
}

// ensureVolumePodBesideEtcd keeps a volume pod, on etcd's node if that runs. Without guarded, the pod is for a move
// from the first release, whose image has no label guard and whose token reads no events.
func (r *Replica) ensureVolumePodBesideEtcd(ctx context.Context, desired *corev1.Pod, guarded bool) (*corev1.Pod, error) {
	api, err := r.findPod(ctx, names.APIPod, r.APIReader)
	if err != nil {
		return nil, err
	}
	beside := api != nil && api.Spec.NodeName != ""
	if beside {
		placeBeside(desired, api, guarded)
	}
	current, err := r.ensureVolumePod(ctx, desired)
	if err != nil || current == nil {
		return nil, err
	}
	if guarded && current.Status.Phase == corev1.PodPending && current.Annotations[besideAnnotation] == "true" {
		refused, err := r.mountRefused(ctx, current)
		if refused {
			err = r.patch(ctx, current, func() { current.Annotations[besideAnnotation] = unshared })
		}
		if err != nil {
			return nil, err
		}
	}
	// Such a pod has the guard, or its kubelet would wait minutes before the next try. Its failure says nothing of the volume.
	if !beside && CannotShare(current) {
		return nil, r.StopPod(ctx, current)
	}
	return current, nil
}

// placeBeside goes through the scheduler, which can make room on a full node where a kubelet would refuse the pod.
func placeBeside(pod, api *corev1.Pod, guarded bool) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, besideAnnotation, "true")
	pod.Spec.NodeSelector = nil
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{api.Spec.NodeName}},
		}}},
	}}}
	label := api.Spec.SecurityContext.SELinuxOptions
	pod.Spec.SecurityContext.SELinuxOptions = label
	if guarded && (label == nil || label.Level == "") { // a machine of the first release
		guard := pod.Spec.Containers[0]
		guard.Name, guard.Args, guard.VolumeMounts = labelGuard, []string{names.VolumePod, selinux.Command}, nil
		pod.Spec.InitContainers = []corev1.Container{guard}
	}
}

func (r *Replica) mountRefused(ctx context.Context, pod *corev1.Pod) (bool, error) {
	guard := ContainerStatus(pod, labelGuard)
	for _, ended := range []*corev1.ContainerStateTerminated{guard.State.Terminated, guard.LastTerminationState.Terminated} {
		if ended != nil && ended.ExitCode == selinux.EnabledExitCode {
			return true, nil
		}
	}
	var events corev1.EventList
	err := r.APIReader.List(ctx, &events, client.InNamespace(r.Namespace),
		client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("involvedObject.uid", string(pod.UID))})
	if err != nil {
		return false, fmt.Errorf("reading the events of pod %s: %w", pod.Name, err)
	}
	return slices.ContainsFunc(events.Items, func(event corev1.Event) bool {
		return event.Reason == "FailedMount" && secondMountRefusal.MatchString(event.Message)
	}), nil
}

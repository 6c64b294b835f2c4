package check

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

// probePod renders a pod of the provider's image that NetworkPolicies take for one of this kind.
func (c *cluster) probePod(kind string) *corev1.Pod {
	nested := &infrav1.NestedCluster{Spec: infrav1.NestedClusterSpec{TenantID: c.tenant.ID, HostNamespace: c.tenant.Namespace}}
	// A trial preempts nothing, and has no relay for another runtime.
	placement := infrav1.Placement{NodeSelector: c.Policy.Placement.NodeSelector, Tolerations: c.Policy.Placement.Tolerations}
	pod := podrender.ProbePod(nested, kind, placement, c.Image)
	c.tenant.Identity.Apply(pod)
	for _, name := range c.tenant.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return pod
}

// trialPod renders a pod with a vn-agent's network, which runs the provider's program with these arguments.
func (c *cluster) trialPod(name string, args ...string) *corev1.Pod {
	pod := c.probePod(names.ControllersPod)
	pod.Name, pod.Spec.Containers[0].Args = name, args
	return pod
}

// await creates a pod unless it exists, and polls it until done says so or it fails. The error is the pod's own account.
func (c *cluster) await(ctx context.Context, desired *corev1.Pod, done func(*corev1.Pod) bool) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, poll(ctx, func(ctx context.Context) (bool, error) {
		if err := c.api.Get(ctx, client.ObjectKeyFromObject(desired), pod); apierrors.IsNotFound(err) {
			return false, c.api.Create(ctx, desired.DeepCopy()) // a new namespace refuses pods at first
		} else if err != nil || done(pod) {
			return err == nil, err
		}
		if ended := endOf(pod, desired); ended != nil {
			return true, fmt.Errorf("pod %s ended with the code %d: %s", pod.Name, ended.ExitCode, strings.TrimSpace(ended.Message))
		}
		finding, err := health.Pod(ctx, c.tenant, desired, pod)
		if finding == nil {
			return false, err
		}
		return finding.Reason == infrav1.ContainerFailedReason, errors.New(finding.Message)
	})
}

// runToEnd returns nil if the pod's command succeeds.
func (c *cluster) runToEnd(ctx context.Context, desired *corev1.Pod) error {
	_, err := c.await(ctx, desired, func(pod *corev1.Pod) bool {
		ended := endOf(pod, desired)
		return ended != nil && ended.ExitCode == 0
	})
	return err
}

// endOf looks at the pod's own container, since an injected one may run on.
func endOf(pod, desired *corev1.Pod) *corev1.ContainerStateTerminated {
	return host.ContainerStatus(pod, desired.Spec.Containers[0].Name).State.Terminated
}

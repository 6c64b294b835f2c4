package vnode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// ErrNotShadow means that a pod is not one of this node's shadow pods.
var ErrNotShadow = errors.New("this node runs only its control plane components")

// Component returns the component that the tenant's pod of this name stands for, or ErrNotShadow.
func (v *VirtualNode) Component(ctx context.Context, name types.NamespacedName) (agentconfig.Component, error) {
	for _, component := range v.Config.Components {
		if name != v.shadowName(component) {
			continue
		}
		node, err := v.node(ctx)
		if err != nil {
			return component, err
		}
		pods, err := v.boundPods(ctx, name.Namespace)
		if err != nil {
			return component, err
		}
		if pod := pods[name]; pod != nil && isShadow(pod, newShadow(node, component, v.Access())) {
			return component, nil
		}
	}
	return agentconfig.Component{}, fmt.Errorf("pod %s: %w", name, ErrNotShadow)
}

// HasShadowName reports whether one of this node's shadow pods has the name.
func (v *VirtualNode) HasShadowName(name types.NamespacedName) bool {
	return slices.ContainsFunc(v.Config.Components, func(c agentconfig.Component) bool { return v.shadowName(c) == name })
}

func (v *VirtualNode) shadowName(component agentconfig.Component) types.NamespacedName {
	return types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: names.ShadowPod(component.Container.Name, v.Config.Node.Name)}
}

// boundPods returns the pods that are bound to this node. It lists them, because a node that gets an absent pod is told
// "forbidden".
func (v *VirtualNode) boundPods(ctx context.Context, namespace string) (map[types.NamespacedName]*corev1.Pod, error) {
	list, err := v.Tenant.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + v.Config.Node.Name})
	if err != nil {
		return nil, fmt.Errorf("listing the node's pods: %w", err)
	}
	pods := map[types.NamespacedName]*corev1.Pod{}
	for _, pod := range list.Items {
		pods[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}] = &pod
	}
	return pods, nil
}

func (v *VirtualNode) syncPods(ctx context.Context, node *corev1.Node, containers []Container, now time.Time) (bool, error) {
	pods, err := v.boundPods(ctx, metav1.NamespaceAll)
	if err != nil {
		return false, err
	}
	access, anyChanged := v.Access(), false
	var errs []error
	for i, component := range v.Config.Components {
		name, container := v.shadowName(component), containers[i]
		if access != infrav1.TenantAccessFull {
			container = container.healthOnly()
		}
		changed, err := v.syncShadow(ctx, pods[name], newShadow(node, component, access), container, now)
		if err != nil {
			errs = append(errs, fmt.Errorf("syncing pod %s: %w", name, err))
		}
		anyChanged = anyChanged || changed
		delete(pods, name)
	}
	// Other pods that were bound here stay Pending: a Deployment would replace failed ones without end.
	// But their deletion waits for a kubelet's word. The syncer gives that for the pods that it runs.
	for _, pod := range pods {
		if !pod.DeletionTimestamp.IsZero() && (v.Config.DaemonNamespace == "" || !translate.IsDaemon(pod)) {
			errs = append(errs, v.deletePod(ctx, pod))
		}
	}
	return anyChanged, errors.Join(errs...)
}

func (v *VirtualNode) syncShadow(ctx context.Context, pod, shadow *corev1.Pod, container Container, now time.Time) (bool, error) {
	pods := v.Tenant.CoreV1().Pods(shadow.Namespace)
	if pod != nil && !isShadow(pod, shadow) {
		if err := v.deletePod(ctx, pod); err != nil {
			return false, err
		}
		pod = nil
	}
	if pod == nil {
		var err error
		if pod, err = pods.Create(ctx, shadow, metav1.CreateOptions{}); err != nil {
			return false, err
		}
	}
	before := pod.Status.DeepCopy()
	setShadowStatus(&pod.Status, container, now)
	if apiequality.Semantic.DeepEqual(before, &pod.Status) {
		return false, nil
	}
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return true, err
}

func (v *VirtualNode) deletePod(ctx context.Context, pod *corev1.Pod) error {
	err := v.Tenant.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

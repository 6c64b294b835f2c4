package host

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
)

// NodeLost reports whether the pod is on a node whose kubelet has gone silent.
func (t Tenant) NodeLost(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if pod == nil || pod.Spec.NodeName == "" {
		return false, nil
	}
	node, err := objects.Find(ctx, &corev1.Node{}, client.ObjectKey{Name: pod.Spec.NodeName}, t.Client)
	return node != nil && readiness(node) == corev1.ConditionUnknown, err
}

// Zones returns the zones in which a machine with this placement could start now. A zone that cannot take one must
// not be offered: KubeadmControlPlane would choose it, as the emptiest, for every replacement.
func (t Tenant) Zones(ctx context.Context, placement infrav1.Placement) ([]string, error) {
	var nodes corev1.NodeList
	if err := t.Client.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: labels.SelectorFromValidatedSet(placement.NodeSelector)}); err != nil {
		return nil, fmt.Errorf("listing the super cluster's nodes: %w", err)
	}
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	zones := sets.New[string]()
	for _, node := range nodes.Items {
		_, tainted := scheduling.FindMatchingUntoleratedTaint(klog.FromContext(ctx), node.Spec.Taints, placement.Tolerations, repels, false)
		if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" && !tainted && usable(&node) {
			zones.Insert(zone)
		}
	}
	return sets.List(zones), nil
}

// UsableNodes counts the super cluster's nodes that are ready and not cordoned.
func (t Tenant) UsableNodes(ctx context.Context) (count int, _ error) {
	var nodes corev1.NodeList
	if err := t.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return 0, fmt.Errorf("listing the super cluster's nodes: %w", err)
	}
	for i := range nodes.Items {
		if usable(&nodes.Items[i]) {
			count++
		}
	}
	return count, nil
}

func usable(node *corev1.Node) bool {
	return !node.Spec.Unschedulable && readiness(node) == corev1.ConditionTrue
}

func readiness(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionFalse
}

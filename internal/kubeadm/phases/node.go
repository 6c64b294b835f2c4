package phases

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
)

const controlPlaneLabel = "node-role.kubernetes.io/control-plane"

// AddNode registers a Node marked as kubeadm marks a control plane's, which a kubelet's identity may not do.
// Its health is left for the agent to report. It has no kubernetes.io/os label, which keeps most DaemonSets away.
func AddNode(ctx context.Context, api kubernetes.Interface, config agentconfig.Node) error {
	return createIfAbsent(ctx, api.CoreV1().Nodes(), controlPlaneNode(config))
}

func controlPlaneNode(config agentconfig.Node) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: config.Name, Annotations: config.Annotations, Labels: labels.Merge(config.Labels, labels.Set{
			corev1.LabelHostname:             hostname(config.Name),
			corev1.LabelNodeExcludeBalancers: "",
			controlPlaneLabel:                "",
		})},
		Spec: corev1.NodeSpec{ProviderID: config.ProviderID, Taints: config.Taints},
	}
}

// AddWorker registers a virtual worker's Node, as its kubelet would.
func AddWorker(ctx context.Context, api kubernetes.Interface, config agentconfig.Node) error {
	return createIfAbsent(ctx, api.CoreV1().Nodes(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: config.Name, Labels: labels.Merge(config.Labels, labels.Set{
			corev1.LabelHostname: hostname(config.Name), corev1.LabelOSStable: runtime.GOOS, corev1.LabelArchStable: runtime.GOARCH, infrav1.WorkerLabel: "true",
		})},
		Spec: corev1.NodeSpec{ProviderID: config.ProviderID, Taints: config.Taints},
	})
}

// hostname shortens a Node's name to fit a label's value.
func hostname(node string) string { return strings.TrimRight(node[:min(len(node), 63)], "-.") }

// MachineNodes returns the Nodes that were registered for the machines of this tenantID, as RemoveNode takes them.
// It lists by label, because a tenant may have thousands of real nodes.
func MachineNodes(ctx context.Context, api kubernetes.Interface, tenantID string) (found []agentconfig.Config, _ error) {
	for _, label := range []string{controlPlaneLabel, infrav1.WorkerLabel} {
		if err := eachPage(ctx, api.CoreV1().Nodes().List, metav1.ListOptions{LabelSelector: label}, func(nodes *corev1.NodeList) error {
			for _, node := range nodes.Items {
				if node.Spec.ProviderID == names.ProviderID(tenantID, node.Name) {
					found = append(found, agentconfig.Config{Host: names.Host(node.Name), Node: agentconfig.Node{Name: node.Name}})
				}
			}
			return nil
		}); err != nil {
			return nil, fmt.Errorf("listing Nodes: %w", err)
		}
	}
	return found, nil
}

// RemoveNode deletes the Node of a machine that has stopped, its pods, and the Leases that its components held.
func RemoveNode(ctx context.Context, api kubernetes.Interface, config agentconfig.Config) error {
	name := config.Node.Name
	var pods []client.ObjectKey
	if err := eachPage(ctx, api.CoreV1().Pods(metav1.NamespaceAll).List, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name}, func(page *corev1.PodList) error {
		for _, pod := range page.Items {
			pods = append(pods, client.ObjectKeyFromObject(&pod))
		}
		return nil
	}); err != nil {
		return fmt.Errorf("listing the pods of Node %s: %w", name, err)
	}
	errs := []error{
		releaseLeases(ctx, api, config.Host),
		deleteNode(ctx, api, name),
		client.IgnoreNotFound(api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Delete(ctx, name, metav1.DeleteOptions{})),
	}
	for _, pod := range pods {
		errs = append(errs, client.IgnoreNotFound(api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("removing Node %s: %w", name, err)
	}
	return nil
}

// releaseLeases releases the Leases that a stopped machine's components held. That spares the other replicas the wait for
// an expiry: the controller manager never releases its own.
func releaseLeases(ctx context.Context, api kubernetes.Interface, hostname string) error {
	leases := api.CoordinationV1().Leases(metav1.NamespaceSystem)
	var errs []error
	err := eachPage(ctx, leases.List, metav1.ListOptions{}, func(page *coordinationv1.LeaseList) error {
		for _, lease := range page.Items {
			switch holder := lease.Spec.HolderIdentity; {
			case lease.Labels[corev1.LabelHostname] == hostname: // the API server's identity
				errs = append(errs, client.IgnoreNotFound(leases.Delete(ctx, lease.Name, metav1.DeleteOptions{})))
			case holder != nil && strings.HasPrefix(*holder, hostname+"_"):
				lease.Spec.HolderIdentity = new("")
				_, err := leases.Update(ctx, &lease, metav1.UpdateOptions{})
				errs = append(errs, err)
			}
		}
		return nil
	})
	return errors.Join(append(errs, err)...)
}

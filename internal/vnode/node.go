package vnode

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/internal/names"
)

const (
	// leaseDuration is that of a kubelet's Lease.
	leaseDuration = 40
	// restartGrace is how long a component may be down before its Node is not Ready.
	restartGrace = 5 * time.Second
)

// node reads the Node, and never creates it. For a control plane machine that is the manager's job: it can set the role,
// and knows if the machine is gone.
func (v *VirtualNode) node(ctx context.Context) (*corev1.Node, error) {
	node, err := v.Tenant.CoreV1().Nodes().Get(ctx, v.Config.Node.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the Node: %w", err)
	}
	return node, nil
}

func (v *VirtualNode) renewLease(ctx context.Context, node *corev1.Node, now time.Time) error {
	if now.Sub(v.renewed) < heartbeat/2 {
		return nil
	}
	leases := v.Tenant.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	renewed := func(lease *coordinationv1.Lease) *coordinationv1.Lease {
		lease.Name, lease.OwnerReferences = node.Name, ownedBy(node)
		lease.Spec = coordinationv1.LeaseSpec{
			HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(leaseDuration)), RenewTime: &metav1.MicroTime{Time: now},
		}
		return lease
	}
	// Like a kubelet, the agent reads the Lease only if the one that it last wrote will not do.
	if v.lease != nil {
		if lease, err := leases.Update(ctx, renewed(v.lease), metav1.UpdateOptions{}); err == nil {
			v.lease, v.renewed = lease, now
			return nil
		}
	}
	lease, err := leases.Get(ctx, node.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		lease, err = leases.Create(ctx, renewed(&coordinationv1.Lease{}), metav1.CreateOptions{})
	} else if err == nil {
		lease, err = leases.Update(ctx, renewed(lease), metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("renewing the Lease: %w", err)
	}
	v.lease, v.renewed = lease, now
	return nil
}

func ownedBy(node *corev1.Node) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}}
}

// syncNodeStatus updates the Node's status. It writes only on a change: the Lease is the heartbeat.
func (v *VirtualNode) syncNodeStatus(ctx context.Context, node *corev1.Node, down []string, now time.Time) (bool, error) {
	before := node.DeepCopy()
	status := &node.Status
	v.setCapacity(node)
	noPressure, ready := "a virtual node runs no workloads", corev1.NodeCondition{Reason: "ComponentsReady", Message: "all control plane components are ready"}
	if v.Config.Worker != nil {
		noPressure, ready = "the pods run on the super cluster's nodes", corev1.NodeCondition{Reason: "AgentRunning", Message: "the vn-agent is running"}
	}
	ready.Type, ready.Status = corev1.NodeReady, corev1.ConditionTrue
	status.DaemonEndpoints.KubeletEndpoint.Port = names.AgentPort
	status.NodeInfo = corev1.NodeSystemInfo{
		KubeletVersion: v.Config.Node.Version, OperatingSystem: runtime.GOOS, Architecture: runtime.GOARCH, OSImage: "capn virtual node",
	}
	if addresses := v.addresses(ctx); len(addresses) > 0 {
		status.Addresses = addresses
	}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		setNodeCondition(status, corev1.NodeCondition{
			Type: pressure, Status: corev1.ConditionFalse, Reason: "VirtualNode", Message: noPressure,
		}, now)
	}
	// KubeadmControlPlane does not watch the shadow pods. This condition, written after them, is what wakes it.
	wasReady := slices.ContainsFunc(status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if len(down) == 0 {
		setNodeCondition(status, ready, now)
	} else if !wasReady || now.Sub(v.downSince) >= restartGrace {
		setNodeCondition(status, corev1.NodeCondition{
			Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "ComponentsNotReady", Message: "not ready: " + strings.Join(down, ", "),
		}, now)
	}

	if apiequality.Semantic.DeepEqual(before, node) {
		return false, nil
	}
	if _, err := v.Tenant.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
		return false, fmt.Errorf("reporting the Node's status: %w", err)
	}
	return true, nil
}

// addresses returns the Node's addresses, which all lead to the machine's Service. It returns none while that does not
// resolve.
func (v *VirtualNode) addresses(ctx context.Context) []corev1.NodeAddress {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	name := names.ServiceDNS(v.Config.Host, v.Config.Namespace)
	if v.Config.Node.NameOnly {
		return []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: name}}
	}
	ips, err := v.LookupHost(ctx, name)
	if err != nil {
		return nil
	}
	slices.Sort(ips)
	var addresses []corev1.NodeAddress
	for _, ip := range ips {
		addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip})
	}
	addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeHostName, Address: name})
	switch preferred := v.Config.Node.AddressType; preferred {
	case corev1.NodeExternalIP:
		addresses = append(addresses, corev1.NodeAddress{Type: preferred, Address: ips[0]})
	case corev1.NodeInternalDNS, corev1.NodeExternalDNS:
		addresses = append(addresses, corev1.NodeAddress{Type: preferred, Address: name})
	}
	return addresses
}

// setNodeCondition sets a condition, and keeps its lastTransitionTime while the status holds: MachineHealthCheck's timeouts
// count from it.
func setNodeCondition(status *corev1.NodeStatus, condition corev1.NodeCondition, now time.Time) {
	condition.LastHeartbeatTime, condition.LastTransitionTime = metav1.NewTime(now), metav1.NewTime(now)
	i := slices.IndexFunc(status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == condition.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old := status.Conditions[i]; old.Status == condition.Status {
		if old.Reason == condition.Reason && old.Message == condition.Message {
			return
		}
		condition.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = condition
}

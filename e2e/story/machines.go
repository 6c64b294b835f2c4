package story

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/paused"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// MachineConditions are what KubeadmControlPlane checks on each Machine, and what Cluster API makes of them.
var MachineConditions = []string{
	controlplanev1.KubeadmControlPlaneMachineAPIServerPodHealthyCondition,
	controlplanev1.KubeadmControlPlaneMachineControllerManagerPodHealthyCondition,
	controlplanev1.KubeadmControlPlaneMachineSchedulerPodHealthyCondition,
	controlplanev1.KubeadmControlPlaneMachineEtcdPodHealthyCondition,
	controlplanev1.KubeadmControlPlaneMachineEtcdMemberHealthyCondition,
	controlplanev1.KubeadmControlPlaneMachineNodeKubeadmLabelsAndTaintsSetCondition,
	clusterv1.MachineUpToDateCondition,
	clusterv1.MachineAvailableCondition,
}

// Converge waits until the control plane is as asked and wholly healthy, and returns the Machines' names.
func (n *Tenant) Converge(t *testing.T) (machines []string) {
	t.Helper()
	Eventually(t, "the control plane has converged", func(c *assert.CollectT) {
		controlPlane := &controlplanev1.KubeadmControlPlane{}
		require.NoError(c, n.Get(t.Context(), client.ObjectKeyFromObject(n.ControlPlane), controlPlane))
		require.NoError(c, n.Get(t.Context(), client.ObjectKeyFromObject(n.Cluster), n.Cluster))
		require.NoError(c, n.Get(t.Context(), client.ObjectKeyFromObject(n.NestedCluster), n.NestedCluster))
		require.Equal(c, controlPlane.Generation, controlPlane.Status.ObservedGeneration)
		require.Equal(c, controlPlane.Spec.Replicas, controlPlane.Status.UpToDateReplicas)
		requireTrue(c, n.Cluster, clusterv1.AvailableCondition)
		checked := func(types ...string) []string {
			external := controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.External.IsDefined()
			return slices.DeleteFunc(slices.Clone(types), func(name string) bool { return external && strings.HasPrefix(name, "Etcd") })
		}
		requireTrue(c, controlPlane, checked(clusterv1.AvailableCondition,
			controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition, controlplanev1.KubeadmControlPlaneControlPlaneComponentsHealthyCondition)...)
		require.True(c, conditions.IsFalse(controlPlane, clusterv1.RollingOutCondition))

		machines = nil
		for _, machine := range n.Machines(c) {
			requireTrue(c, &machine, checked(MachineConditions...)...)
			require.Equal(c, controlPlane.Spec.Version, machine.Spec.Version)
			machines = append(machines, machine.Name)
		}
		require.Len(c, machines, int(*controlPlane.Spec.Replicas))
		pods := n.Pods(c)
		require.Len(c, pods, 2*len(machines))
		for _, pod := range pods {
			require.True(c, host.PodReady(&pod), pod.Name)
		}
		// After a short outage Cluster API's conditions are still true, and a Service follows its pods with a delay.
		if n.dialable(c) {
			n.ServedCertificate(c)
		}
	})
	return machines
}

// dialable tells whether the story has logged in to a tenant that runs in its own sandbox.
func (n *Tenant) dialable(t require.TestingT) bool {
	if n.Sandbox == nil {
		return false
	}
	own, err := sandbox.Current()
	require.NoError(t, err)
	return n.API != nil && n.Remote == nil && n.Sandbox.Kubeconfig() == own.Kubeconfig()
}

func requireTrue(t require.TestingT, object conditions.Getter, types ...string) {
	for _, conditionType := range types {
		require.True(t, conditions.IsTrue(object, conditionType), "%s: %+v", conditionType, conditions.Get(object, conditionType))
	}
}

// Machines are the control plane's, sorted by name.
func (n *Tenant) Machines(t require.TestingT) []clusterv1.Machine {
	var list clusterv1.MachineList
	require.NoError(t, n.List(context.Background(), &list, client.InNamespace(n.Namespace), client.HasLabels{clusterv1.MachineControlPlaneLabel}))
	return list.Items
}

// Machine returns one Machine.
func (n *Tenant) Machine(t require.TestingT, name string) *clusterv1.Machine {
	machine := &clusterv1.Machine{}
	require.NoError(t, n.Get(context.Background(), client.ObjectKey{Namespace: n.Namespace, Name: name}, machine))
	return machine
}

// NestedMachines are sorted by name.
func (n *Tenant) NestedMachines(t require.TestingT) []infrav1.NestedMachine {
	var list infrav1.NestedMachineList
	require.NoError(t, n.List(context.Background(), &list, client.InNamespace(n.Namespace)))
	return list.Items
}

// AwaitReason waits until a NestedMachine is not Ready for this reason, with all the given text in its message.
func (n *Tenant) AwaitReason(t *testing.T, reason string, text ...string) (machine string) {
	t.Helper()
	Eventually(t, "a machine reports "+reason, func(c *assert.CollectT) {
		machines := n.NestedMachines(c)
		i := slices.IndexFunc(machines, func(m infrav1.NestedMachine) bool { return conditions.GetReason(&m, infrav1.ReadyCondition) == reason })
		require.GreaterOrEqual(c, i, 0)
		for _, part := range text {
			require.Contains(c, conditions.GetMessage(&machines[i], infrav1.ReadyCondition), part)
		}
		machine = machines[i].Name
	})
	return machine
}

// AwaitCondition waits until an object's condition has this reason, with all the given text in its message.
func (m Management) AwaitCondition(t *testing.T, object paused.ConditionSetter, condition, reason string, text ...string) {
	t.Helper()
	Eventually(t, object.GetName()+" reports "+reason, func(c *assert.CollectT) {
		require.NoError(c, m.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		require.Equal(c, reason, conditions.GetReason(object, condition), conditions.GetMessage(object, condition))
		for _, part := range text {
			require.Contains(c, conditions.GetMessage(object, condition), part)
		}
	})
}

// HostNamespace is known once the tenant has converged.
func (n *Tenant) HostNamespace() string { return n.NestedCluster.Spec.HostNamespace }

// Pods are the control plane's real pods, sorted by name.
func (n *Tenant) Pods(t require.TestingT) []corev1.Pod {
	var list corev1.PodList
	require.NoError(t, cmp.Or(n.Remote, n.Client).List(context.Background(), &list, client.InNamespace(n.HostNamespace())))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return slices.Contains([]string{names.WorkerPod, names.Syncer, names.Konnectivity, names.ProbeServer, names.ProbeClient}, pod.Labels[infrav1.PodLabel])
	})
}

// Pod is a machine's names.APIPod or names.ControllersPod.
func (n *Tenant) Pod(t require.TestingT, machine, which string) *corev1.Pod {
	pod := &corev1.Pod{}
	require.NoError(t, n.Get(context.Background(), client.ObjectKey{Namespace: n.HostNamespace(), Name: names.Pod(names.Host(machine), which)}, pod))
	return pod
}

// Containers identifies every running container, so that a restart shows.
func (n *Tenant) Containers(t require.TestingT) []string { return containers(n.Pods(t)) }

func containers(pods []corev1.Pod) (ids []string) {
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			ids = append(ids, status.ContainerID)
		}
	}
	return ids
}

// ReplacePods deletes the pods and waits until the manager has made new ones.
func (n *Tenant) ReplacePods(t *testing.T, pods []corev1.Pod, options ...client.DeleteOption) {
	t.Helper()
	for _, pod := range pods {
		require.NoError(t, n.Delete(t.Context(), &pod, options...))
	}
	Eventually(t, "the pods are back", func(c *assert.CollectT) {
		for _, old := range pods {
			pod := &corev1.Pod{}
			require.NoError(c, n.Get(t.Context(), client.ObjectKeyFromObject(&old), pod))
			require.NotEqual(c, old.UID, pod.UID)
		}
	})
}

// Claim is the key of a machine's volume.
func (n *Tenant) Claim(machine string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: n.HostNamespace(), Name: names.Host(machine)}}
}

// DataDir is the directory behind a machine's volume.
func (n *Tenant) DataDir(t *testing.T, machine string) string {
	t.Helper()
	claim, volume := n.Claim(machine), &corev1.PersistentVolume{}
	require.NoError(t, n.Get(t.Context(), client.ObjectKeyFromObject(claim), claim))
	require.NoError(t, n.Get(t.Context(), client.ObjectKey{Name: claim.Spec.VolumeName}, volume))
	dir, err := n.Sandbox.VolumeDir(volume)
	require.NoError(t, err)
	return dir
}

// Etcdctl runs etcdctl as the manual of a kubeadm cluster would have it.
func (n *Tenant) Etcdctl(t require.TestingT, machine string, args ...string) string {
	return n.Kubectl(t, append([]string{"-n", "kube-system", "exec", "etcd-" + machine, "--", "etcdctl",
		"--cacert=/etc/kubernetes/pki/etcd/ca.crt", "--cert=/etc/kubernetes/pki/etcd/server.crt", "--key=/etc/kubernetes/pki/etcd/server.key",
	}, args...)...)
}

// Member is an etcd member.
type Member struct {
	ID        uint64
	Name      string
	IsLearner bool
}

// Members asks one machine's etcd.
func (n *Tenant) Members(t require.TestingT, machine string) []Member {
	var list struct{ Members []Member }
	require.NoError(t, json.Unmarshal([]byte(n.Etcdctl(t, machine, "member", "list", "-w", "json")), &list))
	return list.Members
}

// Leader is the name of etcd's leader.
func (n *Tenant) Leader(t require.TestingT, machine string) string {
	var status []struct{ Status struct{ Leader uint64 } }
	require.NoError(t, json.Unmarshal([]byte(n.Etcdctl(t, machine, "endpoint", "status", "-w", "json")), &status))
	members := n.Members(t, machine)
	i := slices.IndexFunc(members, func(m Member) bool { return m.ID == status[0].Status.Leader })
	require.GreaterOrEqual(t, i, 0, "etcd has no leader")
	return members[i].Name
}

// RequireOnly checks that etcd, the tenant and the host namespace hold these machines and no trace of another.
func (n *Tenant) RequireOnly(t *testing.T, machines []string) {
	t.Helper()
	Eventually(t, "only the current machines are left", func(c *assert.CollectT) {
		var voters, nodes []string
		for _, member := range n.Members(c, machines[0]) {
			require.False(c, member.IsLearner)
			voters = append(voters, member.Name)
		}
		list, err := n.API.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
		require.NoError(c, err)
		for _, node := range list.Items {
			nodes = append(nodes, node.Name)
		}
		require.ElementsMatch(c, machines, voters)
		require.ElementsMatch(c, machines, nodes)
		shadows, err := n.API.CoreV1().Pods("kube-system").List(t.Context(), metav1.ListOptions{LabelSelector: "tier=control-plane"})
		require.NoError(c, err)
		require.Len(c, shadows.Items, 4*len(machines))
		for _, kind := range []string{"PersistentVolumeClaimList", "SecretList", "ServiceList", "ConfigMapList", "ServiceAccountList"} {
			objects := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
			require.NoError(c, n.List(t.Context(), objects, client.InNamespace(n.HostNamespace()), client.HasLabels{infrav1.MachineLabel}))
			require.Len(c, objects.Items, len(machines), kind)
		}
	})
}

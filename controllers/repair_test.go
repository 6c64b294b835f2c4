package controllers_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func TestLostObjectsComeBack(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	meta := m.inHost(m.machine.Name)
	for _, object := range []client.Object{
		m.pod(names.APIPod), m.pod(names.ControllersPod), &corev1.Service{ObjectMeta: meta}, &corev1.Secret{ObjectMeta: meta},
		&rbacv1.Role{ObjectMeta: meta}, &corev1.ConfigMap{ObjectMeta: meta},
	} {
		get(t, object)
		old := object.GetUID()

		remove(t, object)
		edit(t, m.infra, func() { m.infra.Labels["poke"] = string(old) }) // Secrets are not watched

		eventually(t, func(c *assert.CollectT) {
			get(c, object)
			require.NotEqual(c, old, object.GetUID())
		})
	}
	assert.Equal(t, host.EtcdExisting, m.replica(t).EtcdState, "the first machine's bootstrap data still says init")
}

func TestEvictedPodIsReplaced(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	pod := m.pod(names.APIPod)

	editStatus(t, pod, func() { pod.Status.Phase = corev1.PodFailed })

	evicted := pod.UID
	eventually(t, func(c *assert.CollectT) {
		get(c, pod)
		require.NotEqual(c, evicted, pod.UID)
	})
	assert.Equal(t, "true", pod.Labels[infrav1.ServingLabel])
}

func TestLostVolumeIsWaitedFor(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	claim := m.claim()
	get(t, claim)

	destroy(t, claim)
	awaitReason(t, m.infra, infrav1.VolumeLostReason, claim.Name, "no empty one will be made")
	remove(t, m.pod(names.APIPod))
	consistently(t, func() { require.True(t, absent(m.claim()) && absent(m.pod(names.APIPod))) }, super.passesOverMachine(m)...)

	create(t, &corev1.PersistentVolumeClaim{ObjectMeta: m.inHost(claim.Name), Spec: claim.Spec})
	m.run(t)
}

func TestLostNamespaceIsNotReplacedByAnEmptyOne(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	f.addMachine(t).run(t)

	remove(t, f.namespace())
	finishDeletion(t, f.namespace())

	awaitReason(t, f.nested, infrav1.HostNamespaceLostReason, "no empty tenant will start")
	consistently(t, func() { require.True(t, absent(f.namespace())) }, super.passesOver(f.nested))
}

func TestTenantAccessReachesRunningAgents(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)

	edit(t, m.nested, func() { m.nested.Spec.TenantAccess = infrav1.TenantAccessHealthChecksOnly })

	eventually(t, func(c *assert.CollectT) { require.Equal(c, infrav1.TenantAccessHealthChecksOnly, m.replica(c).Access) })
}

// Records of every released format must keep working. A new format adds a file; none is ever changed.
func TestStoredRecordsStillOpen(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/record-format-1.json")
	require.NoError(t, err)
	stored := &corev1.ConfigMap{}
	require.NoError(t, yaml.UnmarshalStrict(text, stored))
	stored.Namespace = newNamespace(t)
	create(t, stored)

	replica, err := host.Tenant{Client: super, APIReader: super, Namespace: stored.Namespace}.FindReplica(t.Context(), stored.Name)

	require.NoError(t, err)
	assert.True(t, replica.Init && replica.Voter && replica.NodeRegistered && replica.Serving && replica.HasEtcd())
	assert.Equal(t, host.EtcdExisting, replica.EtcdState)
	rendered, err := json.Marshal(replica.Rendered)
	require.NoError(t, err)
	assert.JSONEq(t, stored.Data["machine.json"], string(rendered), "a field was lost")
}

func TestDeletedNodeIsRegisteredAgain(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	// A test with external workers may have left their guard in the API server that all tenants share.
	release := []byte(`{"metadata": {"annotations": {"` + infrav1.RemovableAnnotation + `": "true"}}}`)
	_, err := tenantAPI.CoreV1().Nodes().Patch(t.Context(), m.machine.Name, types.MergePatchType, release, metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, tenantAPI.CoreV1().Nodes().Delete(t.Context(), m.machine.Name, metav1.DeleteOptions{}))

	editStatus(t, m.machine, func() {
		conditions.Set(m.machine, metav1.Condition{Type: clusterv1.MachineNodeReadyCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineNodeDeletedReason})
	})

	eventually(t, func(c *assert.CollectT) {
		node, err := tenantAPI.CoreV1().Nodes().Get(t.Context(), m.machine.Name, metav1.GetOptions{})
		require.NoError(c, err)
		require.Contains(c, node.Labels, "node-role.kubernetes.io/control-plane")
	})
}

func TestNewMachineAvoidsThoseThatStay(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	f.addMember(t)
	staying := f.addMember(t).machine
	editStatus(t, staying, func() {
		conditions.Set(staying, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionTrue, Reason: "UpToDate"})
	})

	terms := f.addMember(t).awaitPod(t, names.APIPod).Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution

	require.Len(t, terms, 3, "the replicas' nodes, the staying replicas' nodes, and the replicas' zones")
	assert.Equal(t, []string{staying.Name}, terms[1].PodAffinityTerm.LabelSelector.MatchExpressions[0].Values)
}

func TestErrorIsNotHiddenBehindTheWaitOfALeavingMachine(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	leaving := f.addMachine(t).run(t)
	f.addMember(t).report(t, names.APIPod, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}, corev1.ContainerState{})
	remove(t, leaving.machine, leaving.infra)
	awaitReason(t, leaving.infra, infrav1.DeletingReason, "Keeping the volume")

	remove(t, &corev1.Secret{ObjectMeta: leaving.inHost(leaving.machine.Name)}, leaving.pod(names.APIPod))

	awaitReason(t, leaving.infra, infrav1.InternalErrorReason, host.ErrSecretLost.Error(), "Keeping the volume")
}

package controllers_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

func withVirtualWorkers(t *testing.T) *fixture {
	return newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{ClusterSettings: infrav1.ClusterSettings{Workers: infrav1.Workers{Type: infrav1.WorkersVirtual}}})
}

func asWorker(m *machineFixture) {
	delete(m.machine.Labels, clusterv1.MachineControlPlaneLabel)
	delete(m.infra.Labels, clusterv1.MachineControlPlaneLabel)
}

func (f *fixture) workloadNamespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: names.WorkloadNamespace(f.nested.Spec.HostNamespace)}}
}

func TestWorkloadsGetANamespaceOfTheirOwnAndASyncer(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	m := f.addMachine(t).run(t)
	namespace, syncer := f.workloadNamespace(), &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)}

	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.StartingReason, "to roll out")
	editStatus(t, syncer, func() {
		syncer.Status = appsv1.DeploymentStatus{ObservedGeneration: syncer.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1}
	})
	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.ReadyReason)
	assert.EqualValues(t, 1, syncer.Generation)

	get(t, namespace)
	assert.Equal(t, "baseline", namespace.Labels["pod-security.kubernetes.io/enforce"])
	quota, closed := &corev1.ResourceQuota{}, &networkingv1.NetworkPolicy{}
	for _, object := range []client.Object{quota, closed} {
		require.NoError(t, super.Get(t.Context(), client.ObjectKey{Namespace: namespace.Name, Name: "default"}, object))
	}
	assert.Equal(t, "50", quota.Spec.Hard.Pods().String())
	assert.Equal(t, metav1.LabelSelector{}, closed.Spec.PodSelector)
	assert.Len(t, closed.Spec.PolicyTypes, 2)

	remove(t, f.cluster, m.machine, m.infra, f.nested)
	awaitGone(t, syncer)
	eventually(t, func(c *assert.CollectT) {
		get(c, namespace)
		require.NotNil(c, namespace.DeletionTimestamp)
	})
}

func TestForeignWorkloadNamespaceIsNeitherUsedNorDeleted(t *testing.T) {
	t.Parallel()
	foreign := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: names.WorkloadNamespace("capn-wanted")}}
	create(t, foreign)
	f := newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{
		HostNamespace: "capn-wanted", ClusterSettings: infrav1.ClusterSettings{Workers: infrav1.Workers{Type: infrav1.WorkersVirtual}},
	}).provision(t)

	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.HostNamespaceConflictReason, foreign.Name)

	remove(t, f.cluster, f.nested)
	awaitReason(t, f.nested, infrav1.DeletingReason)
	get(t, foreign)
	assert.Zero(t, foreign.DeletionTimestamp)
}

func TestWorkerIsAnAgentWithoutTheCAsKey(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	f.addMachine(t).run(t)
	m := f.addMachine(t, asWorker)

	m.report(t, names.WorkerPod)

	awaitProvisioned(t, m.infra, &m.infra.Status.Initialization)
	secret, pod := &corev1.Secret{ObjectMeta: f.inHost(m.machine.Name)}, m.awaitPod(t, names.WorkerPod)
	get(t, secret)
	assert.NotContains(t, slices.Collect(maps.Keys(secret.Data)), pki.SecretKey("ca.key"))
	assert.True(t, absent(m.claim()))

	remove(t, pod)
	assert.NotEqual(t, pod.UID, m.awaitPod(t, names.WorkerPod).UID)

	remove(t, m.machine, m.infra)
	awaitGone(t, m.infra)
	assert.True(t, absent(pod))
}

func TestWorkerOutlastsAnAdoptionThatIsGivenUp(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	f.addMachine(t).run(t)
	m := f.addMachine(t, asWorker)
	m.report(t, names.WorkerPod)
	edit(t, f.nested, func() {
		f.nested.Spec.DeletionPolicy = infrav1.DeletionPolicyRetain
		f.nested.Annotations[infrav1.AdoptingAnnotation] = "2026-01-01T00:00:00Z"
	})
	remove(t, f.cluster)
	awaitReason(t, f.nested, infrav1.AdoptingReason)
	consistently(t, func() { get(t, m.pod(names.WorkerPod)) }, super.passesOverMachine(m)...)

	remove(t, m.machine, m.infra)

	awaitGone(t, m.infra)
	get(t, m.pod(names.WorkerPod))
}

func TestConflictingServiceRangeIsRefused(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	edit(t, f.cluster, func() { f.cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{"10.96.0.0/12"} })

	m := f.addMachine(t)

	awaitReason(t, m.infra, infrav1.InvalidConfigurationReason, "Cluster.spec.clusterNetwork.services", "10.0.0.0/16")
	assert.True(t, absent(m.pod(names.APIPod)))
}

func TestTemplateTellsTheAutoscalerItsCapacity(t *testing.T) {
	t.Parallel()
	template := &infrav1.NestedMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: newNamespace(t), Name: "workers"}}
	template.Spec.Template.Spec.Capacity = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}
	create(t, template)

	eventually(t, func(c *assert.CollectT) {
		get(c, template)
		require.Equal(c, "3 64Gi", template.Status.Capacity.Cpu().String()+" "+template.Status.Capacity.Memory().String())
	})
}

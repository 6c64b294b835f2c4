package controllers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func (s *site) nodeToDrain(t *testing.T) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "drained-"}}
	s.create(t, node)
	return node
}

// cordon plays kubectl and the node lifecycle controller, as if they had acted this long ago.
func (s *site) cordon(t *testing.T, node *corev1.Node, ago time.Duration) {
	s.edit(t, node, func() {
		node.Spec.Unschedulable = true
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.NewTime(time.Now().Add(-ago)))}}
	})
}

func (s *site) bindPod(t *testing.T, pod *corev1.Pod, node *corev1.Node) {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node.Name}}
	require.NoError(t, s.SubResource("binding").Create(t.Context(), pod, binding))
}

func (s *site) awaitOverdue(t *testing.T, want bool, pods ...*corev1.Pod) {
	t.Helper()
	for _, pod := range pods {
		eventually(t, func(c *assert.CollectT) {
			pod.Labels = nil
			s.get(c, pod)
			require.Equal(c, want, pod.Labels[infrav1.DrainOverdueLabel] == "true", pod.Name)
		})
	}
}

func podOn(t *testing.T, node *corev1.Node, namespace, name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.PodSpec{
		NodeName: node.Name, TerminationGracePeriodSeconds: new(int64(1e6)), Containers: []corev1.Container{{Name: "c", Image: "a"}},
	}}
	create(t, pod)
	return pod
}

func patientTenant(t *testing.T, patience time.Duration) *machineFixture {
	rules := infrav1.PolicyRules{TrustedTenants: true, Workloads: infrav1.WorkloadPolicy{DrainPatience: &metav1.Duration{Duration: patience}}}
	m := virtualTenantIn(t, namespaceWith(t, rules)).addMachine(t).run(t)
	m.awaitSyncer(t)
	return m
}

func TestNoTenantHoldsUpADrainForLongerThanItsPatience(t *testing.T) {
	t.Parallel()
	m, patient := patientTenant(t, time.Hour), patientTenant(t, 100*time.Hour)
	node, elsewhere, workloads := super.nodeToDrain(t), super.nodeToDrain(t), m.workloadNamespace().Name
	api, guarded, ending := m.awaitPod(t, names.APIPod), podOn(t, node, workloads, "guarded"), podOn(t, node, workloads, "ending")
	spared := []*corev1.Pod{
		podOn(t, elsewhere, workloads, "elsewhere"), podOn(t, node, patient.workloadNamespace().Name, "patient"), podOn(t, node, m.nested.Namespace, "no-tenants"),
	}
	super.bindPod(t, api, node)
	remove(t, ending)
	// It is as the first release's syncer wrote it, and as the API server finds it when it has no disruption to allow.
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: workloads, Name: "old", Annotations: map[string]string{translate.OriginAnnotation: "default/old"}},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MinAvailable: new(intstr.FromInt(1))},
	}
	create(t, budget)
	editStatus(t, budget, func() { budget.Status.ObservedGeneration, budget.Status.DesiredHealthy = budget.Generation, 1 })
	editStatus(t, guarded, func() { guarded.Status.Phase = corev1.PodRunning })
	evict := func() error {
		return super.SubResource("eviction").Create(t.Context(), guarded, &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}})
	}
	require.ErrorContains(t, evict(), "disruption budget")
	quorum := &policyv1.PodDisruptionBudget{ObjectMeta: m.inHost("quorum")}
	get(t, quorum)
	get(t, api)
	require.True(t, policy.Selects(*quorum.Spec.Selector, api.Labels))
	edit(t, m.cluster, func() { m.cluster.Spec.Paused = new(true) })
	super.awaitCondition(t, m.nested, clusterv1.PausedCondition, clusterv1.PausedReason)

	super.cordon(t, node, 2*time.Hour)

	super.awaitOverdue(t, true, api, guarded, ending)
	require.NoError(t, evict())
	assert.False(t, policy.Selects(*quorum.Spec.Selector, api.Labels))
	assert.Zero(t, guarded.DeletionTimestamp, "a cordon deletes nothing")
	eventually(t, func(c *assert.CollectT) {
		get(c, ending)
		require.EqualValues(c, 3600, *ending.DeletionGracePeriodSeconds)
	})

	edit(t, node, func() { node.Spec = corev1.NodeSpec{} })

	for _, pod := range spared {
		created := pod.ResourceVersion
		super.awaitOverdue(t, false, api, guarded)
		get(t, pod)
		assert.Equal(t, created, pod.ResourceVersion, pod.Name)
	}
}

func TestDrainPatienceHoldsInARemoteSuperCluster(t *testing.T) {
	t.Parallel()
	m, _ := remoteTenant(t)
	node, api := other.nodeToDrain(t), m.awaitPod(t, names.APIPod)
	other.bindPod(t, api, node)

	other.cordon(t, node, 2*time.Hour)

	other.awaitOverdue(t, true, api)
	assert.Zero(t, other.writes.count(m.nested.Spec.TenantID), "the super cluster's own manager leaves the tenant to ours")
}

func TestUncordonIsNoticedByALaterManager(t *testing.T) {
	m := patientTenant(t, time.Hour)
	pod := podOn(t, super.nodeToDrain(t), m.workloadNamespace().Name, "stray")
	edit(t, pod, func() { pod.Labels = map[string]string{infrav1.DrainOverdueLabel: "true"} })

	replaceManager(t, managerSettings{})

	super.awaitOverdue(t, false, pod)
}

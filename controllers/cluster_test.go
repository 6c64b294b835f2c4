package controllers_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

func TestClusterGetsAnIsolatedNamespaceAndAnEndpoint(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	spec := f.nested.Spec

	assert.Contains(t, f.nested.Annotations, clusterctlv1.BlockMoveAnnotation)
	assert.True(t, *f.nested.Status.Initialization.Provisioned)
	assert.Equal(t, "apiserver."+spec.HostNamespace+".svc:6443", spec.ControlPlaneEndpoint.String())
	namespace, service := f.namespace(), &corev1.Service{ObjectMeta: f.inHost(names.EndpointService)}
	network, agent := &networkingv1.NetworkPolicy{ObjectMeta: f.inHost("default")}, &networkingv1.NetworkPolicy{ObjectMeta: f.inHost("vn-agent")}
	quota := &corev1.ResourceQuota{ObjectMeta: f.inHost("default")}
	for _, object := range []client.Object{namespace, service, network, agent, quota} {
		get(t, object)
		assert.Equal(t, spec.TenantID, object.GetLabels()[infrav1.TenantLabel])
		assert.Empty(t, object.GetOwnerReferences())
	}
	assert.Subset(t, namespace.Labels, map[string]string{"team": "platform", "pod-security.kubernetes.io/enforce": "restricted"})
	assert.Equal(t, "7", namespace.Annotations["cost-centre"])
	assert.Subset(t, namespace.Labels, map[string]string{clusterv1.ClusterNameLabel: f.cluster.Name, infrav1.ClusterNamespaceLabel: f.cluster.Namespace})
	assert.Contains(t, quota.Spec.Hard, corev1.ResourceName("count/jobs.batch"))

	const rules = `
podSelector: {matchExpressions: [{key: capn.cluster.x-k8s.io/pod, operator: NotIn, values: [probe-client, probe-server]}]}
policyTypes: [Ingress, Egress]
ingress: [{from: [{podSelector: {}}]}]
egress:
  - to: [{podSelector: {}}]
  - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
  - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-dns}}, podSelector: {}}]
    ports: [{port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
  - ports: [{port: 443, protocol: TCP}]
`
	got, err := yaml.Marshal(network.Spec)
	require.NoError(t, err)
	assert.YAMLEq(t, rules, string(got))
	got, err = yaml.Marshal(agent.Spec)
	require.NoError(t, err)
	assert.Regexp(t, `^egress: - ports: - port: \d+ protocol: TCP to: - ipBlock: cidr: 192.0.2.1/32 `+
		`- ports: - port: 443 protocol: TCP to: - ipBlock: cidr: 10.[\d.]+.1/32 `+
		`podSelector: matchExpressions: - key: capn.cluster.x-k8s.io/pod operator: In values: - controllers policyTypes: - Ingress - Egress$`, strings.Join(strings.Fields(string(got)), " "))

	remove(t, service, network)
	eventually(t, func(c *assert.CollectT) {
		get(c, service)
		get(c, network)
	})
}

func TestSameNameInTwoNamespacesGivesTwoTenants(t *testing.T) {
	t.Parallel()
	one, two := provisioned(t).nested.Spec, provisioned(t).nested.Spec

	assert.NotEqual(t, one.TenantID, two.TenantID)
	assert.NotEqual(t, one.HostNamespace, two.HostNamespace)
}

func TestForeignNamespaceIsNeitherUsedNorDeleted(t *testing.T) {
	t.Parallel()
	victim := provisioned(t).nested
	for name, spec := range map[string]infrav1.NestedClusterSpec{
		"an ordinary one":            {HostNamespace: newNamespace(t)},
		"another tenant's":           {HostNamespace: victim.Spec.HostNamespace},
		"with that tenant's ID, too": {HostNamespace: victim.Spec.HostNamespace, TenantID: victim.Spec.TenantID},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCluster(t, newNamespace(t), victim.Name, spec)

			awaitReason(t, f.nested, infrav1.HostNamespaceConflictReason, "spec.hostNamespace", "is not this tenant's")
			assert.Nil(t, f.nested.Status.Initialization.Provisioned)

			remove(t, f.cluster, f.nested)
			awaitGone(t, f.nested)
			namespace := f.namespace()
			get(t, namespace)
			assert.Zero(t, namespace.DeletionTimestamp)
		})
	}
}

func TestFailureDomainsAreTheZonesThatCanTakeAMachine(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	pool := map[string]string{"pool": f.cluster.Namespace}
	addNode := func(zone string, ready corev1.ConditionStatus, taint string) *corev1.Node {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "n-", Labels: labels.Merge(pool, labels.Set{corev1.LabelTopologyZone: zone})}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		create(t, node)
		edit(t, node, func() { node.Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}} })
		return node
	}
	awaitZones := func(want ...string) {
		eventually(t, func(c *assert.CollectT) {
			var zones []string
			get(c, f.nested)
			for _, domain := range f.nested.Status.FailureDomains {
				zones = append(zones, domain.Name)
			}
			require.Equal(c, want, zones)
		})
	}
	a, b := addNode("a", corev1.ConditionTrue, "ours"), addNode("b", corev1.ConditionTrue, "ours")
	addNode("dead", corev1.ConditionUnknown, "ours")
	addNode("tainted", corev1.ConditionTrue, "theirs")
	f.addControlPlane(t, infrav1.Placement{NodeSelector: pool, Tolerations: []corev1.Toleration{{Key: "ours", Operator: corev1.TolerationOpExists}}})

	awaitZones("a", "b")
	edit(t, a, func() { a.Spec.Unschedulable = true })
	awaitZones("b")
	edit(t, b, func() { b.Labels["pool"] = "other" })
	awaitZones()
}

func TestBudgetKeepsQuorumAndLetsASingleMemberGo(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: f.inHost("quorum")}
	for _, want := range []int{0, 2, 2, 3} {
		f.addMember(t)
		eventually(t, func(c *assert.CollectT) {
			get(c, budget)
			require.Equal(c, want, budget.Spec.MinAvailable.IntValue())
			require.Equal(c, want == 0, *budget.Spec.UnhealthyPodEvictionPolicy == policyv1.AlwaysAllow)
		})
	}
}

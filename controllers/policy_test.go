package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/policy"
)

func rulesFrom(t *testing.T, text string) (rules infrav1.PolicyRules) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &rules))
	return rules
}

func (f *fixture) awaitPolicy(t *testing.T, name string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		get(c, f.nested)
		require.Equal(c, name, f.nested.Status.Policy)
	})
}

func (f *fixture) awaitExcess(t *testing.T, text ...string) {
	t.Helper()
	super.awaitCondition(t, f.nested, infrav1.WithinPolicyCondition, infrav1.ExceedsPolicyReason, text...)
	awaitReason(t, f.nested, infrav1.ReadyReason)
}

func awaitHard(t *testing.T, quota *corev1.ResourceQuota, name corev1.ResourceName, want string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		get(c, quota)
		require.Equal(c, want, quota.Spec.Hard.Name(name, resource.DecimalSI).String())
	})
}

func TestOnePolicyAppliesAndChangesTakeEffect(t *testing.T) {
	t.Parallel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: builtInNamespace(t)}}
	f := newCluster(t, namespace.Name, "demo", infrav1.NestedClusterSpec{}).provision(t)
	quota, network := &corev1.ResourceQuota{ObjectMeta: f.inHost("default")}, &networkingv1.NetworkPolicy{ObjectMeta: f.inHost("default")}
	add := func(suffix string, priority int32, rules string) *infrav1.NestedPolicy {
		added := &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name + suffix}, Spec: infrav1.NestedPolicySpec{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"team": namespace.Name}}, Priority: priority, PolicyRules: rulesFrom(t, rules),
		}}
		create(t, added)
		return added
	}
	f.awaitPolicy(t, infrav1.BuiltInPolicy)
	awaitHard(t, quota, corev1.ResourceRequestsMemory, "96Gi")

	b := add("-b", 0, "hostNamespace: {quota: {pods: 20}, egress: [{ports: [{port: 8443}]}]}")
	edit(t, namespace, func() { namespace.Labels["team"] = namespace.Name })
	f.awaitPolicy(t, b.Name)
	awaitHard(t, quota, corev1.ResourcePods, "20")
	awaitHard(t, quota, corev1.ResourceRequestsMemory, "96Gi")
	get(t, network)
	withRule := len(network.Spec.Egress)

	a := add("-a", 0, "hostNamespace: {quota: {pods: 30}}")
	f.awaitPolicy(t, a.Name)
	get(t, network)
	assert.Len(t, network.Spec.Egress, withRule-1, "policies are not merged")

	edit(t, b, func() { b.Spec.Priority = 1 })
	awaitHard(t, quota, corev1.ResourcePods, "20")
	remove(t, a, b)
	f.awaitPolicy(t, infrav1.BuiltInPolicy)
}

func TestBuiltInPolicyRefusesWhatCouldHarmOtherTenants(t *testing.T) {
	t.Parallel()
	f := newCluster(t, builtInNamespace(t), "demo", infrav1.NestedClusterSpec{}).provision(t)

	m := f.addMachine(t, func(m *machineFixture) {
		m.config.Spec.ClusterConfiguration.ImageRepository = "example.com/private"
		m.infra.Spec.Placement = infrav1.Placement{
			PriorityClassName: "system-node-critical", RuntimeClassName: "runc",
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}, {Key: "node-role.kubernetes.io/control-plane", Operator: corev1.TolerationOpExists}},
		}
	})

	awaitReason(t, m.infra, infrav1.InvalidConfigurationReason, "the built-in policy", "imageRepositories", "priorityClassName", "runtimeClassName", "tolerations[0]", "tolerations[1]")
	assert.False(t, exists(t, m.pod(names.APIPod)))
}

func TestRefusedMachineStartsOnceItsPolicyAllowsIt(t *testing.T) {
	t.Parallel()
	f := newCluster(t, namespaceWith(t, rulesFrom(t, "storageClasses: []")), "demo", infrav1.NestedClusterSpec{}).provision(t)
	m := f.addMachine(t, func(m *machineFixture) { m.infra.Spec.Placement.NodeSelector = map[string]string{"disk": "ssd"} })
	awaitReason(t, m.infra, infrav1.InvalidConfigurationReason, "storage.className", "NestedPolicy "+f.cluster.Namespace)

	super.setPolicy(t, f.cluster.Namespace, rulesFrom(t, "placement: {nodeSelector: {pool: a}, tolerations: [{key: pool, value: a}]}"))

	pod := m.awaitPod(t, names.APIPod).Spec
	assert.Equal(t, map[string]string{"disk": "ssd", "pool": "a"}, pod.NodeSelector)
	assert.Contains(t, pod.Tolerations, corev1.Toleration{Key: "pool", Value: "a"})
	assert.Equal(t, policy.ControlPlanePriorityClass, pod.PriorityClassName)
}

func TestShippedPrioritiesRankTheManagerThenControlPlanesThenWorkloads(t *testing.T) {
	t.Parallel()
	var manager, controlPlane, workload schedulingv1.PriorityClass
	for name, class := range map[string]*schedulingv1.PriorityClass{"capn-manager": &manager, policy.ControlPlanePriorityClass: &controlPlane, policy.WorkloadPriorityClass: &workload} {
		require.NoError(t, super.Get(t.Context(), client.ObjectKey{Name: name}, class))
	}

	assert.Greater(t, manager.Value, controlPlane.Value)
	assert.Greater(t, controlPlane.Value, workload.Value)
	assert.LessOrEqual(t, controlPlane.Value, int32(0), "an author could preempt Cluster API, or a control plane that has no class")
	assert.Equal(t, corev1.PreemptNever, *workload.PreemptionPolicy)
}

func TestShippedManagerRunsWithItsPriority(t *testing.T) {
	t.Parallel()
	manager := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "capn-system", Name: "capn-manager"}}

	get(t, manager)

	assert.Equal(t, "capn-manager", manager.Spec.Template.Spec.PriorityClassName)
}

func TestWorkloadNamespaceGivesContainersDefaultLimits(t *testing.T) {
	t.Parallel()
	f := virtualTenantIn(t, newNamespace(t))
	defaults := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: f.workloadNamespace().Name, Name: "default"}}

	eventually(t, func(c *assert.CollectT) { get(c, defaults) })

	require.Len(t, defaults.Spec.Limits, 1)
	assert.Equal(t, "4Gi", defaults.Spec.Limits[0].Default.Memory().String())
	assert.Equal(t, "16Mi", defaults.Spec.Limits[0].DefaultRequest.Memory().String())
}

func TestStricterPolicyStopsNoRunningMachine(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	m := f.addMachine(t).run(t)
	super.awaitCondition(t, f.nested, infrav1.WithinPolicyCondition, infrav1.ReadyReason)

	super.setPolicy(t, f.cluster.Namespace, rulesFrom(t, "{imageRepositories: [], storageClasses: [], placement: {nodeSelector: {pool: a}}}"))

	f.awaitExcess(t, "registry.k8s.io/etcd", "storage.className", "nodeSelector[pool]")
	remove(t, &corev1.Secret{ObjectMeta: m.inHost(m.machine.Name)}, m.pod(names.APIPod))
	m.run(t)
	assert.True(t, exists(t, &corev1.Secret{ObjectMeta: m.inHost(m.machine.Name)}))

	record := &corev1.ConfigMap{ObjectMeta: m.inHost(m.machine.Name)}
	remove(t, record)
	eventually(t, func(c *assert.CollectT) { get(c, record) })
}

func TestTenantKeepsWhatItUsedWhenAQuotaWasLowered(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	quota := &corev1.ResourceQuota{ObjectMeta: f.inHost("default")}
	const memory = corev1.ResourceRequestsMemory
	use := func(quantity string) { // as the quota controller would
		editStatus(t, quota, func() { quota.Status.Used = corev1.ResourceList{memory: resource.MustParse(quantity)} })
	}
	limit := func(quantity string) {
		super.setPolicy(t, f.cluster.Namespace, rulesFrom(t, "hostNamespace: {quota: {requests.memory: "+quantity+"}}"))
	}

	use("100Gi")                         // a tenant from before there was a quota
	awaitHard(t, quota, memory, "102Gi") // with room for the pods of a restore
	f.awaitExcess(t, "hostNamespace.quota[requests.memory]", "keep 102Gi", "became 96Gi")

	use("6Gi")
	limit("4Gi")
	awaitHard(t, quota, memory, "8Gi")
	for _, used := range []string{"2Gi", "9Gi"} { // a lost pod can come back, and the room never grows
		use(used)
		consistently(t, func() { awaitHard(t, quota, memory, "8Gi") }, super.passesOver(f.nested))
	}

	limit("10Gi")
	awaitHard(t, quota, memory, "10Gi")
	super.awaitCondition(t, f.nested, infrav1.WithinPolicyCondition, infrav1.ReadyReason)
}

func TestMistakesInAPolicyAreRefusedWhenItIsApplied(t *testing.T) {
	t.Parallel()
	for rules, message := range map[string]string{
		"imageRepositories: ['https://example.com']":                                      "spec.imageRepositories[0]",
		"priorityClasses: [High]":                                                         "spec.priorityClasses[0]",
		"tolerableTaints: ['a b']":                                                        "spec.tolerableTaints[0]",
		"placement: {nodeSelector: {pool: 'a b'}}":                                        "spec.placement.nodeSelector",
		"placement: {tolerations: [{key: a, operator: Exists, value: b}]}":                "spec.placement.tolerations",
		"endpoints: {domains: ['*.example.com']}":                                         "spec.endpoints.domains[0]",
		"hostNamespace: {labels: {team: 'a b'}}":                                          "spec.hostNamespace.labels",
		"hostNamespace: {annotations: {capn.cluster.x-k8s.io/purge-at: x}}":               "state of a tenant",
		"hostNamespace: {egress: [{}]}":                                                   "an empty rule would allow everything",
		"hostNamespace: {egress: [{to: [{ipBlock: {cidr: 192.0.2.1}}]}]}":                 "spec.hostNamespace.egress[0].to[0].ipBlock.cidr",
		"hostNamespace: {egress: [{ports: [{port: 70000}]}]}":                             "spec.hostNamespace.egress[0].ports[0].port",
		"hostNamespace: {quota: {pods: -1}}":                                              "spec.hostNamespace.quota.pods",
		"hostNamespace: {quota: {request.memory: 1Gi}}":                                   "no such limit",
		"workloads: {podSecurity: privileged}":                                            "spec.workloads.podSecurity",
		"workloads: {keepDeletedVolumes: -1h}":                                            "spec.workloads.keepDeletedVolumes",
		"workloads: {defaultResources: {limits: {memory: 512m}}}":                         "at least 1Mi",
		"workloads: {egressTo: [{}]}":                                                     "spec.workloads.egressTo[0]",
		"workloads: {egressTo: [{ipBlock: {cidr: 10.0.0.0/8, except: [192.0.2.0/24]}}]}":  "a part of cidr",
		"workloads: {ingressFrom: [{podSelector: {matchLabels: {'a b': c}}}]}":            "spec.workloads.ingressFrom[0].podSelector.matchLabels",
		"workloads: {endpointRanges: [192.0.2.1]}":                                        "spec.workloads.endpointRanges[0]",
		"workloads: {ingressDomains: ['{cluster}.example']}":                              "spec.workloads.ingressDomains[0]",
		"workloads: {customResources: [{version: v1, kind: Secret}]}":                     "spec.workloads.customResources[0]",
		"workloads: {syncer: {storedBytes: 64m}}":                                         "at least 1Mi",
		"superClusters: {selectors: [{matchExpressions: [{key: region, operator: In}]}]}": "give values to the operators",
		"superClusters: {selectors: [{matchExpressions: [{key: region, operator: Is}]}]}": "operator",
	} {
		wrong := &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: "wrong"}, Spec: infrav1.NestedPolicySpec{PolicyRules: rulesFrom(t, rules)}}

		require.ErrorContains(t, super.Create(t.Context(), wrong, client.DryRunAll), message, rules)
	}
	builtIn := &infrav1.NestedPolicy{ObjectMeta: metav1.ObjectMeta{Name: infrav1.BuiltInPolicy}, Spec: infrav1.NestedPolicySpec{PolicyRules: policy.BuiltIn("mirror.example:5000/k8s").PolicyRules}}
	require.ErrorContains(t, super.Create(t.Context(), builtIn, client.DryRunAll), "choose another name")
	builtIn.Name = "spelt-out"
	require.NoError(t, super.Create(t.Context(), builtIn, client.DryRunAll))
}

func TestPolicyRefusesNewWorkersAndKeepsThoseThatRun(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	f.addMachine(t).run(t)
	tolerating := func(m *machineFixture) {
		m.infra.Spec.Placement.Tolerations = []corev1.Toleration{{Key: "pool", Value: "a"}}
	}
	running := f.addMachine(t, asWorker, tolerating)
	running.report(t, names.WorkerPod)
	awaitProvisioned(t, running.infra, &running.infra.Status.Initialization)

	super.setPolicy(t, f.cluster.Namespace, rulesFrom(t, "{tolerableTaints: [], trustedTenants: true}"))
	posing := f.addMachine(t, asWorker, tolerating, asMember) // any author can write a providerID

	awaitReason(t, posing.infra, infrav1.InvalidConfigurationReason, "tolerableTaints")
	assert.False(t, exists(t, posing.pod(names.WorkerPod)))
	f.awaitExcess(t, "a worker's placement.tolerations[0]")
	remove(t, running.pod(names.WorkerPod))
	running.awaitPod(t, names.WorkerPod)
}

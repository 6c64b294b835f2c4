package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
)

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func with(t *testing.T, rules string) policy.Policy {
	return policy.New("team", decode[infrav1.PolicyRules](t, rules), "mirror.example/k8s")
}

func fields(problems []policy.Problem) (names []string) {
	for _, problem := range problems {
		names = append(names, problem.Field)
	}
	return names
}

func TestHighestPriorityThenFirstNameIsChosen(t *testing.T) {
	policies := decode[[]infrav1.NestedPolicy](t, `
- {metadata: {name: all}, spec: {priority: -1, namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}}}
- {metadata: {name: b}, spec: {namespaceSelector: {matchLabels: {team: b}}}}
- {metadata: {name: a}, spec: {namespaceSelector: {matchLabels: {tier: a}}}}
- {metadata: {name: z}, spec: {priority: 1, namespaceSelector: {matchLabels: {vip: "true"}}}}`)
	for range 2 {
		for want, namespace := range map[string]labels.Set{"all": nil, "b": {"team": "b"}, "a": {"team": "b", "tier": "a"}, "z": {"tier": "a", "vip": "true"}} {
			assert.Equal(t, want, policy.Choose(policies, namespace).Name)
		}
		assert.Nil(t, policy.Choose(policies, labels.Set{"exempt": ""}))
		slices.Reverse(policies)
	}
}

func TestEmptyListAllowsNothingAndAMissingOneHasTheBuiltInValue(t *testing.T) {
	check := func(p policy.Policy) []string {
		return fields(slices.Concat(
			p.CheckImage("image", "mirror.example/k8s/etcd:3"), p.CheckEndpoint(infrav1.Endpoint{Type: infrav1.EndpointNodePort}, "a.example"),
			p.CheckMachine("fast", infrav1.Placement{Tolerations: []corev1.Toleration{{Key: "pool"}}}),
		))
	}

	assert.Empty(t, check(with(t, "{}")))
	assert.Equal(t, []string{"image", "spec.endpoint.type", "storage.className", "placement.tolerations[0]"},
		check(with(t, "{imageRepositories: [], endpoints: {types: []}, storageClasses: [], tolerableTaints: []}")))
}

func TestImagesAreMatchedByWholePathElements(t *testing.T) {
	for image, want := range map[string]bool{
		"registry.k8s.io/pause:3": true, "example.com/ok/a/b@sha256:" + string(slices.Repeat([]byte("a"), 64)): true, "nginx": true,
		"registry.k8s.io.example.com/pause": false, "example.com/okay/a": false, "example.com/ok/../a": false, "team/nginx": false,
	} {
		assert.Equal(t, want, policy.AllowsImage([]string{"registry.k8s.io", "example.com/ok/", "docker.io/library"}, image), image)
	}
}

func TestKubernetesTaintsAreTolerableOnlyByName(t *testing.T) {
	for _, key := range []string{"node-role.kubernetes.io/control-plane", "node.kubernetes.io/unschedulable", "kubernetes.io/arch", "CriticalAddonsOnly"} {
		placement := infrav1.Placement{Tolerations: []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}}

		assert.Len(t, with(t, "tolerableTaints: ['*']").CheckMachine("", placement), 1, key)
		assert.Empty(t, with(t, "tolerableTaints: ["+key+"]").CheckMachine("", placement), key)
	}
}

func TestTemplateCannotLeaveItsNodePool(t *testing.T) {
	p := with(t, "placement: {nodeSelector: {pool: a}, runtimeClassName: gvisor, tolerations: [{operator: Exists}]}")

	assert.Equal(t, []string{"placement.nodeSelector[pool]"}, fields(p.CheckMachine("", infrav1.Placement{NodeSelector: map[string]string{"pool": "b"}})))
	assert.Equal(t, p.Placement.Placement, p.Place(infrav1.Placement{}))
	assert.Empty(t, p.CheckRunningMachine("", p.Place(infrav1.Placement{})), "what the policy gives, it allows")
}

func TestDomainsAreMatchedByWholeLabels(t *testing.T) {
	p, ingress := with(t, "endpoints: {domains: [tenants.example]}"), infrav1.Endpoint{Type: infrav1.EndpointIngress}

	assert.Empty(t, p.CheckEndpoint(ingress, "A.Tenants.example"))
	assert.Len(t, p.CheckEndpoint(ingress, "a.othertenants.example"), 1)
}

func TestExternalDNSPublishesOnlyTheTenantsOwnHostWithinItsDomains(t *testing.T) {
	p := with(t, "endpoints: {domains: [tenants.example], annotations: ['*']}")

	for _, key := range []string{"external-dns.alpha.kubernetes.io/hostname", "external-dns.alpha.kubernetes.io/internal-hostname"} {
		assert.Empty(t, p.CheckAnnotations(map[string]string{key: "a.tenants.example"}, "a.tenants.example"), key)
		assert.Len(t, p.CheckAnnotations(map[string]string{key: "b.tenants.example"}, "a.tenants.example"), 1, key)
		assert.Len(t, p.CheckAnnotations(map[string]string{key: "a.other.example"}, "a.other.example"), 1, key)
	}
}

func TestProvidersOwnNamespacesAreNoHostNamespaces(t *testing.T) {
	p := policy.BuiltIn("")

	assert.Empty(t, p.CheckHostNamespace("capn-shop"))
	for _, name := range []string{"capn-system", "capn-remote"} {
		assert.Len(t, p.CheckHostNamespace(name), 1, name)
	}
}

func TestBuiltInQuotasBoundWhatTenantsShare(t *testing.T) {
	p := with(t, "workloads: {quota: {pods: 3}}")

	assert.Equal(t, "3", p.Workloads.Quota.Pods().String())
	for _, name := range []corev1.ResourceName{"configmaps", "secrets", "services", "services.nodeports", "services.loadbalancers", "requests.memory", "requests.storage"} {
		limit := p.Workloads.Quota[name]
		assert.Positive(t, limit.Sign(), name)
	}
	assert.Equal(t, "500", new(policy.BuiltIn("")).Workloads.Quota.Pods().String(), "one policy must not change another")
}

func TestBuiltInPolicyBoundsWhatWorkloadsCost(t *testing.T) {
	rules := policy.BuiltIn("").Workloads

	assert.Equal(t, "64Mi", rules.Syncer.StoredBytes.String())
	assert.EqualValues(t, 100, rules.Syncer.RequestsPerSecond)
	assert.Equal(t, "4Gi", rules.DefaultResources.Limits.Memory().String())
	assert.Equal(t, "16Gi", rules.DefaultResources.Limits.StorageEphemeral().String())
	assert.Equal(t, time.Hour, rules.DrainPatience.Duration)
	for _, kind := range []string{"pods", "endpointslices.discovery.k8s.io", "ingresses.networking.k8s.io", "networkpolicies.networking.k8s.io", "poddisruptionbudgets.policy"} {
		assert.Contains(t, rules.Quota, corev1.ResourceName("count/"+kind))
	}
}

func TestOperatorsDefaultResourcesNeverClashWithTheBuiltInOnes(t *testing.T) {
	got, err := yaml.Marshal(with(t, "workloads: {defaultResources: {limits: {memory: 8Mi}, requests: {ephemeral-storage: 1Ti}}}").Workloads.DefaultResources)

	require.NoError(t, err)
	assert.YAMLEq(t, "{requests: {cpu: 5m, memory: 8Mi, ephemeral-storage: 1Ti}, limits: {memory: 8Mi}}", string(got))
}

func TestHostQuotaCountsAllPods(t *testing.T) {
	pod := decode[*corev1.Pod](t, "spec: {containers: [{name: a, resources: {requests: {memory: 3Gi}}}]}")
	p := with(t, "hostNamespace: {quota: {requests.memory: 6Gi}}")

	assert.Empty(t, p.CheckHostQuota([]*corev1.Pod{pod, pod}))
	assert.Equal(t, []string{"hostNamespace.quota[requests.memory]"}, fields(p.CheckHostQuota([]*corev1.Pod{pod, pod, pod})))
}

func TestCloudResolversAreOpenOnlyBesideTheWholeInternet(t *testing.T) {
	for workloads, want := range map[string]int{
		`{}`: 0, `{egressTo: [{ipBlock: {cidr: 192.0.2.1/32}}]}`: 0,
		`{egressTo: [{ipBlock: {cidr: 0.0.0.0/0}}]}`: 3, `{egressTo: [{ipBlock: {cidr: 0.0.0.0/0}}], dnsServers: []}`: 0,
	} {
		assert.Len(t, policy.New("p", decode[infrav1.PolicyRules](t, "workloads: "+workloads), "").Workloads.DNSServers, want, workloads)
	}
}

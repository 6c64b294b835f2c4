package translate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

var podConfig = translate.Config{
	Namespace: "workloads", APIAddress: "10.0.0.2", DNS: translate.DNS{Domain: "tenant.example"},
	Policy: policy.New("team", infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{
		Placement: infrav1.PolicyPlacement{Placement: infrav1.Placement{NodeSelector: map[string]string{"pool": "tenants"}}},
	}}, "").Workloads,
}

func copyOf(t *testing.T, spec string) (pod, copied *corev1.Pod, err error) {
	pod = decode[corev1.Pod](t, `{metadata: {namespace: shop, name: web.1, uid: u, labels: {app: web}, annotations: {price: $(HOME)}}, spec: {`+spec+`}}`)
	before := pod.DeepCopy()
	copied, err = podConfig.Pod(pod, translate.PodContext{
		NodeIP: "192.0.2.7", DNSAddress: "10.0.0.53",
		Namespaces: func(*metav1.LabelSelector) []string { return []string{"friend"} },
	})
	require.Equal(t, before, pod)
	return pod, copied, err
}

func mustTranslate(t *testing.T, spec string) (pod, copied *corev1.Pod) {
	pod, copied, err := copyOf(t, spec)
	require.NoError(t, err)
	return pod, copied
}

func TestPodChoosesNothingOfTheSuperClusters(t *testing.T) {
	_, copied := mustTranslate(t, `nodeName: real, nodeSelector: {pool: secret, kubernetes.io/arch: arm64}, tolerations: [{operator: Exists}],
		affinity: {nodeAffinity: {}}, priorityClassName: system-node-critical, priority: 9, schedulerName: other,
		serviceAccountName: admin, automountServiceAccountToken: true, dnsPolicy: Default`)

	assert.Equal(t, decode[corev1.PodSpec](t, `{nodeSelector: {pool: tenants, kubernetes.io/arch: arm64}, affinity: {}, hostname: web-1, priorityClassName: capn-workload,
		automountServiceAccountToken: false, enableServiceLinks: false, dnsPolicy: Default}`), &copied.Spec)
}

func TestOnlyThePlatformOfANodeAffinityPasses(t *testing.T) {
	const arch, zone = `{key: kubernetes.io/arch, operator: In, values: [amd64]}`, `{key: zone, operator: Exists}`
	affinity := func(terms string) string {
		return `{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + terms + `]}}`
	}
	for wanted, kept := range map[string]string{
		`{matchExpressions: [` + zone + `, ` + arch + `], matchFields: [` + zone + `]}`: affinity(`{matchExpressions: [` + arch + `]}`),
		`{matchExpressions: [` + arch + `]}, {matchExpressions: [` + zone + `]}`:        "null",
	} {
		_, copied := mustTranslate(t, `affinity: {nodeAffinity: `+affinity(wanted)+`}`)

		assert.Equal(t, *decode[*corev1.NodeAffinity](t, kept), copied.Spec.Affinity.NodeAffinity)
	}
}

func TestAllOfAPodsProblemsAreListed(t *testing.T) {
	_, _, err := copyOf(t, `hostPID: true, resourceClaims: [{name: a}], containers: [{name: c, livenessProbe: {httpGet: {host: 192.0.2.1, port: 80}}}],
		initContainers: [{name: i, lifecycle: {preStop: {httpGet: {host: 192.0.2.1, port: 80}}}}],
		volumes: [{name: a, hostPath: {path: /}}, {name: b, csi: {driver: d}}, {name: c, projected: {sources: [{clusterTrustBundle: {path: p}}]}}]`)

	for _, field := range []string{"hostPID", "spec.resourceClaims", "spec.containers[0]", "spec.initContainers[0]", "spec.volumes[0]", "spec.volumes[1]", "spec.volumes[2].projected.sources[0]"} {
		assert.ErrorContains(t, err, field)
	}
}

func TestEveryReferenceLeadsToACopy(t *testing.T) {
	pod, copied := mustTranslate(t, `imagePullSecrets: [{name: s1}],
		initContainers: [{name: i, envFrom: [{configMapRef: {name: m1}}, {secretRef: {name: s2}}]}],
		containers: [{name: c, env: [{name: A, valueFrom: {configMapKeyRef: {name: m2, key: k}}}, {name: B, valueFrom: {secretKeyRef: {name: s3, key: k}}}]}],
		volumes: [{name: a, configMap: {name: m3}}, {name: b, secret: {secretName: s4}}, {name: c, persistentVolumeClaim: {claimName: data}}, {name: d, ephemeral: {}},
			{name: e, projected: {sources: [{configMap: {name: m4}}, {secret: {name: s5}}, {serviceAccountToken: {path: token}}]}}]`)
	copies := func(names ...string) (copied []string) {
		for _, name := range names {
			copied = append(copied, translate.Name("shop", name))
		}
		return copied
	}

	configMaps, secrets := translate.Uses(copied)
	assert.ElementsMatch(t, copies("m1", "m2", "m3", "m4", translate.ServiceVariables), configMaps)
	assert.ElementsMatch(t, append(copies("s1", "s2", "s3", "s4", "s5"), translate.TokensName(pod)), secrets)
	claims := []string{copied.Spec.Volumes[2].PersistentVolumeClaim.ClaimName, copied.Spec.Volumes[3].PersistentVolumeClaim.ClaimName}
	assert.ElementsMatch(t, copies("data", "web.1-d"), claims)
	assert.Empty(t, translate.Tokens(copied))
}

func TestDownwardFilesFollowTheTenantsPod(t *testing.T) {
	pod, copied := mustTranslate(t, `volumes: [{name: a, downwardAPI: {items: [{path: l, fieldRef: {fieldPath: metadata.labels}}]}}]`)

	pod.Labels["tier"] = "front"
	require.NoError(t, podConfig.UpdatePod(copied, pod))

	assert.Equal(t, "app=\"web\"\ntier=\"front\"", followed(copied, copied.Spec.Volumes[0].DownwardAPI.Items[0].FieldRef))
}

func TestResolverIsTheTenants(t *testing.T) {
	_, copied := mustTranslate(t, `dnsPolicy: ClusterFirst, dnsConfig: {searches: [corp.example], options: [{name: ndots, value: "2"}]}`)

	assert.Equal(t, corev1.DNSNone, copied.Spec.DNSPolicy)
	assert.Equal(t, decode[corev1.PodDNSConfig](t, `{nameservers: [10.0.0.53], options: [{name: ndots, value: "2"}],
		searches: [shop.svc.tenant.example, svc.tenant.example, tenant.example, corp.example]}`), copied.Spec.DNSConfig)
}

func TestRulesAboutOtherPodsStayWithinTheTenant(t *testing.T) {
	for scope, want := range map[string]string{
		"":                    "true false false",
		"namespaces: [other]": "false false true",
		"namespaceSelector: {matchLabels: {a: b}}": "false true false",
		"namespaceSelector: {}":                    "true true true",
	} {
		_, copied := mustTranslate(t, `topologySpreadConstraints: [{labelSelector: {}, matchLabelKeys: [app]}],
			affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}, `+scope+`}]}}`)
		term := copied.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
		in := func(namespace string) bool {
			return matches(t, term.LabelSelector, translate.Labels(namespace, map[string]string{"app": "web"}))
		}

		assert.Equal(t, want, fmt.Sprint(in("shop"), in("friend"), in("other")))
		assert.Equal(t, corev1.PodAffinityTerm{TopologyKey: "zone", LabelSelector: term.LabelSelector}, term)
		spread := copied.Spec.TopologySpreadConstraints[0].LabelSelector
		assert.True(t, matches(t, spread, copied.Labels))
		assert.False(t, matches(t, spread, translate.Labels("shop", nil)))
	}
}

func TestImageThatAdmissionRewroteStaysUntilTheTenantChangesIt(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c, image: a}]`)
	copied.Spec.Containers[0].Image = "mirror/a"

	require.NoError(t, podConfig.UpdatePod(copied, pod))
	assert.Equal(t, "mirror/a", copied.Spec.Containers[0].Image)

	pod.Spec.Containers[0].Image = "b"
	require.NoError(t, podConfig.UpdatePod(copied, pod))
	assert.Equal(t, "b", copied.Spec.Containers[0].Image)
}

func TestPodThatWasMadeToExitHasNotSucceeded(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c}]`)
	copied.DeletionTimestamp = new(metav1.Now())
	copied.Status = *decode[corev1.PodStatus](t, `{phase: Succeeded, conditions: [{type: DisruptionTarget, status: "True", message: drained}],
		containerStatuses: [{name: c, state: {terminated: {exitCode: 0}}}, {name: injected}]}`)

	translate.ShowStatus(pod, copied, "")

	assert.Equal(t, "Failed Evicted", fmt.Sprint(pod.Status.Phase, " ", pod.Status.Reason))
	assert.Contains(t, pod.Status.Message, "drained")
	assert.Len(t, pod.Status.ContainerStatuses, 1)
}

func TestRuntimeClassMustBeOnOffer(t *testing.T) {
	for _, tc := range []struct {
		offered     []string
		named, want string
	}{
		{nil, "", "gvisor"},
		{nil, "gvisor", "gvisor"},
		{nil, "kata", "spec.runtimeClassName: the super cluster offers only [gvisor]"},
		{[]string{"kata"}, "kata", "kata"},
		{[]string{"kata"}, "runc", "spec.runtimeClassName: the super cluster offers only [gvisor kata]"},
		{[]string{"*"}, "runc", "runc"},
	} {
		config, pod := podConfig, decode[corev1.Pod](t, `{metadata: {name: web}}`)
		config.Policy.Placement.RuntimeClassName, config.Policy.RuntimeClasses = "gvisor", tc.offered
		if tc.named != "" {
			pod.Spec.RuntimeClassName = &tc.named
		}

		if copied, err := config.Pod(pod, translate.PodContext{}); strings.HasPrefix(tc.want, "spec.") {
			require.ErrorContains(t, err, tc.want)
		} else {
			require.NoError(t, err)
			assert.Equal(t, &tc.want, copied.Spec.RuntimeClassName)
		}
	}
}

func TestStatusSettlesInATenantThatDropsObservedGeneration(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c}]`)
	pod.Generation = 1
	require.NoError(t, podConfig.UpdatePod(copied, pod))
	copied.Status = *decode[corev1.PodStatus](t, `{phase: Running, startTime: "2026-01-01T00:00:00Z", conditions: [{type: Ready, status: "True"}]}`)
	translate.ShowStatus(pod, copied, "")
	require.Equal(t, []int64{1, 1}, []int64{pod.Status.ObservedGeneration, pod.Status.Conditions[0].ObservedGeneration})
	pod.Status.ObservedGeneration, pod.Status.Conditions[0].ObservedGeneration, pod.Status.Conditions[1].ObservedGeneration = 0, 0, 0
	stored := pod.DeepCopy()

	translate.ShowStatus(pod, copied, "")

	assert.Equal(t, stored, pod)
}

package syncer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const noRoom = "ask the operator to raise workloads.syncer.storedBytes"

func withStoredBytes(limit string) func(*syncer.Options) {
	return func(o *syncer.Options) { o.Policy.Syncer.StoredBytes = new(resource.MustParse(limit)) }
}

func excessReport() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: config.Namespace, Name: translate.Report}}
}

// useUpBudget starts a syncer whose tenant has no room left.
func useUpBudget(t *testing.T) {
	super.await(t, excessReport(), func(*assert.CollectT) {})
	stopSyncer()
	super.patch(t, excessReport(), `{data: {storedBytes: "1024", keptBytes: "1025"}}`)
	replaceSyncer(t, withStoredBytes("1Ki"))
}

// addMounter adds a pod that mounts so many ConfigMaps or Secrets, and returns those without creating them.
func addMounter(t *testing.T, namespace string, count, size int) (mounted []client.Object) {
	var volumes []string
	for i := range count {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("data-", i)}
		if i%2 == 0 {
			mounted = append(mounted, &corev1.ConfigMap{ObjectMeta: meta, BinaryData: map[string][]byte{"a": make([]byte, size)}})
			volumes = append(volumes, fmt.Sprintf(`{name: %s, configMap: {name: %[1]s}}`, meta.Name))
		} else {
			mounted = append(mounted, &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"a": make([]byte, size)}})
			volumes = append(volumes, fmt.Sprintf(`{name: %s, secret: {secretName: %[1]s}}`, meta.Name))
		}
	}
	awaitCopy(t, addPod(t, namespace, `volumes: [`+strings.Join(volumes, ", ")+`]`))
	return mounted
}

func createAtOnce(t *testing.T, all []client.Object) {
	var writers errgroup.Group
	for _, each := range all {
		writers.Go(func() error { return tenant.Create(t.Context(), each) })
	}
	require.NoError(t, writers.Wait())
}

// withCopies returns those of the tenant's objects that have a copy.
func withCopies(all []client.Object) (copied []client.Object) {
	for _, each := range all {
		found := each.DeepCopyObject().(client.Object)
		config.Stamp(found, each)
		if !super.absent(found) {
			copied = append(copied, each)
		}
	}
	return copied
}

func TestBurstStaysWithinTheBudgetThroughARestart(t *testing.T) {
	namespace := newSerialNamespace(t)
	replaceSyncer(t, withStoredBytes("1Mi"))
	widget := add[unstructured.Unstructured](t, namespace, `{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: `+strings.Repeat("a", 300<<10)+`}}`)
	awaitCopy(t, widget)
	burst := addMounter(t, namespace, 10, 300<<10)
	requireCopies := func(want int) {
		eventually(t, func(c *assert.CollectT) { require.GreaterOrEqual(c, len(withCopies(burst)), want) })
		consistently(func() { require.Len(t, withCopies(burst), want) })
	}

	createAtOnce(t, burst)
	requireCopies(2)
	replaceSyncer(t, withStoredBytes("1Mi"))
	requireCopies(2)

	tenant.remove(t, widget)
	requireCopies(3)
	late := add[unstructured.Unstructured](t, namespace, `{apiVersion: example.com/v1, kind: Widget, metadata: {name: late}, spec: {size: `+strings.Repeat("a", 300<<10)+`}}`)
	awaitEvent(t, late, "of Widget late, since this cluster's objects there may take up 1Mi together")
	for _, each := range append(burst, late) {
		tenant.remove(t, each)
	}
}

func TestTenantOverANewBudgetGetsALostPodBackAndNoMore(t *testing.T) {
	namespace, report := newSerialNamespace(t), excessReport()
	lost := addPod(t, namespace, ``)
	lostCopy := awaitCopy(t, lost)

	replaceSyncer(t, withStoredBytes("2Ki"))

	super.await(t, report, func(c *assert.CollectT) {
		require.Contains(c, report.Data[translate.ProblemsKey], "when the limit became 2Ki")
	})
	kept := report.Data["keptBytes"]
	require.NoError(t, tenant.Delete(t.Context(), lost, client.GracePeriodSeconds(0)))
	require.NoError(t, client.IgnoreNotFound(super.Delete(t.Context(), lostCopy, client.GracePeriodSeconds(0))))
	large := addMounter(t, namespace, 1, 900<<10) // it waits for the copy of a new pod
	createAtOnce(t, large)
	awaitEvent(t, large[0], noRoom)

	replaceSyncer(t, withStoredBytes("2Ki"))
	consistently(func() {
		super.get(t, report)
		require.Equal(t, kept, report.Data["keptBytes"])
	})
	tenant.remove(t, large[0])
}

func TestPodsWhoseReplacementsWouldDifferAreReported(t *testing.T) {
	namespace, report := newSerialNamespace(t), excessReport()
	replaceSyncer(t, func(o *syncer.Options) { o.Policy.SharedImages = []string{"*"} })
	awaitCopy(t, add[corev1.Pod](t, namespace, `{metadata: {name: cached}, spec: {nodeName: worker, containers: [{name: c, image: "a:1", imagePullPolicy: Never}]}}`))

	replaceSyncer(t, func(*syncer.Options) {})

	super.await(t, report, func(c *assert.CollectT) {
		require.Contains(c, report.Data[translate.ProblemsKey], "must pull them: "+namespace+"/cached")
	})
}

func TestTenantOverItsBudgetKeepsWhatItHas(t *testing.T) {
	namespace := newSerialNamespace(t)
	add[corev1.ServiceAccount](t, namespace, `{metadata: {name: app}}`)
	settings := add[corev1.ConfigMap](t, namespace, `{metadata: {name: settings}, data: {a: "1"}}`)
	pod := addPod(t, namespace, `serviceAccountName: app, volumes: [{name: s, configMap: {name: settings}}, {name: t, projected: {sources: [{serviceAccountToken: {path: t}}]}}]`)
	podCopy, settingsCopy := start(t, pod, "10.1.2.1"), awaitCopy(t, settings)
	tokens := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: config.Namespace, Name: translate.TokensName(pod)}}
	super.await(t, tokens, func(*assert.CollectT) {})

	useUpBudget(t)

	t.Log("Tokens and updates that do not grow still come.")
	super.remove(t, tokens)
	super.await(t, tokens, func(c *assert.CollectT) { require.Len(c, tokens.Data, 1) })
	tenant.patch(t, settings, `{data: {a: "2"}}`)
	super.await(t, settingsCopy, func(c *assert.CollectT) { require.Equal(c, "2", settingsCopy.Data["a"]) })

	t.Log("Growth and new objects wait, and the pod is isolated all the same.")
	tenant.patch(t, settings, `{data: {a: longer}}`)
	awaitEvent(t, settings, noRoom)
	tenant.patch(t, pod, `{metadata: {labels: {more: labels}}}`)
	awaitEvent(t, pod, noRoom)
	add[networkingv1.NetworkPolicy](t, namespace, `{metadata: {name: web}, spec: {podSelector: {}}}`)
	super.await(t, podCopy, func(c *assert.CollectT) {
		require.Contains(c, podCopy.Labels, translate.IsolatedLabel(networkingv1.PolicyTypeIngress))
	})
	require.NoError(t, tenant.SubResource("ephemeralcontainers").Patch(t.Context(), pod, mergePatch(t, `spec: {ephemeralContainers: [{name: debug, image: a}]}`)))
	require.ErrorContains(t, tenant.Create(t.Context(), decode[corev1.Service](t, namespace, service(""))), noRoom)
	late := add[corev1.Pod](t, namespace, `{metadata: {name: late}, spec: {nodeName: worker, containers: [{name: c, image: a}]}}`)
	tenant.await(t, late, func(c *assert.CollectT) { require.Contains(c, late.Status.Message, noRoom) })
	consistently(func() {
		super.get(t, podCopy)
		super.get(t, settingsCopy)
		require.Empty(t, podCopy.Spec.EphemeralContainers)
		require.Equal(t, "2", settingsCopy.Data["a"])
	})

	replaceSyncer(t, func(*syncer.Options) {})
	awaitCopy(t, late)
	super.await(t, podCopy, func(c *assert.CollectT) { require.True(c, translate.HasContainer(podCopy, "debug")) })
}

func TestCopyThatCannotGrowGivesUpWhatItMayNoLongerDo(t *testing.T) {
	namespace := newSerialNamespace(t)
	budget := add[policyv1.PodDisruptionBudget](t, namespace, `{metadata: {name: web}, spec: {selector: {}, minAvailable: 1}}`)
	policy := add[networkingv1.NetworkPolicy](t, namespace, `{metadata: {name: web}, spec: {podSelector: {}, ingress: [{ports: [{port: 1}]}, {ports: [{port: 2}]}]}}`)
	add[corev1.Service](t, namespace, `{metadata: {name: web}, spec: {ports: [{port: 80}]}}`)
	slice := add[discoveryv1.EndpointSlice](t, namespace, `{metadata: {name: web, labels: {kubernetes.io/service-name: web}}, addressType: IPv4,
		endpoints: [{addresses: [198.51.100.1]}, {addresses: [198.51.100.2]}]}`)
	ingress := add[networkingv1.Ingress](t, namespace, `{metadata: {name: web}, spec: {rules: [{host: old.apps.example.com}]}}`)
	budgetCopy, policyCopy, sliceCopy, ingressCopy := awaitCopy(t, budget), awaitCopy(t, policy), awaitCopy(t, slice), awaitCopy(t, ingress)
	stopSyncer()
	super.patch(t, budgetCopy, `{spec: {selector: {matchExpressions: [{key: `+translate.NamespaceLabel+`, operator: In, values: [`+namespace+`]}]}}}`) // as the first release wrote it
	tenant.patch(t, budget, `{metadata: {labels: {more: labels}}}`)
	tenant.patch(t, policy, `{spec: {ingress: [{ports: [{port: 2}]}, {ports: [{port: 3}]}, {ports: [{port: 4}]}]}}`)
	tenant.patch(t, slice, `{endpoints: [{addresses: [198.51.100.2]}, {addresses: [198.51.100.3]}, {addresses: [198.51.100.4]}]}`)
	tenant.patch(t, ingress, `{spec: {rules: [{host: longer.apps.example.com}]}}`)

	useUpBudget(t)

	super.await(t, budgetCopy, func(c *assert.CollectT) {
		require.Contains(c, budgetCopy.Spec.Selector.String(), infrav1.DrainOverdueLabel)
	})
	super.await(t, policyCopy, func(c *assert.CollectT) { require.Len(c, policyCopy.Spec.Ingress, 1) })
	assert.Equal(t, 2, policyCopy.Spec.Ingress[0].Ports[0].Port.IntValue())
	super.await(t, sliceCopy, func(c *assert.CollectT) { require.Len(c, sliceCopy.Endpoints, 1) })
	assert.Equal(t, []string{"198.51.100.2"}, sliceCopy.Endpoints[0].Addresses)
	super.awaitGone(t, ingressCopy)
}

func TestWritesOfAllKindsKeepToTheOperatorsRate(t *testing.T) {
	namespace, began := newSerialNamespace(t), time.Now()
	replaceSyncer(t, func(o *syncer.Options) { o.Policy.Syncer.RequestsPerSecond = 20 })
	burst := addMounter(t, namespace, 4, 800<<10)

	createAtOnce(t, burst)

	eventually(t, func(c *assert.CollectT) { require.Len(c, withCopies(burst), 4) })
	assert.Greater(t, time.Since(began), 10*time.Second, "they count as 800 requests, of which 600 may come at once")
	for _, each := range burst {
		tenant.remove(t, each)
	}
}

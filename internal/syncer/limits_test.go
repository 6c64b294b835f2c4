package syncer_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestNothingIsCopiedForAPodThatIsOnNoWorker(t *testing.T) {
	namespace := newNamespace(t)
	settings, secret := add[corev1.ConfigMap](t, namespace, `{metadata: {name: a}}`), add[corev1.Secret](t, namespace, `{metadata: {name: a}}`)
	claim := addClaim(t, namespace, "a", "patient", "")
	var pod *corev1.Pod
	for _, node := range []string{"control-plane", "missing", ""} {
		pod = add[corev1.Pod](t, namespace, `{metadata: {generateName: web-}, spec: {nodeName: "`+node+`", containers: [{name: c, image: a}],
			volumes: [{name: a, configMap: {name: a}}, {name: b, secret: {secretName: a}}, {name: c, persistentVolumeClaim: {claimName: a}}]}}`)
	}
	consistently(func() {
		require.Empty(t, withCopies([]client.Object{settings, secret}))
		require.Empty(t, copiesOf(t, claim))
	})

	require.NoError(t, tenant.SubResource("binding").Create(t.Context(), pod, &corev1.Binding{Target: corev1.ObjectReference{Name: "worker"}}))

	awaitCopy(t, settings)
	awaitCopy(t, secret)
	awaitClaimCopy(t, claim)
}

func TestChangeToAnImageThatTheCacheCouldSupplyIsRefused(t *testing.T) {
	pod := add[corev1.Pod](t, newNamespace(t), `{metadata: {name: web}, spec: {nodeName: worker, containers: [{name: c, image: "registry.k8s.io/pause:3.10"}]}}`)
	copied := awaitCopy(t, pod)

	tenant.patch(t, pod, `{metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: "private:1", imagePullPolicy: IfNotPresent}]}}`)

	awaitEvent(t, pod, "replace the pod to run that image")
	super.await(t, copied, func(c *assert.CollectT) {
		require.Subset(c, copied.Labels, translate.Labels(pod.Namespace, pod.Labels))
	})
	assert.Equal(t, "registry.k8s.io/pause:3.10", copied.Spec.Containers[0].Image)
}

func TestOfferedRuntimeClassCanBeNamedWhileItIsOnOffer(t *testing.T) {
	require.NoError(t, super.Create(t.Context(), decode[nodev1.RuntimeClass](t, "", `{metadata: {name: kata}, handler: kata}`)))
	own, offered := add[nodev1.RuntimeClass](t, "", `{metadata: {name: own}, handler: own}`), decode[nodev1.RuntimeClass](t, "", `{metadata: {name: kata}}`)
	replaceSyncer(t, func(o *syncer.Options) { o.Policy.RuntimeClasses = []string{"kata"} })
	tenant.await(t, offered, func(*assert.CollectT) {})

	copied := awaitCopy(t, addPod(t, newSerialNamespace(t), "runtimeClassName: kata"))
	assert.Equal(t, new("kata"), copied.Spec.RuntimeClassName)

	replaceSyncer(t, func(*syncer.Options) {})
	tenant.awaitGone(t, offered)
	tenant.get(t, own)
	super.get(t, copied)
}

func TestWorkloadPreemptsNothing(t *testing.T) {
	copied := awaitCopy(t, addPod(t, newNamespace(t), "priorityClassName: system-node-critical"))

	assert.Equal(t, "-10 Never", fmt.Sprint(*copied.Spec.Priority, " ", *copied.Spec.PreemptionPolicy))
}

func TestDefaultResourcesMakeNoPodInvalid(t *testing.T) {
	for spec, limit := range map[string]string{
		`containers: [{name: c, image: a}]`: "4Gi",
		`containers: [{name: c, image: a, resources: {requests: {memory: 8Gi, ephemeral-storage: 20Gi}}}]`:               "8Gi",
		`containers: [{name: c, image: a}], initContainers: [{name: i, image: a, resources: {requests: {memory: 8Gi}}}]`: "4Gi",
		`containers: [{name: c, image: a}, {name: d, image: a}], resources: {limits: {memory: 20Mi, cpu: 1m}}`:           "20Mi",
		`containers: [{name: c, image: a}], resources: {requests: {memory: 8Gi}}`:                                        "8Gi",
	} {
		t.Run(spec, func(t *testing.T) {
			copied := awaitCopy(t, add[corev1.Pod](t, newNamespace(t), `{metadata: {name: web}, spec: {nodeName: worker, `+spec+`}}`))

			assert.Equal(t, limit, copied.Spec.Containers[0].Resources.Limits.Memory().String())
		})
	}
}

func TestQuotaIsShownAndItsRefusalLastsUntilThereIsRoom(t *testing.T) {
	namespace := newNamespace(t)
	const gadgets = "requests.example.com/gadget" // no other test's pod asks for one
	quota := decode[corev1.ResourceQuota](t, config.Namespace, `{metadata: {name: default}, spec: {hard: {`+gadgets+`: 2}}}`)
	require.NoError(t, super.Create(t.Context(), quota))
	t.Cleanup(func() { require.NoError(t, super.Delete(context.Background(), quota)) })
	super.setStatus(t, quota, `{hard: {`+gadgets+`: 2}, used: {`+gadgets+`: 2}}`)
	shown := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, Name: "capn-quota"}}
	tenant.await(t, shown, func(c *assert.CollectT) {
		require.Regexp(c, `^`+gadgets+`: \{used: 2, hard: 2\}\nstoredBytes: \{used: \d+[KM]i, hard: 64Mi\}\n$`, shown.Data["quota"])
	})

	pod := add[corev1.Pod](t, namespace, `{metadata: {name: web}, spec: {nodeName: worker, containers: [{name: c, image: a, resources: {limits: {example.com/gadget: 1}}}]}}`)
	tenant.await(t, pod, func(c *assert.CollectT) {
		require.Contains(c, pod.Status.Message, `pods "web" is forbidden: exceeded quota: default, requested: `+gadgets+`=1`)
	})

	super.setStatus(t, quota, `{used: {`+gadgets+`: 0}}`)
	awaitCopy(t, pod)
	tenant.await(t, shown, func(c *assert.CollectT) { require.Contains(c, shown.Data["quota"], "{used: 1, hard: 2}") })
}

func TestNoBudgetOrFinalizerKeepsAnOverduePodFromEviction(t *testing.T) {
	namespace := newNamespace(t)
	pod := add[corev1.Pod](t, namespace, `{metadata: {name: web, finalizers: [example.com/stay], labels: {`+infrav1.DrainOverdueLabel+`: "true"}},
		spec: {nodeName: worker, containers: [{name: c, image: a}]}}`)
	copied := start(t, pod, "10.1.2.2")
	budget := awaitCopy(t, add[policyv1.PodDisruptionBudget](t, namespace, `{metadata: {name: web}, spec: {selector: {}, minAvailable: 1}}`))
	super.setStatus(t, budget, fmt.Sprintf(`{observedGeneration: %d, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1, disruptionsAllowed: 0}`, budget.Generation))
	evict := func() error { return super.SubResource("eviction").Create(t.Context(), copied, &policyv1.Eviction{}) }
	require.True(t, apierrors.IsTooManyRequests(evict()))

	super.patch(t, copied, `{metadata: {labels: {`+infrav1.DrainOverdueLabel+`: "true"}}}`)
	tenant.patch(t, pod, `{metadata: {labels: {a: b, `+infrav1.DrainOverdueLabel+`: null}}}`)
	super.await(t, copied, func(c *assert.CollectT) { require.Subset(c, copied.Labels, translate.Labels(namespace, pod.Labels)) })

	require.NoError(t, evict())
	assert.Empty(t, copied.Finalizers)
}

func TestNoGracePeriodOutlastsThePatience(t *testing.T) {
	const patience = int64(3600)
	pod := add[corev1.Pod](t, newNamespace(t), `{metadata: {name: web}, spec: {nodeName: worker, terminationGracePeriodSeconds: 9000, containers: [{name: c, image: a,
		lifecycle: {postStart: {sleep: {seconds: 8000}}, preStop: {sleep: {seconds: 8000}}}, livenessProbe: {tcpSocket: {port: 80}, terminationGracePeriodSeconds: 9000}}]}}`)
	copied := start(t, pod, "10.1.2.3")
	container := copied.Spec.Containers[0]
	assert.Equal(t, []int64{patience, patience, patience},
		[]int64{*copied.Spec.TerminationGracePeriodSeconds, container.Lifecycle.PreStop.Sleep.Seconds, *container.LivenessProbe.TerminationGracePeriodSeconds})

	tenant.remove(t, pod, client.GracePeriodSeconds(99999))

	super.await(t, copied, func(c *assert.CollectT) { require.NotNil(c, copied.DeletionGracePeriodSeconds) })
	assert.Equal(t, patience, *copied.DeletionGracePeriodSeconds)
}

func TestEvictionOfACopyWithALongerGracePeriodIsShortened(t *testing.T) {
	copied := start(t, addPod(t, newNamespace(t), ""), "10.1.2.4")

	super.remove(t, copied, client.GracePeriodSeconds(99999))

	super.await(t, copied, func(c *assert.CollectT) { require.Equal(c, new(int64(3600)), copied.DeletionGracePeriodSeconds) })
}

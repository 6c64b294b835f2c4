package syncer_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// addPod takes further fields of the spec.
func addPod(t *testing.T, namespace, more string) *corev1.Pod {
	t.Helper()
	return add[corev1.Pod](t, namespace, `{metadata: {name: web, labels: {app: web}}, spec: {nodeName: worker, containers: [{name: c, image: a}], `+more+`}}`)
}

// start plays the super cluster's scheduler and kubelet.
func start(t *testing.T, pod *corev1.Pod, address string) *corev1.Pod {
	t.Helper()
	copied := awaitCopy(t, pod)
	require.NoError(t, super.SubResource("binding").Create(t.Context(), copied, &corev1.Binding{Target: corev1.ObjectReference{Name: "real"}}))
	super.setStatus(t, copied, `{phase: Running, startTime: "2026-01-01T00:00:00Z", hostIP: 203.0.113.1, podIP: `+address+`, conditions: [{type: Ready, status: "True"}],
		containerStatuses: [{name: c, image: a, imageID: a, ready: true, restartCount: 2, state: {running: {}}}]}`)
	tenant.await(t, pod, func(c *assert.CollectT) { require.Equal(c, corev1.PodRunning, pod.Status.Phase) })
	return copied
}

func TestPodLivesAndEndsThroughItsCopy(t *testing.T) {
	pod := addPod(t, newNamespace(t), "")
	copied := start(t, pod, "10.1.0.1")
	assert.Equal(t, []string{"10.1.0.1", "192.0.2.7"}, []string{pod.Status.PodIP, pod.Status.HostIP})
	assert.EqualValues(t, 2, pod.Status.ContainerStatuses[0].RestartCount)

	tenant.patch(t, pod, `{spec: {containers: [{name: c, image: b}]}}`)
	super.patch(t, copied, `{metadata: {labels: null}}`)
	super.await(t, copied, func(c *assert.CollectT) {
		require.Equal(c, "b", copied.Spec.Containers[0].Image)
		require.Subset(c, copied.Labels, translate.Labels(pod.Namespace, pod.Labels))
	})

	tenant.remove(t, pod, client.GracePeriodSeconds(77))
	super.await(t, copied, func(c *assert.CollectT) { require.Equal(c, new(int64(77)), copied.DeletionGracePeriodSeconds) })
	consistently(func() { tenant.get(t, pod) })
	super.remove(t, copied, client.GracePeriodSeconds(0))
	tenant.awaitGone(t, pod)
}

func TestPodOfAControlPlaneNodeDoesNotRun(t *testing.T) {
	pod := add[corev1.Pod](t, newNamespace(t), `{metadata: {name: web}, spec: {nodeName: control-plane, containers: [{name: c, image: a}]}}`)

	consistently(func() { require.True(t, super.absent(copyOf(pod))) })
}

func TestDaemonSetsPodRunsOnAControlPlaneNode(t *testing.T) {
	namespace := newNamespace(t)
	daemon := func(name, node, more string) *corev1.Pod {
		return add[corev1.Pod](t, namespace, `{metadata: {name: `+name+`, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: u, controller: true}]},
			spec: {containers: [{name: c, image: a}], `+more+` affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
			nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [`+node+`]}]}]}}}}}`)
	}

	admitted := daemon("admitted", "control-plane", "")
	assert.Equal(t, "control-plane", admitted.Spec.NodeName)
	awaitCopy(t, admitted)
	assert.Empty(t, daemon("scheduled", "worker", "").Spec.NodeName, "that is the scheduler's business")

	gated := daemon("gated", "control-plane", "schedulingGates: [{name: example.com/wait}],")
	assert.Empty(t, gated.Spec.NodeName)
	tenant.patch(t, gated, `{spec: {schedulingGates: null}}`)
	awaitCopy(t, gated)
}

func TestFullNameAsHostnameIsRefusedWhereItWouldBeDropped(t *testing.T) {
	pod := addPod(t, newNamespace(t), "subdomain: ring, setHostnameAsFQDN: true")

	awaitEvent(t, pod, "feature HostnameOverride")
	assert.True(t, super.absent(copyOf(pod)))
}

func TestLostCopyIsAnEvictionAndRunsNoSecondTime(t *testing.T) {
	pod := addPod(t, newNamespace(t), "")
	copied := start(t, pod, "10.1.0.2")

	super.remove(t, copied, client.GracePeriodSeconds(0))

	tenant.await(t, pod, func(c *assert.CollectT) {
		require.Equal(c, "Failed Evicted", fmt.Sprint(pod.Status.Phase, " ", pod.Status.Reason))
	})
	consistently(func() { require.True(t, super.absent(copied)) })
}

func TestLostPodOfAReplicaSetDoesNotLinger(t *testing.T) {
	for kind, lingers := range map[string]bool{"ReplicaSet": false, "Job": true} {
		t.Run(kind, func(t *testing.T) {
			pod := addPod(t, newNamespace(t), "")
			tenant.patch(t, pod, `metadata: {ownerReferences: [{apiVersion: apps/v1, kind: `+kind+`, name: web, uid: u, controller: true}]}`)

			super.remove(t, start(t, pod, "10.1.0.8"), client.GracePeriodSeconds(0))

			if !lingers {
				tenant.awaitGone(t, pod)
				return
			}
			tenant.await(t, pod, func(c *assert.CollectT) { require.Equal(c, corev1.PodFailed, pod.Status.Phase) })
			consistently(func() { tenant.get(t, pod) })
		})
	}
}

func TestPodOnALostNodeIsDeletedButDoesNotEnd(t *testing.T) {
	pod := addPod(t, newNamespace(t), "")

	super.remove(t, start(t, pod, "10.1.0.4"), client.GracePeriodSeconds(1))

	tenant.await(t, pod, func(c *assert.CollectT) { require.NotNil(c, pod.DeletionTimestamp) })
	consistently(func() {
		tenant.get(t, pod)
		require.Equal(t, corev1.PodRunning, pod.Status.Phase)
	})
}

func TestRefusedDebuggerDoesNotHoldUpTheNext(t *testing.T) {
	pod := addPod(t, newNamespace(t), "")
	copied := start(t, pod, "10.1.0.5")

	require.NoError(t, tenant.SubResource("ephemeralcontainers").Patch(t.Context(), pod, mergePatch(t,
		`spec: {ephemeralContainers: [{name: refused, image: a, securityContext: {capabilities: {add: [SYS_PTRACE]}}}, {name: plain, image: a}]}`)))

	super.await(t, copied, func(c *assert.CollectT) { require.True(c, translate.HasContainer(copied, "plain")) })
	consistently(func() {
		tenant.get(t, pod)
		require.Len(t, pod.Status.EphemeralContainerStatuses, 1)
		require.Contains(t, pod.Status.EphemeralContainerStatuses[0].State.Waiting.Message, "SYS_PTRACE")
	})
	awaitEvent(t, pod, `ephemeral container refused: pods "web" is forbidden`)
}

func TestPodOfAReusedNameWaitsForTheOldContainers(t *testing.T) {
	namespace := newNamespace(t)
	old := addPod(t, namespace, "")
	copied := start(t, old, "10.1.0.3")
	tenant.remove(t, old, client.GracePeriodSeconds(0))

	pod := addPod(t, namespace, "")

	super.await(t, copied, func(c *assert.CollectT) { require.NotNil(c, copied.DeletionTimestamp) })
	consistently(func() {
		tenant.get(t, pod)
		require.Equal(t, corev1.PodPending, pod.Status.Phase)
	})
	super.remove(t, copied, client.GracePeriodSeconds(0))
	awaitCopy(t, pod)
}

func TestRefusedPodShowsWhy(t *testing.T) {
	class := add[nodev1.RuntimeClass](t, "", `{metadata: {name: sandboxed}, handler: runsc}`)
	t.Cleanup(func() { require.NoError(t, tenant.Delete(context.Background(), class)) })
	for more, want := range map[string]string{
		"hostNetwork: true":                                     "remove hostNetwork",
		"runtimeClassName: sandboxed":                           "spec.runtimeClassName: the super cluster offers no runtime class",
		"securityContext: {seccompProfile: {type: Unconfined}}": `pods "web" is forbidden: violates PodSecurity`,
	} {
		t.Run(more, func(t *testing.T) {
			pod := addPod(t, newNamespace(t), more)

			tenant.await(t, pod, func(c *assert.CollectT) { require.Contains(c, pod.Status.Message, want) })
			assert.Equal(t, corev1.PodPending, pod.Status.Phase)
			awaitEvent(t, pod, want)
			tenant.remove(t, pod)
			tenant.awaitGone(t, pod)
		})
	}
}

func TestConfigurationIsCopiedWhileAPodUsesIt(t *testing.T) {
	namespace := newNamespace(t)
	used := add[corev1.ConfigMap](t, namespace, `{metadata: {name: used}, data: {a: "1"}}`)
	unused := add[corev1.Secret](t, namespace, `{metadata: {name: unused}}`)
	pod := addPod(t, namespace, `volumes: [{name: a, configMap: {name: used}}, {name: b, secret: {secretName: late}}]`)
	copied := awaitCopy(t, used)
	late := add[corev1.Secret](t, namespace, `{metadata: {name: late, annotations: {kubernetes.io/service-account.name: default}}, type: kubernetes.io/service-account-token}`)
	assert.Equal(t, corev1.SecretTypeOpaque, awaitCopy(t, late).Type)

	tenant.patch(t, used, `{data: {a: "2"}}`)
	super.await(t, copied, func(c *assert.CollectT) { require.Equal(c, "2", copied.Data["a"]) })
	super.patch(t, copied, `{data: {a: drift}}`)
	super.await(t, copied, func(c *assert.CollectT) { require.Equal(c, "2", copied.Data["a"]) })
	assert.True(t, super.absent(copyOf(unused)))

	tenant.remove(t, pod, client.GracePeriodSeconds(0))
	for _, gone := range []client.Object{copied, copyOf(late), copyOf(pod)} {
		super.awaitGone(t, gone)
	}
}

func TestTokenIsBoundToThePodAndRenewed(t *testing.T) {
	namespace := newNamespace(t)
	add[corev1.ServiceAccount](t, namespace, `{metadata: {name: app}}`)
	pod := addPod(t, namespace, `serviceAccountName: app, volumes: [{name: t, projected: {sources: [{serviceAccountToken: {path: t, audience: vault, expirationSeconds: 600}}]}}]`)
	copied := awaitCopy(t, pod)
	source := copied.Spec.Volumes[0].Projected.Sources[0].Secret
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: copied.Namespace, Name: source.Name}}
	awaitOther := func(old string) (token string) {
		super.await(t, secret, func(c *assert.CollectT) {
			token = string(secret.Data[source.Items[0].Key])
			require.NotEqual(c, old, token)
		})
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{"vault"}}}
		require.NoError(t, tenant.Create(t.Context(), review))
		require.Equal(t, authenticationv1.ExtraValue{string(pod.UID)}, review.Status.User.Extra["authentication.kubernetes.io/pod-uid"])
		return token
	}

	first := awaitOther("")
	assert.True(t, metav1.IsControlledBy(secret, copied))
	super.patch(t, secret, `{metadata: {annotations: {capn.cluster.x-k8s.io/renew-at: "2020-01-01T00:00:00Z"}}}`)
	awaitOther(first)
	super.patch(t, secret, `{data: null}`)
	awaitOther("")
}

func TestDeletionThatBrokeOffIsFinished(t *testing.T) {
	// The second of an API server's two writes fails, as it does when the syncer dies between them.
	const secondWrite = `oldObject.metadata.?deletionGracePeriodSeconds.orValue(1) == 0`
	for name, where := range map[string]*site{"of the pod": tenant, "of a copy that has no node": super} {
		t.Run(name, func(t *testing.T) {
			pod := addPod(t, newNamespace(t), "")
			copied := awaitCopy(t, pod)
			stuck := map[*site]*corev1.Pod{tenant: pod, super: copied}[where].DeepCopy()
			allow := where.refuse(t, stuck, "pods", registrationv1.Delete, secondWrite)

			tenant.remove(t, pod)
			where.await(t, stuck, func(c *assert.CollectT) { require.Equal(c, new(int64(0)), stuck.DeletionGracePeriodSeconds) })
			allow()

			super.awaitGone(t, copied)
			tenant.awaitGone(t, pod)
		})
	}
}

func TestRestoredPodOfAnotherTenantsNodeIsNotRunning(t *testing.T) {
	pod := add[corev1.Pod](t, newNamespace(t), `{metadata: {name: web}, spec: {nodeName: originals-worker, containers: [{name: c, image: a}]}}`)

	tenant.setStatus(t, pod, `{phase: Running, startTime: "2026-01-01T00:00:00Z", podIP: 10.1.0.6, conditions: [{type: Ready, status: "True"}]}`)

	tenant.await(t, pod, func(c *assert.CollectT) { require.Equal(c, corev1.PodFailed, pod.Status.Phase) })
	assert.Equal(t, corev1.ConditionFalse, translate.Condition(pod, corev1.PodReady).Status)
	assert.True(t, super.absent(copyOf(pod)))
}

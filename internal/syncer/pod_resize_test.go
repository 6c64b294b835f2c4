package syncer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// startResizable starts a pod whose kubelet reports its resources, without which an API server refuses a resize.
func startResizable(t *testing.T, resources, address string) (pod, copied *corev1.Pod) {
	pod = add[corev1.Pod](t, newNamespace(t), `{metadata: {name: web}, spec: {nodeName: worker, containers: [{name: c, image: a, resources: `+resources+`}]}}`)
	copied = start(t, pod, address)
	super.setStatus(t, copied, `{observedGeneration: 1, containerStatuses: [{name: c, image: a, imageID: a, ready: true, restartCount: 2, state: {running: {}}, resources: `+resources+`}]}`)
	tenant.await(t, pod, func(c *assert.CollectT) { require.NotNil(c, pod.Status.ContainerStatuses[0].Resources) })
	return pod, copied
}

func resize(t *testing.T, pod *corev1.Pod, requests string) {
	t.Helper()
	require.NoError(t, tenant.SubResource("resize").Patch(t.Context(), pod,
		client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec": {"containers": [{"name": "c", "resources": {"requests": `+requests+`}}]}}`))))
}

// awaitResizePending waits for the reason of that condition, or for its absence if the reason is empty.
func awaitResizePending(t *testing.T, pod *corev1.Pod, reason string) {
	t.Helper()
	tenant.await(t, pod, func(c *assert.CollectT) {
		if pending := translate.Condition(pod, corev1.PodResizePending); reason == "" {
			require.Nil(c, pending)
		} else {
			require.NotNil(c, pending)
			require.Equal(c, fmt.Sprint(reason, pod.Generation), fmt.Sprint(pending.Reason, pending.ObservedGeneration))
		}
	})
}

func TestResizeReachesTheCopyAndTheKubeletsAnswerComesBack(t *testing.T) {
	pod, copied := startResizable(t, `{requests: {cpu: 100m, memory: 1Mi}}`, "10.1.0.7")
	assert.EqualValues(t, 1, pod.Status.ObservedGeneration)

	resize(t, pod, `{"cpu": "2", "memory": "100Gi"}`)

	super.await(t, copied, func(c *assert.CollectT) {
		require.False(c, translate.NeedsResize(copied, pod))
		resources := copied.Spec.Containers[0].Resources
		require.Equal(c, "2 100Gi", fmt.Sprint(resources.Requests.Cpu(), " ", resources.Limits.Memory()), "the default limit gives way to the request")
	})
	consistently(func() {
		tenant.get(t, pod)
		require.EqualValues(t, 1, pod.Status.ObservedGeneration, "the kubelet has not seen it")
	})

	super.setStatus(t, copied, fmt.Sprintf(`{observedGeneration: %d, conditions: [{type: PodResizePending, status: "True", reason: Deferred}]}`, copied.Generation))
	awaitResizePending(t, pod, corev1.PodReasonDeferred)
	assert.EqualValues(t, 2, pod.Status.ObservedGeneration)
	super.setStatus(t, copied, `{conditions: null}`)
	awaitResizePending(t, pod, "")
}

func TestRefusedResizeShowsWhyAndHoldsUpNoOtherChange(t *testing.T) {
	pod, copied := startResizable(t, `{requests: {cpu: 100m}}`, "10.1.0.9")
	allow := super.refuse(t, copied, "pods/resize", registrationv1.Update, "true")

	resize(t, pod, `{"cpu": "2"}`)

	tenant.await(t, pod, func(c *assert.CollectT) {
		require.Contains(c, fmt.Sprint(pod.Status.Conditions), "refused by the test")
	})
	tenant.patch(t, pod, `{spec: {activeDeadlineSeconds: 1000}}`)
	super.await(t, copied, func(c *assert.CollectT) { require.NotNil(c, copied.Spec.ActiveDeadlineSeconds) })
	assert.Equal(t, "100m", copied.Spec.Containers[0].Resources.Requests.Cpu().String())

	resize(t, pod, `{"cpu": "0.1"}`)
	awaitResizePending(t, pod, "")
	allow()
}

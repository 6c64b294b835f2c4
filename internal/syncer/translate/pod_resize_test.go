package translate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestResizeLeavesADefaultLimitUnlessTheRequestOutgrowsIt(t *testing.T) {
	for request, limit := range map[string]string{"1Gi": "9Gi", "6Gi": "9Gi", "10Gi": "10Gi"} {
		pod, copied := mustTranslate(t, `containers: [{name: c, resources: {requests: {memory: 2Gi}}}]`)
		// The policy had another default when the copy was made.
		defaults := podConfig.Policy.DefaultResources.DeepCopy()
		copied.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: defaults.Requests, Limits: defaults.Limits}
		copied.Spec.Containers[0].Resources.Limits[corev1.ResourceMemory] = resource.MustParse("9Gi")
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse(request)

		require.NoError(t, podConfig.Resize(copied, pod))

		resources := copied.Spec.Containers[0].Resources
		assert.Equal(t, []string{request, limit}, []string{resources.Requests.Memory().String(), resources.Limits.Memory().String()})
	}
}

func TestCopyOfTheFirstReleaseIsNotTakenForResized(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c, resources: {requests: {cpu: 100m}}}]`)
	assert.False(t, translate.NeedsResize(copied, pod))
	for key := range copied.Annotations {
		if strings.HasSuffix(key, "/sizes") {
			delete(copied.Annotations, key)
		}
	}
	pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("2")

	require.NoError(t, podConfig.UpdatePod(copied, pod))

	assert.True(t, translate.NeedsResize(copied, pod))
	assert.ErrorContains(t, podConfig.Resize(copied, pod), "replace the pod", "it has none of the default limits")
}

func TestResizeOfUnknownOutcomeIsRepeatedEvenIfItWasTakenBack(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c}]`)

	translate.ForgetSizes(copied)
	require.NoError(t, podConfig.UpdatePod(copied, pod))

	assert.True(t, translate.NeedsResize(copied, pod))
}

func TestResizeOfTheWholePodIsRefused(t *testing.T) {
	pod, copied := mustTranslate(t, `resources: {limits: {memory: 1Gi}}`)
	require.NoError(t, podConfig.Resize(copied, pod))

	pod.Spec.Resources.Limits[corev1.ResourceMemory] = resource.MustParse("2Gi")

	assert.ErrorContains(t, podConfig.Resize(copied, pod), "spec.resources")
}

package translate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestOnlySharedImagesComeFromTheNodesCache(t *testing.T) {
	for image, want := range map[string]corev1.PullPolicy{
		"registry.k8s.io/pause:3.10": corev1.PullIfNotPresent, "registry.k8s.io.example/pause:3.10": corev1.PullAlways, "example.com/private:1": corev1.PullAlways,
	} {
		container := `[{name: c, image: "` + image + `", imagePullPolicy: IfNotPresent}]`
		pod, copied := mustTranslate(t, `containers: `+container+`, initContainers: `+strings.Replace(container, "name: c", "name: i", 1)+`, ephemeralContainers: `+container+`,
			volumes: [{name: v, image: {reference: "`+image+`", pullPolicy: IfNotPresent}}]`)
		debugger, err := podConfig.Debugger(pod, 0, translate.PodContext{})
		require.NoError(t, err)

		assert.Equal(t, []corev1.PullPolicy{want, want, want, want}, []corev1.PullPolicy{
			copied.Spec.Containers[0].ImagePullPolicy, copied.Spec.InitContainers[0].ImagePullPolicy, debugger.ImagePullPolicy, copied.Spec.Volumes[0].Image.PullPolicy,
		}, image)
	}
}

func TestNeverIsRefusedUnlessTheImageIsShared(t *testing.T) {
	_, _, err := copyOf(t, `containers: [{name: a, image: registry.k8s.io/pause, imagePullPolicy: Never}, {name: b, image: private, imagePullPolicy: Never}],
		volumes: [{name: v, image: {reference: private, pullPolicy: Never}}]`)

	require.ErrorContains(t, err, "spec.containers[1].imagePullPolicy")
	require.ErrorContains(t, err, "spec.volumes[0].image.pullPolicy")
	assert.NotContains(t, err.Error(), "spec.containers[0]")
}

func TestContainerThatMayUseTheCacheChangesOnlyToSharedImages(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c, image: registry.k8s.io/pause, imagePullPolicy: IfNotPresent}, {name: d, image: a}]`)
	pod.Spec.Containers[0].Image, pod.Spec.Containers[1].Image = "private", "b"

	for range 2 {
		require.ErrorContains(t, podConfig.UpdatePod(copied, pod), "replace the pod")
		assert.Equal(t, []string{"registry.k8s.io/pause", "b"}, []string{copied.Spec.Containers[0].Image, copied.Spec.Containers[1].Image})
	}

	pod.Spec.Containers[0].Image = "registry.k8s.io/other"
	require.NoError(t, podConfig.UpdatePod(copied, pod))
	assert.Equal(t, "registry.k8s.io/other", copied.Spec.Containers[0].Image)
}

func TestCopyOfTheFirstReleaseKeepsItsImageAndPullPolicy(t *testing.T) {
	pod, copied := mustTranslate(t, `containers: [{name: c, image: private, imagePullPolicy: IfNotPresent}]`)
	copied.Spec.Containers[0].ImagePullPolicy = corev1.PullIfNotPresent
	before := copied.DeepCopy()

	require.NoError(t, podConfig.UpdatePod(copied, pod))

	assert.Equal(t, before, copied)
}

func TestLargePodIsRefused(t *testing.T) {
	_, _, err := copyOf(t, `containers: [{name: c, args: [`+strings.Repeat("a", 256<<10)+`]}]`)

	require.ErrorContains(t, err, "spec: this is larger than the 256Ki that the super cluster takes")
}

func TestReadinessGateCarriesNoText(t *testing.T) {
	pod, copied := mustTranslate(t, `readinessGates: [{conditionType: a}, {conditionType: b}]`)
	pod.Status.Conditions = []corev1.PodCondition{{Type: "a", Status: corev1.ConditionTrue, Reason: "long", Message: "long"}, {Type: "b", Status: "long"}}

	translate.PassGates(copied, pod)

	assert.Equal(t, []corev1.PodCondition{{Type: "a", Status: corev1.ConditionTrue}, {Type: "b", Status: corev1.ConditionFalse}}, copied.Status.Conditions)
}

func TestTokensCountAgainstTheBudget(t *testing.T) {
	_, plain := mustTranslate(t, `volumes: [{name: t, projected: {sources: [{secret: {name: s}}]}}]`)
	_, withToken := mustTranslate(t, `volumes: [{name: t, projected: {sources: [{serviceAccountToken: {path: t}}]}}]`)
	tokens := func(length int) *corev1.Secret {
		secret := decode[corev1.Secret](t, `{metadata: {annotations: {`+translate.DigestAnnotation+`: a}}}`)
		secret.Data = map[string][]byte{"token": make([]byte, length)}
		return secret
	}

	assert.Greater(t, translate.Size(withToken)-translate.Size(plain), int64(2<<10))
	assert.Zero(t, translate.Size(tokens(2<<10)), "its pod has the room")
	assert.EqualValues(t, 98<<10, translate.Size(tokens(100<<10)))
}

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"
	psapolicy "k8s.io/pod-security-admission/policy"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestOnlyAPodWithASubdomainGetsAnInitContainer(t *testing.T) {
	_, plain := mustTranslate(t, `hostname: ring-0, containers: [{name: c}]`)
	assert.Empty(t, plain.Spec.InitContainers)

	_, copied := mustTranslate(t, `hostname: ring-0, subdomain: ring, initContainers: [{name: i}], containers: [{name: c, volumeMounts: [{name: own, mountPath: /etc/hosts}]}]`)

	assert.Empty(t, copied.Spec.Subdomain, "it would name a Service of the workload namespace")
	require.Len(t, copied.Spec.InitContainers, 2)
	assert.Equal(t, []string{"hosts", "ring-0.ring.shop.svc.tenant.example"}, copied.Spec.InitContainers[0].Args)
	assert.Equal(t, "/etc/hosts", copied.Spec.InitContainers[1].VolumeMounts[0].MountPath)
	assert.Len(t, copied.Spec.Containers[0].VolumeMounts, 1, "a kubelet leaves a container's own hosts file")

	evaluator, err := psapolicy.NewEvaluator(psapolicy.DefaultChecks(), nil)
	require.NoError(t, err)
	alone := corev1.PodSpec{Containers: copied.Spec.InitContainers[:1]}
	verdict := psapolicy.AggregateCheckResults(evaluator.EvaluatePod(psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}, &copied.ObjectMeta, &alone))
	assert.True(t, verdict.Allowed, verdict.ForbiddenDetail())
}

func TestInitContainerChangesNeitherQualityOfServiceNorQuota(t *testing.T) {
	for own, want := range map[string]string{
		`{}`: `{requests: {}, limits: {}}`,
		`{requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 2, memory: 1Gi, example.com/gpu: 1}}`: `{requests: {cpu: 500m, memory: 64Mi}, limits: {cpu: 500m, memory: 64Mi}}`,
		`{requests: {cpu: 1m}, limits: {memory: 48Mi, ephemeral-storage: 100Mi}}`:              `{requests: {cpu: 1m}, limits: {memory: 48Mi, ephemeral-storage: 100Mi}}`,
		`{requests: {memory: 8Mi}, limits: {memory: 8Mi}}`:                                     `{requests: {memory: 32Mi}, limits: {memory: 32Mi}}`,
	} {
		_, copied := mustTranslate(t, `subdomain: ring, containers: [{name: c, resources: `+own+`}]`)

		assert.Equal(t, decode[corev1.ResourceRequirements](t, want).String(), copied.Spec.InitContainers[0].Resources.String(), own)
	}
}

func TestPodSaysWhyItsHostsFileIsNotWritten(t *testing.T) {
	pod, copied := mustTranslate(t, `subdomain: ring, containers: [{name: c}]`)
	copied.Status = *decode[corev1.PodStatus](t, `{startTime: "2026-01-01T00:00:00Z", containerStatuses: [{name: c, state: {waiting: {reason: PodInitializing}}}],
		initContainerStatuses: [{name: capn-hosts, state: {waiting: {reason: ImagePullBackOff, message: denied}}}]}`)

	translate.ShowStatus(pod, copied, "")

	assert.Empty(t, pod.Status.InitContainerStatuses)
	assert.Equal(t, "ImagePullBackOff", pod.Status.ContainerStatuses[0].State.Waiting.Reason)
	assert.Regexp(t, "/etc/hosts.*denied", pod.Status.Message)
	assert.Equal(t, corev1.ConditionTrue, translate.Condition(pod, corev1.PodScheduled).Status)
}

func TestOperatorsCredentialsPullNoImageOfTheTenants(t *testing.T) {
	c := podConfig
	c.Helper = translate.Helper{Image: "registry.example/team/capn:v1", Private: true}
	withImage := func(image string) *corev1.Pod {
		return decode[corev1.Pod](t, `{metadata: {name: a}, spec: {subdomain: ring, containers: [{name: c, image: `+image+`}]}}`)
	}
	_, err := c.Pod(withImage("registry.example/team/capn-secrets"), translate.PodContext{})
	require.ErrorContains(t, err, "provider's own")

	copied, err := c.Pod(withImage("registry.example/team/web"), translate.PodContext{})
	require.NoError(t, err)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: translate.HelperPullSecret}}, copied.Spec.ImagePullSecrets)

	require.ErrorContains(t, c.UpdatePod(copied, withImage("registry.example/team/capn/secrets")), "provider's own")
	assert.Equal(t, "registry.example/team/web", copied.Spec.Containers[0].Image)
}

func TestOnlyTheWorkersOwnDevicesAreRequestedInTheSuperCluster(t *testing.T) {
	node := decode[corev1.Node](t, `{metadata: {annotations: {capn.cluster.x-k8s.io/devices: example.com/gpu}}, status: {capacity: {cpu: 1, example.com/gpu: 1, example.com/seat: 1}}}`)
	pod := decode[corev1.Pod](t, `{metadata: {name: a}, spec: {containers: [{name: c, resources: {limits: {cpu: 1, example.com/gpu: 1, example.com/seat: 1}}}]}}`)

	copied, err := podConfig.Pod(pod, translate.PodContext{TenantsResources: translate.TenantsResources(node)})

	require.NoError(t, err)
	assert.Equal(t, *decode[corev1.ResourceList](t, `{cpu: 1, example.com/gpu: 1}`), copied.Spec.Containers[0].Resources.Limits)
	assert.False(t, translate.NeedsResize(copied, pod))
}

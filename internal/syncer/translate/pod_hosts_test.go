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

func TestGuaranteedPodStaysSoWithASubdomain(t *testing.T) {
	pod := decode[corev1.Pod](t, `{metadata: {name: a}, spec: {subdomain: ring, containers: [{name: c, resources: {limits: {cpu: 200m}}}]}, status: {qosClass: Guaranteed}}`)

	copied, err := podConfig.Pod(pod, translate.PodContext{})

	require.NoError(t, err)
	resources := copied.Spec.InitContainers[0].Resources
	assert.Equal(t, resources.Limits, resources.Requests)
	assert.Equal(t, []string{"200m", "64Mi"}, []string{resources.Limits.Cpu().String(), resources.Limits.Memory().String()})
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

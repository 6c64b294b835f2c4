package translate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// followed returns what the real kubelet reads for a reference to an annotation of the copy.
func followed(copied *corev1.Pod, ref *corev1.ObjectFieldSelector) string {
	return copied.Annotations[strings.TrimSuffix(strings.TrimPrefix(ref.FieldPath, "metadata.annotations['"), "']")]
}

func TestFixedFieldsAreTheTenants(t *testing.T) {
	_, copied := mustTranslate(t, `nodeName: virtual, serviceAccountName: $(HOME), containers: [{name: c, env: [
		{name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}},
		{name: HOST, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}, {name: ACCOUNT, valueFrom: {fieldRef: {fieldPath: spec.serviceAccountName}}},
		{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]}]`)

	assert.Equal(t, *decode[[]corev1.EnvVar](t, `[{name: NAME, value: web.1}, {name: NODE, value: virtual}, {name: HOST, value: 192.0.2.7},
		{name: ACCOUNT, value: $$(HOME)}, {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]`), copied.Spec.Containers[0].Env)
}

func TestVariablesFollowLabelsAndAnnotations(t *testing.T) {
	pod, copied := mustTranslate(t, `initContainers: [{name: i, env: [{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}]}],
		containers: [{name: c, env: [{name: B, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['rack']"}}}]}]`)
	values := func() []string {
		return []string{followed(copied, copied.Spec.InitContainers[0].Env[0].ValueFrom.FieldRef), followed(copied, copied.Spec.Containers[0].Env[0].ValueFrom.FieldRef)}
	}
	assert.Equal(t, []string{"web", ""}, values())

	pod.Labels, pod.Annotations["rack"] = nil, "$(r7)"
	require.NoError(t, podConfig.UpdatePod(copied, pod))

	assert.Equal(t, []string{"", "$(r7)"}, values())
}

func TestVariablesForServicesComeFirstSoThatAllOthersWin(t *testing.T) {
	for links, want := range map[string]string{"true": translate.ServiceVariables, "null": translate.ServiceVariables, "false": translate.APIVariables} {
		_, copied := mustTranslate(t, `enableServiceLinks: `+links+`, containers: [{name: c, envFrom: [{secretRef: {name: own}}]}]`)

		assert.Equal(t, *decode[[]corev1.EnvFromSource](t, `[{configMapRef: {name: `+translate.Name("shop", want)+`}}, {secretRef: {name: `+translate.Name("shop", "own")+`}}]`),
			copied.Spec.Containers[0].EnvFrom, "without its ConfigMap, a container would find the super cluster's API")
	}
}

func TestVariablesNameServicesThatHaveAnAddress(t *testing.T) {
	variables, fits := podConfig.Variables(types.NamespacedName{}, *decode[[]corev1.Service](t, `[
		{metadata: {name: my-db}, spec: {clusterIP: 10.0.0.5, ports: [{name: sql, port: 5432, protocol: TCP}]}},
		{metadata: {name: headless}, spec: {clusterIP: None}}, {metadata: {name: kubernetes}, spec: {clusterIP: 10.0.0.6}}]`))

	assert.True(t, fits)
	assert.Subset(t, variables.Data, map[string]string{
		"KUBERNETES_SERVICE_HOST": "10.0.0.2", "KUBERNETES_PORT_443_TCP": "tcp://10.0.0.2:443", "MY_DB_SERVICE_PORT_SQL": "5432", "MY_DB_PORT": "tcp://10.0.0.5:5432",
	})
	assert.Len(t, variables.Data, 16)
	assert.Greater(t, translate.Size(variables), int64(1<<10), "it counts against the budget")
	assert.NotContains(t, variables.Annotations, translate.OriginAnnotation)
}

func TestVariablesStopAtTheSizeOfAConfigMap(t *testing.T) {
	wide := decode[corev1.Service](t, `{metadata: {name: `+strings.Repeat("s", 60)+`}, spec: {clusterIP: 10.0.0.5}}`)
	for port := range int32(10_000) {
		wide.Spec.Ports = append(wide.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", port), Port: port + 1, Protocol: corev1.ProtocolTCP})
	}

	variables, fits := podConfig.Variables(types.NamespacedName{}, []corev1.Service{*wide})

	assert.False(t, fits)
	assert.Less(t, variables.Size(), 2<<20)
}

func TestTokenIsReadableForThoseWhoCouldReadItOnANode(t *testing.T) {
	const asRoot, asOne, asTwo = `{runAsUser: 0}`, `{runAsUser: 1}`, `{runAsUser: 2}`
	for _, tc := range []struct {
		pod, init string
		want      *int32
	}{
		{`{}`, `{}`, nil},
		{`{}`, asOne, nil},
		{asOne, asTwo, nil},
		{asOne, `{}`, new(int32(0o644))},
		{asRoot, asRoot, new(int32(0o600))},
		{`{fsGroup: 5}`, asOne, new(int32(0o600))},
	} {
		_, copied := mustTranslate(t, `securityContext: `+tc.pod+`, initContainers: [{name: i, securityContext: `+tc.init+`}], containers: [{name: c}],
			volumes: [{name: t, projected: {defaultMode: 256, sources: [{serviceAccountToken: {path: t}}]}}]`)

		assert.Equal(t, tc.want, copied.Spec.Volumes[0].Projected.Sources[0].Secret.Items[0].Mode, "%+v", tc)
	}
}

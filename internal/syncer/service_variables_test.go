package syncer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// awaitVariable waits until a container of the pod would start with this variable for a Service, or without it if the value
// is empty. It returns the ConfigMap of those variables.
func awaitVariable(t *testing.T, pod *corev1.Pod, name, value string) *corev1.ConfigMap {
	t.Helper()
	source := awaitCopy(t, pod).Spec.Containers[0].EnvFrom[0].ConfigMapRef
	variables := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: config.Namespace, Name: source.Name}}
	eventually(t, func(c *assert.CollectT) {
		variables.Data = nil
		super.get(c, variables)
		require.Equal(c, value, variables.Data[name])
	})
	return variables
}

func TestVariablesForServicesAreKeptCurrentWhileAPodNeedsThem(t *testing.T) {
	namespace := newNamespace(t)
	pod := addPod(t, namespace, "")
	unlinked := add[corev1.Pod](t, namespace, `{metadata: {name: unlinked}, spec: {nodeName: worker, enableServiceLinks: false, containers: [{name: c, image: a}]}}`)
	awaitVariable(t, pod, "KUBERNETES_SERVICE_HOST", apiAddress)

	web := add[corev1.Service](t, namespace, service(""))
	variables := awaitVariable(t, pod, "WEB_SERVICE_HOST", web.Spec.ClusterIP)
	assert.NotContains(t, awaitVariable(t, unlinked, "KUBERNETES_SERVICE_HOST", apiAddress).Data, "WEB_SERVICE_HOST")

	super.remove(t, variables)
	awaitVariable(t, pod, "WEB_SERVICE_HOST", web.Spec.ClusterIP)

	tenant.remove(t, web)
	awaitVariable(t, pod, "WEB_SERVICE_HOST", "")

	tenant.remove(t, pod, client.GracePeriodSeconds(0))
	super.awaitGone(t, variables)
	awaitVariable(t, unlinked, "KUBERNETES_SERVICE_HOST", apiAddress)
}

func TestTooManyVariablesRefuseNewPodsAndLeaveOldOnesTheirs(t *testing.T) {
	namespace := newNamespace(t)
	old := addPod(t, namespace, "")
	variables := awaitVariable(t, old, "KUBERNETES_SERVICE_HOST", apiAddress)
	var ports []string
	for port := range 2500 {
		ports = append(ports, fmt.Sprintf("{name: p%d, port: %[1]d}", port+1))
	}
	wide := add[corev1.Service](t, namespace, `{metadata: {name: `+strings.Repeat("s", 63)+`}, spec: {ports: [`+strings.Join(ports, ", ")+`]}}`)
	awaitCopy(t, wide)

	pod := add[corev1.Pod](t, namespace, `{metadata: {name: next}, spec: {nodeName: worker, containers: [{name: c, image: a}]}}`)

	tenant.await(t, pod, func(c *assert.CollectT) { require.Contains(c, pod.Status.Message, "spec.enableServiceLinks") })
	super.get(t, variables)
	assert.Equal(t, apiAddress, variables.Data["KUBERNETES_SERVICE_HOST"])
	tenant.remove(t, wide)
	awaitCopy(t, pod)
}

package host

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
)

func TestTrimmedPodStillTellsItsState(t *testing.T) {
	crashed := corev1.ContainerStatus{Name: "etcd", LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 2}}}
	pod := TrimPod(&corev1.Pod{
		Spec: corev1.PodSpec{NodeName: "a", InitContainers: []corev1.Container{{Name: "first"}}, Containers: []corev1.Container{{Name: "etcd", Image: "etcd:3", Args: []string{"long"}}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}, ContainerStatuses: []corev1.ContainerStatus{crashed},
		},
	})
	assert.True(t, PodReady(pod))
	assert.Equal(t, crashed, ContainerStatus(pod, "etcd"))
	assert.Equal(t, corev1.PodSpec{NodeName: "a", InitContainers: []corev1.Container{{Name: "first"}}, Containers: []corev1.Container{{Name: "etcd", Image: "etcd:3"}}}, pod.Spec)
}

func TestPackedRecordReadsAsThePlainOne(t *testing.T) {
	want := strings.Repeat("flag ", 1000)
	text, err := json.Marshal(want)
	require.NoError(t, err)
	record := &corev1.ConfigMap{Data: map[string]string{renderedKey: string(text), agentconfig.ConfigKey: string(text), stateKey: "{}"}}

	other, err := PackRecord(record.DeepCopy())
	require.NoError(t, err)
	assert.Equal(t, record, other, "without the label it is no record")

	record.ObjectMeta = metav1.ObjectMeta{Labels: map[string]string{infrav1.MachineLabel: "a"}}
	for range 2 { // an informer may transform an object twice
		record, err = PackRecord(record)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{stateKey: "{}"}, record.Data)
		for _, key := range []string{renderedKey, agentconfig.ConfigKey} {
			var got string
			require.NoError(t, decodeKey(record, key, &got))
			assert.Equal(t, want, got)
		}
	}
}

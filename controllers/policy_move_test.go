package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

func TestMoveIntoTooSmallAQuotaLeavesTheTenantServing(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	other.setPolicy(t, source.cluster.Namespace, rulesFrom(t, "hostNamespace: {quota: {requests.memory: 100Mi}}"))
	source.pauseForMove(t)

	target := source.copyTo(t, other, source.moveSecret())

	target.awaitGate(t, "hostNamespace.quota[requests.memory]: the pods need")
	assert.True(t, exists(t, source.pod(names.APIPod)))
}

func TestCopiedTenantIDCancelsNoMove(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.moveSecret())
	target.awaitPod(t, names.VolumePod) // the transfer now waits for that pod
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "t-"}}
	other.create(t, namespace)
	impostor := &infrav1.NestedCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "demo", Annotations: map[string]string{clusterv1.PausedAnnotation: ""}},
		Spec:       infrav1.NestedClusterSpec{TenantID: source.nested.Spec.TenantID},
	}

	other.create(t, impostor)

	consistently(t, func() {
		other.get(t, target.nested)
		require.NotContains(t, conditions.GetMessage(target.nested, infrav1.ReadyCondition), "cancel") // Go writes "canceled", and the manager "cancelled"
	}, other.passesOver(impostor), other.passesOver(target.nested))
	source.startVolumePods(t, target)
	target.awaitGate(t, "")
}

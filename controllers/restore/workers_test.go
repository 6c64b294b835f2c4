package restore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestNamespaceGetsAtMostHalfTheWorkers(t *testing.T) {
	workers := halfOf(4)
	require.True(t, workers.enter("crowded"))
	require.True(t, workers.enter("crowded"))

	result, err := reconciler{workers: workers}.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "crowded", Name: "third"}})

	require.NoError(t, err)
	assert.Positive(t, result.RequeueAfter)
	assert.True(t, workers.enter("other"))
	workers.leave("crowded")
	assert.True(t, workers.enter("crowded"))
	assert.True(t, halfOf(1).enter("only"))
}

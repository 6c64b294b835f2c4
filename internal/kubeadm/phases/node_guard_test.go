package phases_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/vnode/vnodetest"
)

func TestControlPlaneNodeGoesOnlyWithItsMachine(t *testing.T) {
	cluster, stop := vnodetest.Start(t)
	defer stop()
	api, ctx, nodes := cluster.Admin, t.Context(), cluster.Admin.CoreV1().Nodes()
	guarded := agentconfig.Node{Name: "guarded", ProviderID: names.ProviderID("tenant01", "guarded")}
	require.NoError(t, phases.AddNode(ctx, api, guarded))
	require.NoError(t, phases.AddNode(ctx, api, agentconfig.Node{Name: "anothers", ProviderID: "cloud://anothers"}))
	require.NoError(t, phases.AddNode(ctx, api, agentconfig.Node{Name: "without-id"}))
	require.NoError(t, phases.AddWorker(ctx, api, agentconfig.Node{Name: "worker", ProviderID: names.ProviderID("tenant01", "worker")}))

	require.NoError(t, phases.GuardNodes(ctx, api))
	require.NoError(t, phases.GuardNodes(ctx, api))

	require.Eventually(t, func() bool {
		return apierrors.IsForbidden(nodes.Delete(ctx, guarded.Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	}, time.Minute, 100*time.Millisecond)
	require.ErrorContains(t, nodes.Delete(ctx, guarded.Name, metav1.DeleteOptions{}), "delete its Machine instead, or first annotate the Node with "+infrav1.RemovableAnnotation)
	for _, name := range []string{"worker", "anothers", "without-id"} {
		require.NoError(t, nodes.Delete(ctx, name, metav1.DeleteOptions{}), name)
	}
	require.NoError(t, phases.RemoveNode(ctx, api, agentconfig.Config{Host: guarded.Name, Node: guarded}))
	left, err := nodes.List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, left.Items)
}

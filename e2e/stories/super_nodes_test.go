//go:build slow

package stories

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// TestSuperNodesComeAndGo disturbs every tenant, so it does not run beside others.
func TestSuperNodesComeAndGo(t *testing.T) {
	const doomed = "node-3"
	three := withQuickHealthCheck(story.NewTenant(t, "spread", 3))
	require.Equal(t, 3, three.Sandbox.NodeCount, "this story needs a sandbox of three nodes")
	single := story.NewTenant(t, "single", 1)
	single.Template.Spec.Template.Spec.Placement.NodeSelector = map[string]string{corev1.LabelHostname: doomed}
	single.Create(t)
	machines := three.Start(t, 3).Converge(t)
	lone := single.Converge(t)[0]
	single.Login(t)
	singleWriter := single.Write(t)

	machineOn, zones := map[string]string{}, sets.New[string]()
	for _, machine := range three.NestedMachines(t) {
		machineOn[machine.Status.SuperNode] = machine.Name
		zones.Insert(three.Machine(t, machine.Name).Spec.FailureDomain)
	}
	require.Len(t, machineOn, 3)
	require.Equal(t, []string{"zone-1", "zone-2", "zone-3"}, sets.List(zones))

	t.Run("each is drained", func(t *testing.T) {
		writer := three.Write(t)
		for i, node := range []string{"node-1", "node-2", doomed} {
			story.Run(t, "", "kubectl", "drain", node)
			if i == 0 {
				out, err := story.Try("", "kubectl", "drain", "node-2", "--timeout=3s", "--pod-selector", infrav1.PodLabel+"=api")
				require.Error(t, err)
				assert.Contains(t, out, "disruption budget", "a second member would cost the quorum")
			}
			story.Run(t, "", "kubectl", "uncordon", "node-1", "node-2", doomed)
			assert.Equal(t, machines, three.Converge(t))
		}
		writer.RequireKeptServing(t)
		assert.Equal(t, []string{lone}, single.Converge(t))
	})

	t.Run("one dies", func(t *testing.T) {
		writer := three.Write(t)
		stranded := single.Pod(t, lone, names.APIPod)
		require.NoError(t, three.Sandbox.PowerOff(t.Context(), doomed))
		t.Cleanup(func() {
			_, _ = story.Try("", "kubectl", "taint", "node", doomed, corev1.TaintNodeOutOfService+"-")
			require.NoError(t, three.Sandbox.PowerOn(context.Background(), doomed))
		})

		awaitReplacement(t, three, machineOn[doomed])
		writer.RequireKeptServing(t)

		// As the taint manager does after five minutes.
		require.NoError(t, single.Delete(t.Context(), stranded))
		single.AwaitReason(t, infrav1.SuperNodeLostReason, "waits for super node "+doomed, "kubectl taint node "+doomed+" "+corev1.TaintNodeOutOfService)
		story.Throughout(10*time.Second, func() {
			require.Equal(t, stranded.UID, single.Pod(t, lone, names.APIPod).UID, "a second etcd was started on the volume")
		})
		story.Run(t, "", "kubectl", "taint", "node", doomed, corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute")
		single.AwaitReason(t, infrav1.UnschedulableReason) // the sandbox's volumes cannot leave their node
	})

	assert.Equal(t, []string{lone}, single.Converge(t))
	singleWriter.RequireNoneLost(t)
}

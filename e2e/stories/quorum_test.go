//go:build slow

package stories

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

func TestLostQuorum(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "quorum", 3).Start(t, 3)
	old := tenant.Converge(t)
	// A follower is the harder case: it learns of a commit after the client does.
	survivor := old[slices.IndexFunc(old, func(name string) bool { return name != tenant.Leader(t, old[0]) })]
	spec := infrav1.NestedRestoreSpec{Survivor: survivor}
	tenant.AwaitCondition(t, requestRestore(t, tenant, "too-early", spec), infrav1.ReadyCondition, infrav1.QuorumIntactReason)

	writer := tenant.Write(t)
	time.Sleep(3 * time.Second)
	for _, lost := range slices.DeleteFunc(slices.Clone(old), func(name string) bool { return name == survivor }) {
		require.NoError(t, tenant.Delete(t.Context(), tenant.Claim(lost)))
		require.NoError(t, tenant.Delete(t.Context(), tenant.Pod(t, lost, names.APIPod), client.GracePeriodSeconds(1)))
	}
	story.Eventually(t, "two volumes are gone", func(c *assert.CollectT) {
		require.Len(c, slices.DeleteFunc(tenant.NestedMachines(c), func(m infrav1.NestedMachine) bool {
			return !strings.Contains(conditions.GetMessage(&m, infrav1.ReadyCondition), "is gone")
		}), 2)
	})
	// After a restart without a quorum, the survivor answers no client.
	require.True(t, tenant.Kill(t, tenant.Pod(t, survivor, names.APIPod), names.Etcd))
	story.Throughout(10*time.Second, func() { require.Equal(t, "Ready: ", tenant.Readiness(t), "nothing happens unasked") })

	tenant.AwaitCondition(t, requestRestore(t, tenant, "recovery", spec), infrav1.ReadyCondition, infrav1.ReadyReason)
	machines := tenant.Converge(t)
	assert.Equal(t, []string{survivor}, slices.DeleteFunc(old, func(name string) bool { return !slices.Contains(machines, name) }))
	tenant.RequireOnly(t, machines)
	writer.RequireNoneLost(t)
}

//go:build slow

package stories

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// healthCheckTimeout is the shortest that outlasts a pod's restart on two busy cores.
const healthCheckTimeout = 45 * time.Second

func withQuickHealthCheck(tenant *story.Tenant) *story.Tenant {
	for i := range tenant.HealthCheck.Spec.Checks.UnhealthyNodeConditions {
		tenant.HealthCheck.Spec.Checks.UnhealthyNodeConditions[i].TimeoutSeconds = new(int32(healthCheckTimeout.Seconds()))
	}
	return tenant
}

// awaitReplacement returns the machines once another has taken the victim's place.
func awaitReplacement(t *testing.T, tenant *story.Tenant, victim string) []string {
	t.Helper()
	story.Eventually(t, victim+" is remediated", func(c *assert.CollectT) {
		for _, machine := range tenant.Machines(c) {
			require.NotEqual(c, victim, machine.Name)
		}
	})
	machines := tenant.Converge(t)
	tenant.RequireOnly(t, machines)
	return machines
}

func TestHealthCheckReplacesOnlyWhatIsBroken(t *testing.T) {
	t.Parallel()
	tenant := withQuickHealthCheck(story.NewTenant(t, "health", 3)).Start(t, 3)
	machines := tenant.Converge(t)
	writer := tenant.Write(t)

	t.Run("a pod restarts", func(t *testing.T) {
		start := time.Now()
		tenant.ReplacePods(t, []corev1.Pod{*tenant.Pod(t, machines[0], names.APIPod)})
		story.Throughout(healthCheckTimeout+20*time.Second-time.Since(start), func() {
			require.True(t, tenant.Machine(t, machines[0]).DeletionTimestamp.IsZero())
		})
		assert.Equal(t, machines, tenant.Converge(t))
	})
	t.Run("etcd cannot start", func(t *testing.T) {
		victim := machines[1]
		// A new file, so that the running etcd does not write over the damage.
		db := filepath.Join(tenant.DataDir(t, victim), "member/snap/db")
		require.NoError(t, os.Remove(db))
		require.NoError(t, os.WriteFile(db, []byte("not a database"), 0o666))
		require.True(t, tenant.Kill(t, tenant.Pod(t, victim, names.APIPod), names.Etcd))
		tenant.AwaitReason(t, infrav1.ContainerFailedReason, "Container etcd")
		survivors := []string{machines[0], machines[2]}
		machines = awaitReplacement(t, tenant, victim)
		assert.Subset(t, machines, survivors)
	})
	t.Run("the volume is gone", func(t *testing.T) {
		victim := machines[0]
		require.NoError(t, tenant.Delete(t.Context(), tenant.Claim(victim)))
		require.NoError(t, tenant.Delete(t.Context(), tenant.Pod(t, victim, names.APIPod)))
		tenant.AwaitReason(t, infrav1.VolumeLostReason, "is gone")
		assert.Subset(t, awaitReplacement(t, tenant, victim), machines[1:])
	})
	writer.RequireKeptServing(t)
}

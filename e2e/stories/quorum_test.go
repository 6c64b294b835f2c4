//go:build slow

package stories

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// setAside is the directory of a volume in which breakMember keeps the member's real data.
const setAside = "open-files"

var damagedLog = fstest.MapFS{"0000000000000000-0000000000000000.wal": {Data: []byte("noise")}}

func TestLostQuorum(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "quorum", 3).Start(t, 3)
	old := tenant.Converge(t)
	// A follower is the harder case: it learns of a commit after the client does.
	survivor := old[slices.IndexFunc(old, func(name string) bool { return name != tenant.Leader(t, old[0]) })]
	others := slices.DeleteFunc(slices.Clone(old), func(name string) bool { return name == survivor })
	lagging, damaged := others[0], others[1]
	spec := infrav1.NestedRestoreSpec{Survivor: survivor}
	tenant.AwaitCondition(t, requestRestore(t, tenant, "too-early", spec), infrav1.ReadyCondition, infrav1.QuorumIntactReason)

	earlyLog := t.TempDir()
	require.NoError(t, os.CopyFS(earlyLog, os.DirFS(filepath.Join(tenant.DataDir(t, lagging), "member/wal"))))
	writer := tenant.Write(t)
	writer.AwaitAcknowledged(t, 11)
	breakMember(t, tenant, lagging, os.DirFS(earlyLog))
	breakMember(t, tenant, damaged, damagedLog)
	// After a restart without a quorum, the survivor answers no client.
	require.True(t, tenant.Kill(t, tenant.Pod(t, survivor, names.APIPod), names.Etcd))
	story.Throughout(10*time.Second, func() { require.Equal(t, "Ready: ", tenant.Readiness(t), "nothing happens unasked") })

	wrong := requestRestore(t, tenant, "wrong", infrav1.NestedRestoreSpec{Survivor: lagging})
	tenant.AwaitCondition(t, wrong, infrav1.ReadyCondition, infrav1.SurvivorBehindReason, "name "+survivor)
	require.NoError(t, errors.Join(tenant.Delete(t.Context(), wrong), tenant.Delete(t.Context(), tenant.Claim(lagging)),
		tenant.Delete(t.Context(), tenant.Pod(t, lagging, names.APIPod), client.GracePeriodSeconds(1))))

	recovery := requestRestore(t, tenant, "recovery", spec)
	tenant.AwaitCondition(t, recovery, infrav1.ReadyCondition, infrav1.ReadyReason)
	machines := tenant.Converge(t)
	assert.Equal(t, []string{survivor}, slices.DeleteFunc(old, func(name string) bool { return !slices.Contains(machines, name) }))
	writer.RequireNoneLost(t)

	kept := tenant.Claim(damaged)
	assert.Equal(t, []string{kept.Name}, recovery.Status.KeptVolumes)
	assert.DirExists(t, filepath.Join(tenant.DataDir(t, damaged), "member"))
	require.NoError(t, tenant.Delete(t.Context(), kept))
	tenant.RequireOnly(t, machines)
	for _, machine := range machines {
		status := regexp.MustCompile(`"revision":(\d+)`).FindStringSubmatch(tenant.Etcdctl(t, machine, "endpoint", "status", "-w", "json"))
		revision, err := strconv.ParseInt(status[1], 10, 64)
		require.NoError(t, err)
		assert.Greater(t, revision, int64(1e9), "the revision of %s is raised", machine)
	}
}

func TestNewestMemberIsGivenUpAfterALostQuorum(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "given-up", 3).Start(t, 3)
	old := tenant.Converge(t)
	survivor, newest, damaged := old[0], old[1], old[2]
	survivorDir, newestDir := tenant.DataDir(t, survivor), tenant.DataDir(t, newest)
	tenant.Etcdctl(t, survivor, "put", "/story/early", "written")
	breakMember(t, tenant, survivor, damagedLog)
	story.Eventually(t, "the survivor's etcd has restarted", func(c *assert.CollectT) {
		require.True(c, slices.ContainsFunc(tenant.Pod(c, survivor, names.APIPod).Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
			return status.Name == names.Etcd && status.LastTerminationState.Terminated != nil
		}))
	})
	story.Eventually(t, "the others take a write", func(c *assert.CollectT) { tenant.Etcdctl(c, newest, "put", "/story/late", "written") })
	breakMember(t, tenant, damaged, damagedLog)
	breakMember(t, tenant, newest, os.DirFS(filepath.Join(newestDir, setAside, "wal")))
	require.NoError(t, os.Rename(filepath.Join(survivorDir, "member"), filepath.Join(survivorDir, "noise")))
	require.NoError(t, os.Rename(filepath.Join(survivorDir, setAside), filepath.Join(survivorDir, "member")))

	recovery := requestRestore(t, tenant, "recovery", infrav1.NestedRestoreSpec{Survivor: survivor})
	tenant.AwaitCondition(t, recovery, infrav1.ReadyCondition, infrav1.SurvivorBehindReason, "name "+newest)

	claim := story.Run(t, "", "kubectl", "get", "nestedmachine", "-n", tenant.Namespace, newest, "-o", "jsonpath={.status.hostName}")
	disk := story.Run(t, "", "kubectl", "get", "pvc", "-n", tenant.HostNamespace(), claim, "-o", "jsonpath={.spec.volumeName}")
	setReclaimPolicy(t, disk, "Retain")
	defer setReclaimPolicy(t, disk, "Delete")
	story.Run(t, "", "kubectl", "delete", "pvc", "-n", tenant.HostNamespace(), claim, "--wait=false")

	tenant.AwaitCondition(t, recovery, infrav1.ReadyCondition, infrav1.ReadyReason)
	for _, machine := range tenant.Converge(t) {
		assert.Equal(t, []string{"/story/early"}, strings.Fields(tenant.Etcdctl(t, machine, "get", "/story/", "--prefix", "--keys-only")), machine)
	}
	assert.Equal(t, []string{tenant.Claim(damaged).Name}, recovery.Status.KeptVolumes)
	assert.DirExists(t, filepath.Join(newestDir, "member/wal"), "the retained volume still has the newest log")
}

// breakMember leaves a member with this log, and a database on which its etcd does not start.
func breakMember(t *testing.T, tenant *story.Tenant, machine string, log fs.FS) {
	dir := tenant.DataDir(t, machine)
	member := filepath.Join(dir, "member")
	require.NoError(t, os.Rename(member, filepath.Join(dir, setAside)))
	require.NoError(t, errors.Join(os.CopyFS(filepath.Join(member, "wal"), log), os.CopyFS(member, fstest.MapFS{"snap/db": {Data: []byte("noise")}})))
	require.True(t, tenant.Kill(t, tenant.Pod(t, machine, names.APIPod), names.Etcd))
}

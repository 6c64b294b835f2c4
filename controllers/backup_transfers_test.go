package controllers_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clocktesting "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcd/backup/backuptest"
)

// stallingStore takes uploads, and stalls in every download.
type stallingStore struct {
	*backuptest.Stalling
	spec infrav1.BackupStore
}

// addStallingStore returns a store that has the shelf's Secret.
func (s shelf) addStallingStore(t *testing.T) stallingStore {
	store := stallingStore{&backuptest.Stalling{Bucket: backuptest.NewBucket()}, s.spec}
	store.spec.Endpoint = serveStore(t, store.Stalling)
	return store
}

func (s stallingStore) awaitOpen(t *testing.T, downloads int32) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { require.Equal(c, downloads, s.Open.Load()) })
}

// inStoppedTime returns a tenant whose manager's clock stands still, so that nothing stalls or expires by itself.
// The test must not be parallel.
func inStoppedTime(t *testing.T) (*fixture, *clocktesting.FakeClock) {
	clock := clocktesting.NewFakeClock(time.Now())
	return newCluster(t, replaceManager(t, managerSettings{clock: clock}), "demo", infrav1.NestedClusterSpec{}).provision(t), clock
}

// prompt causes the pass that is due by a clock which was stepped.
func prompt(t *testing.T, object client.Object) {
	require.NoError(t, super.Patch(t.Context(), object, client.RawPatch(client.Merge.Type(), fmt.Appendf(nil, `{"metadata":{"annotations":{"poke":%q}}}`, rand.String(8)))))
}

func (f *fixture) requestBackup(t *testing.T, name string, store infrav1.BackupStore) *infrav1.NestedBackup {
	request := &infrav1.NestedBackup{ObjectMeta: f.beside(name), Spec: infrav1.NestedBackupSpec{ClusterName: "demo", Store: store}}
	create(t, request)
	return request
}

func TestStalledBackupsOfOneNamespaceDoNotDelayAnother(t *testing.T) {
	t.Parallel()
	crowded, m := provisioned(t).addMachine(t).withEtcd(t), provisioned(t).addMachine(t).withEtcd(t)
	crowded.run(t)
	m.run(t)
	store := crowded.addShelf(t).addStallingStore(t)
	crowded.requestBackup(t, "first", store.spec)
	store.awaitOpen(t, 1)
	for i := range 9 { // more than there are workers
		awaitReason(t, crowded.requestBackup(t, fmt.Sprint("more-", i), store.spec), infrav1.WaitingForTurnReason, "one at a time in each namespace")
	}

	awaitReason(t, m.requestBackup(t, "valid", m.addShelf(t).spec), infrav1.ReadyReason)

	store.awaitOpen(t, 1)
	require.NoError(t, super.DeleteAllOf(t.Context(), &infrav1.NestedBackup{}, client.InNamespace(crowded.cluster.Namespace)))
}

func TestBackupShowsProgressAndEndsWhenItIsPausedDeletedOrStalled(t *testing.T) {
	f, clock := inStoppedTime(t)
	f.addMachine(t).withEtcd(t).run(t)
	shelf := f.addShelf(t)
	store := shelf.addStallingStore(t)
	first := f.requestBackup(t, "first", store.spec)
	store.awaitOpen(t, 1)
	clock.Step(10 * time.Second)
	prompt(t, first)
	awaitReason(t, first, infrav1.BackingUpReason, "MiB sent to the store")

	edit(t, first, func() { first.Annotations[clusterv1.PausedAnnotation] = "" })
	store.awaitOpen(t, 0)
	edit(t, first, func() { first.Annotations = nil })
	store.awaitOpen(t, 1)

	second := f.requestBackup(t, "second", store.spec)
	awaitReason(t, second, infrav1.WaitingForTurnReason)
	assert.False(t, second.Failing())
	schedule := &infrav1.NestedBackupSchedule{ObjectMeta: f.beside("nightly"), Spec: infrav1.NestedBackupScheduleSpec{ClusterName: "demo", Store: shelf.spec, Schedule: "@yearly"}}
	create(t, schedule)
	scheduled := &infrav1.NestedBackup{ObjectMeta: f.beside("nightly-" + clock.Now().UTC().Format("20060102-150405"))}
	awaitReason(t, scheduled, infrav1.WaitingForTurnReason)

	clock.Step(30 * time.Minute)
	awaitReason(t, first, infrav1.StoreFailedReason, "has stalled")
	prompt(t, scheduled)
	awaitReason(t, schedule, infrav1.TurnOverdueReason, scheduled.Name, "over 30 minutes")
	get(t, scheduled)
	assert.True(t, scheduled.Failing())

	remove(t, first, second)
	awaitReason(t, schedule, infrav1.ReadyReason)
	store.awaitOpen(t, 0)
}

func TestFailedPruningLeavesOnlySoManyNestedBackups(t *testing.T) {
	t.Parallel()
	m, bucket := provisioned(t).addMachine(t).run(t), backuptest.NewBucket()
	var mayList atomic.Bool
	shelf := m.addShelfOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") && !mayList.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		bucket.ServeHTTP(w, r)
	}))
	own := m.dataID(t, shelf.spec)
	var backups []*infrav1.NestedBackup
	for i := range 13 {
		backups = append(backups, m.addScheduled(t, shelf, fmt.Sprint("b", i), own))
	}
	create(t, &infrav1.NestedRestore{ObjectMeta: m.beside("needs"), Spec: infrav1.NestedRestoreSpec{ClusterName: "new", BackupName: "b0"}})
	schedule := &infrav1.NestedBackupSchedule{ObjectMeta: m.beside("nightly"), Spec: infrav1.NestedBackupScheduleSpec{
		ClusterName: "demo", Store: shelf.spec, Schedule: "@daily", Keep: 1, Suspend: true,
	}}

	create(t, schedule)

	awaitReason(t, schedule, infrav1.StoreFailedReason, "refuses the credentials")
	for _, made := range backups {
		_, err := shelf.Verify(t.Context(), made.Status.Object)
		require.NoError(t, err)
		assert.Equal(t, made.Name != "b1", exists(t, made), made.Name)
	}
	mayList.Store(true)
	prompt(t, schedule)
	awaitReason(t, schedule, infrav1.ReadyReason)
	_, err := shelf.Verify(t.Context(), backups[1].Status.Object)
	require.ErrorContains(t, err, "404")
}

func TestScheduleRefusesAShortPeriodAndPrunesInItsTurn(t *testing.T) {
	f, clock := inStoppedTime(t)
	f.addMachine(t).withEtcd(t).run(t)
	shelf := f.addShelf(t)
	schedule := &infrav1.NestedBackupSchedule{ObjectMeta: f.beside("often"), Spec: infrav1.NestedBackupScheduleSpec{ClusterName: "demo", Store: shelf.spec, Schedule: "@every 1s"}}
	create(t, schedule)
	eventually(t, func(c *assert.CollectT) {
		get(c, schedule)
		require.NotEmpty(c, schedule.Status.LastBackup)
	})
	awaitReason(t, schedule, infrav1.InvalidConfigurationReason, "spec.schedule", "@every 1m")

	clock.Step(50 * time.Second)
	passes := super.passesOver(schedule)
	passes.prompt = func(t *testing.T) { prompt(t, schedule) }
	consistently(t, func() {
		var backups infrav1.NestedBackupList
		require.NoError(t, super.List(t.Context(), &backups, client.InNamespace(f.cluster.Namespace)))
		require.Len(t, backups.Items, 1)
	}, passes)
	clock.Step(10 * time.Second)
	prompt(t, schedule)
	eventually(t, func(c *assert.CollectT) {
		get(c, schedule)
		require.Equal(c, "often-"+clock.Now().UTC().Format("20060102-150405"), schedule.Status.LastBackup)
	})

	store := shelf.addStallingStore(t)
	stalled := f.requestBackup(t, "stalled", store.spec)
	store.awaitOpen(t, 1)
	editStatus(t, schedule, func() { schedule.Status.LastBackup = "" })
	edit(t, schedule, func() { schedule.Spec.Schedule = "@every 24h" })
	awaitReason(t, schedule, infrav1.WaitingForTurnReason, "Removing old backups")
	assert.Equal(t, metav1.ConditionTrue, conditions.Get(schedule, infrav1.ReadyCondition).Status)
	remove(t, stalled)
	awaitReason(t, schedule, infrav1.ReadyReason)
}

package controllers_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcd/backup/backuptest"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func (s stallingStore) stored() infrav1.NestedRestoreSpec {
	return infrav1.NestedRestoreSpec{Stored: &infrav1.StoredBackup{Store: s.spec, Object: "object"}}
}

func TestStalledRestoresDelayNeitherAnotherNamespaceNorAQuorumRecovery(t *testing.T) {
	t.Parallel()
	crowded, m := provisioned(t).addMachine(t).run(t), provisioned(t).addMachine(t).run(t)
	store := crowded.addShelf(t).addStallingStore(t)
	crowded.requestRestore(t, "first", store.stored())
	store.awaitOpen(t, 1)
	for i := range 9 { // more than there are workers
		awaitReason(t, crowded.requestRestore(t, fmt.Sprint("more-", i), store.stored()), infrav1.WaitingForTurnReason, "Checking the backup waits")
	}

	valid := m.requestRestore(t, "valid", m.addShelf(t).save(t, "object", m.header()))
	recovery := crowded.requestRestore(t, "recover", infrav1.NestedRestoreSpec{Survivor: crowded.machine.Name})

	awaitReason(t, valid, infrav1.RestoringReason, "Waiting for a pod on the volume")
	awaitReason(t, recovery, infrav1.RestoringReason, "whether it has a quorum")
	store.awaitOpen(t, 1)
	require.NoError(t, super.DeleteAllOf(t.Context(), &infrav1.NestedRestore{}, client.InNamespace(crowded.cluster.Namespace)))
}

func TestStoppedTenantGetsItsDataAndStartsWhileAnotherRestoreHasTheTurn(t *testing.T) {
	f, _ := inStoppedTime(t)
	m, shelf := moverOf(t, f), f.addShelf(t)
	restore := f.requestRestore(t, "undo", shelf.saveSnapshot(t, f.header(), newEtcdData(t).put(t, "key", "value")))
	setReady(t, f.cluster, clusterv1.ClusterInfrastructureReadyCondition, metav1.ConditionTrue)
	editStatus(t, f.cluster, func() { f.cluster.Status.Initialization.ControlPlaneInitialized = new(true) })
	m.report(t, names.VolumePod)
	awaitStep(t, restore, infrav1.RestoreStepStopping) // the stop waits for the Cluster to show it

	neighbour, store := newCluster(t, f.cluster.Namespace, "new", infrav1.NestedClusterSpec{InitialRestore: "comeback"}), shelf.addStallingStore(t)
	neighbour.requestRestore(t, "comeback", store.stored())
	store.awaitOpen(t, 1)
	setReady(t, f.cluster, clusterv1.ClusterInfrastructureReadyCondition, metav1.ConditionFalse)

	awaitStep(t, restore, infrav1.RestoreStepStarting)
	assert.DirExists(t, filepath.Join(m.dataDir(), "before-restore"))
	store.awaitOpen(t, 1)
}

func TestWaitingForATurnDelaysTheExpiryButNotForEver(t *testing.T) {
	f, clock := inStoppedTime(t)
	f.addMachine(t).run(t)
	shelf := f.addShelf(t)
	store, spec := shelf.addStallingStore(t), shelf.save(t, "object", f.header())
	// wait returns a valid request that has been in line for this long, and the two that are to blame.
	wait := func(name string, long time.Duration) (*infrav1.NestedRestore, []client.Object) {
		first := f.requestRestore(t, name+"-first", store.stored())
		store.awaitOpen(t, 1)
		second := f.requestRestore(t, name+"-second", store.stored())
		awaitReason(t, second, infrav1.WaitingForTurnReason)
		valid := f.requestRestore(t, name, spec)
		awaitReason(t, valid, infrav1.WaitingForTurnReason)
		for _, request := range []*infrav1.NestedRestore{first, second, valid} {
			eventually(t, func(c *assert.CollectT) {
				get(c, request)
				require.NotZero(c, request.Status.TransferSince)
			})
		}
		clock.Step(long)
		prompt(t, valid)
		return valid, []client.Object{first, second}
	}

	start := time.Now().Add(10 * time.Minute) // later than any time that the requests get by the real clock
	clock.SetTime(start)
	forgotten, stalled := wait("forgotten", 3*time.Hour)
	awaitReason(t, forgotten, infrav1.ExpiredReason)
	remove(t, stalled...)
	store.awaitOpen(t, 0)

	clock.SetTime(start)
	patient, stalled := wait("patient", time.Hour)
	awaitReason(t, patient, infrav1.TurnOverdueReason)
	remove(t, stalled...)
	awaitReason(t, patient, infrav1.RestoringReason, "Waiting for a pod on the volume")
	clock.Step(15 * time.Minute)
	awaitReason(t, patient, infrav1.ExpiredReason)
}

func TestPauseIsNoTransfer(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	restore := &infrav1.NestedRestore{ObjectMeta: m.beside("undo"), Spec: m.addShelf(t).save(t, "object", m.header())}
	before := time.Now().Add(-time.Hour)
	restore.Spec.ClusterName = "demo"
	restore.Annotations = map[string]string{infrav1.RequestedAnnotation: "undo@" + before.Format(time.RFC3339), clusterv1.PausedAnnotation: ""}
	create(t, restore)
	editStatus(t, restore, func() { restore.Status.TransferSince = metav1.NewTime(before) })

	edit(t, restore, func() { delete(restore.Annotations, clusterv1.PausedAnnotation) })

	awaitReason(t, restore, infrav1.ExpiredReason)
}

func TestPausingOrDeletingCancelsARestoresTransferExceptInWriting(t *testing.T) {
	for _, step := range []host.RestoreStep{host.RestorePreparing, host.RestoreWriting} {
		t.Run(string(step), func(t *testing.T) {
			f, clock := inStoppedTime(t)
			m, bucket := moverOf(t, f), backuptest.NewBucket()
			store := stallingStore{Stalling: &backuptest.Stalling{Bucket: bucket}}
			var stalls atomic.Bool
			shelf := f.addShelfOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if stalls.Load() {
					store.ServeHTTP(w, r)
				} else {
					bucket.ServeHTTP(w, r)
				}
			}))
			if step == host.RestoreWriting {
				f.interrupt(t, host.Restore{Name: "former", Step: step})
			}
			restore := f.requestRestore(t, "undo", shelf.save(t, "object", f.header()))
			awaitReason(t, restore, infrav1.RestoringReason, "Waiting for a pod on the volume")
			stalls.Store(true)
			m.report(t, names.VolumePod)
			store.awaitOpen(t, 1)
			awaitReason(t, restore, infrav1.RestoringReason, "Unpacking the backup on the volume of "+m.machine.Name)

			if step == host.RestorePreparing {
				f.setPaused(t, super, true)
				store.awaitOpen(t, 0)
				f.setPaused(t, super, false)
				prompt(t, restore)
				store.awaitOpen(t, 1)
			}
			remove(t, restore)

			if step == host.RestorePreparing {
				store.awaitOpen(t, 0)
				awaitGone(t, restore)
				assert.Zero(t, f.progress(t))
				return
			}
			store.awaitOpen(t, 1)
			eventually(t, func(c *assert.CollectT) {
				clock.Step(time.Minute)
				get(c, restore)
				require.Contains(c, conditions.GetMessage(restore, infrav1.ReadyCondition), "has stalled")
			})
			assert.Equal(t, step, f.progress(t).Step)
		})
	}
}

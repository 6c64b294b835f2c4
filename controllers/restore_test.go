package controllers_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/etcd/backup/backuptest"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

// shelf is a tenant's store. Its backups verify, but hold nothing that etcd could read.
type shelf struct {
	*backup.Store
	spec infrav1.BackupStore
}

// serveStore returns the endpoint of a store that lasts as long as the test.
func serveStore(t *testing.T, bucket http.Handler) string {
	server := httptest.NewUnstartedServer(bucket)
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() } // that ends a request which stalls
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func (f *fixture) addShelf(t *testing.T) shelf { return f.addShelfOn(t, backuptest.NewBucket()) }

func (f *fixture) addShelfOn(t *testing.T, bucket http.Handler) shelf {
	spec, secret := noStore, f.addStoreSecret(t)
	spec.Endpoint, spec.Bucket, spec.Region = serveStore(t, bucket), "bucket", "here"
	key, err := backup.ParseKey(secret.Data["value"])
	require.NoError(t, err)
	access, err := backup.FromSecret(secret.Name, secret.Data)
	require.NoError(t, err)
	store, err := backup.Open(spec, access, key)
	require.NoError(t, err)
	return shelf{store, spec}
}

func (s shelf) save(t *testing.T, object string, header backup.Header) infrav1.NestedRestoreSpec {
	data := make([]byte, 512)
	sum := sha256.Sum256(data)
	_, err := s.Save(t.Context(), object, header, bytes.NewReader(append(data, sum[:]...)))
	require.NoError(t, err)
	return infrav1.NestedRestoreSpec{Stored: &infrav1.StoredBackup{Store: s.spec, Object: object}}
}

// header is that of the tenant's own backups.
func (f *fixture) header() backup.Header {
	return backup.Header{
		TenantID: f.nested.Spec.TenantID, KubernetesVersion: "v1.34.3", Workers: f.nested.Spec.Workers.Type,
		Keys: map[string]string{"ca.key": string(keys[pki.SecretKey("ca.key")]), "sa.key": string(keys[pki.SecretKey("sa.key")])},
	}
}

// interrupt leaves the tenant as a request that is gone would have.
func (f *fixture) interrupt(t *testing.T, progress host.Restore) {
	namespace := f.namespace()
	edit(t, namespace, func() { namespace.Annotations[infrav1.RestoreAnnotation] = progress.Annotation() })
}

func (f *fixture) progress(t require.TestingT) host.Restore {
	namespace := f.namespace()
	get(t, namespace)
	progress, err := host.ReadRestore(namespace)
	require.NoError(t, err)
	return progress
}

// awaitStep waits for status.step, which the manager writes after the conditions.
func awaitStep(t *testing.T, restore *infrav1.NestedRestore, step infrav1.RestoreStep) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		current := &infrav1.NestedRestore{}
		require.NoError(c, super.Get(t.Context(), client.ObjectKeyFromObject(restore), current))
		require.Equal(c, step, current.Status.Step)
	})
}

func TestTenantWithAnInitialRestoreNeverStartsEmpty(t *testing.T) {
	t.Parallel()
	f := newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{InitialRestore: "comeback"})
	awaitReason(t, f.nested, infrav1.RestoringReason, "NestedRestore comeback")
	f.addStoreSecret(t)
	restore := f.requestRestore(t, "comeback", infrav1.NestedRestoreSpec{Stored: &infrav1.StoredBackup{Store: noStore, Object: "a"}})
	awaitReason(t, restore, infrav1.StoreFailedReason, "127.0.12.1:9")
	assert.Empty(t, restore.Finalizers)
	assert.Empty(t, restore.Status.Step, "it has not begun")
	assert.Nil(t, f.nested.Status.Initialization.Provisioned)

	late := provisioned(t)
	edit(t, late.nested, func() { late.nested.Spec.InitialRestore = "comeback" })
	m := late.addMachine(t)
	awaitReason(t, m.infra, infrav1.RestoringReason, "to fill the volume")
	assert.True(t, absent(m.pod(names.APIPod)))
}

func TestRequestThatWasHandledBeforeAMoveDoesNothing(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	// The hash of "undo", which is part of the stored format.
	edit(t, m.nested, func() { m.nested.Annotations[infrav1.HandledRestoresAnnotation] = "f015346ae3563d83" })
	restore := m.requestRestore(t, "undo", infrav1.NestedRestoreSpec{BackupName: "absent"})
	awaitReason(t, restore, infrav1.AlreadyHandledReason)
	assert.True(t, conditions.IsTrue(restore, infrav1.ReadyCondition))
	awaitReason(t, m.requestRestore(t, "another", restore.Spec), infrav1.InvalidConfigurationReason, "spec.backupName")
	awaitReason(t, m.requestRestore(t, "stranger", infrav1.NestedRestoreSpec{Survivor: "stranger"}), infrav1.InvalidConfigurationReason, "spec.survivor", m.machine.Name)
}

func TestRecoveryTakesNoSilenceForALostQuorum(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	awaitReason(t, m.requestRestore(t, "recover", infrav1.NestedRestoreSpec{Survivor: m.machine.Name}), infrav1.RestoringReason, "whether it has a quorum")
	namespace := m.namespace()
	get(t, namespace)
	assert.NotContains(t, namespace.Annotations, infrav1.RestoreAnnotation)
}

func TestRequestDoesNotInheritTheProgressOfAnotherOfItsName(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	other := m.addMember(t)
	m.interrupt(t, host.Restore{Name: "undo", Source: "another survivor", Step: host.RestoreWriting, Written: true})
	awaitReason(t, m.nested, infrav1.RestoringReason, "is stopped for NestedRestore undo")
	awaitReason(t, m.requestRestore(t, "undo", infrav1.NestedRestoreSpec{Survivor: m.machine.Name}), infrav1.RestoringReason, "Waiting for a pod on the volume")
	get(t, other.machine)
	assert.Nil(t, other.machine.DeletionTimestamp)
}

func TestBackupOfAPredecessorIsRefused(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	shelf := m.addShelf(t)
	for want, change := range map[string]func(*backup.Header){
		"tenant": func(h *backup.Header) { h.TenantID = "former" },
		"ca.key": func(h *backup.Header) { h.Keys["ca.key"] = "former" },
		"sa.key": func(h *backup.Header) { h.Keys["sa.key"] = "former" },
	} {
		header := m.header()
		change(&header)
		awaitReason(t, m.requestRestore(t, want, shelf.save(t, want, header)), infrav1.BackupUnusableReason, "another "+want)
	}
	assert.Zero(t, m.progress(t))
	awaitReason(t, m.requestRestore(t, "own", shelf.save(t, "own", m.header())), infrav1.RestoringReason, "Waiting for a pod on the volume")
}

func TestLostMachineSecretsDoNotBlockARestore(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	m.interrupt(t, host.Restore{Name: "former", Step: host.RestoreWriting})
	awaitReason(t, m.infra, infrav1.RestoringReason)
	require.NoError(t, super.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(m.nested.Spec.HostNamespace)))
	for name, file := range map[string]string{"demo-ca": "ca.key", "demo-sa": "sa.key"} {
		create(t, &corev1.Secret{ObjectMeta: m.beside(name), Data: map[string][]byte{"tls.key": keys[pki.SecretKey(file)]}})
	}
	shelf, foreign := m.addShelf(t), m.header()
	foreign.Keys["sa.key"] = "former"

	awaitReason(t, m.requestRestore(t, "foreign", shelf.save(t, "foreign", foreign)), infrav1.BackupUnusableReason, "another sa.key")
	awaitReason(t, m.requestRestore(t, "own", shelf.save(t, "own", m.header())), infrav1.RestoringReason, "Waiting for a pod on the volume")
}

func TestSuccessorRemembersTheRequestsInItsBackup(t *testing.T) {
	t.Parallel()
	f := newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{InitialRestore: "comeback"})
	f.addControlPlane(t, infrav1.Placement{})
	awaitReason(t, f.nested, infrav1.RestoringReason, "NestedRestore comeback")
	header := f.header()
	header.ServiceRanges = podrender.DefaultServiceRange
	for _, name := range []string{"undo", "comeback"} {
		header.Handled = append(header.Handled, fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))))
	}

	comeback := f.requestRestore(t, "comeback", f.addShelf(t).save(t, "object", header))

	awaitReason(t, comeback, infrav1.RestoringReason, "Waiting for the first machine")
	awaitStep(t, comeback, infrav1.RestoreStepSeeding)
	assert.Equal(t, header.Handled[0], f.handled(t), "a crash before the first step must not spend the request itself")
	awaitReason(t, f.requestRestore(t, "undo", comeback.Spec), infrav1.AlreadyHandledReason)
}

func (f *fixture) handled(t *testing.T) string {
	namespace := f.namespace()
	get(t, namespace)
	return namespace.Annotations[infrav1.HandledRestoresAnnotation]
}

func TestRetainingEndsOnlyARestoreThatHasWrittenNothing(t *testing.T) {
	t.Parallel()
	for step, left := range map[host.RestoreStep]host.RestoreStep{host.RestorePreparing: "", host.RestoreStopping: "", host.RestoreWriting: host.RestoreWriting} {
		m := newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{DeletionPolicy: infrav1.DeletionPolicyRetain}).provision(t).addMachine(t).run(t)
		m.interrupt(t, host.Restore{Name: "undo", Step: step})

		remove(t, m.cluster, m.infra, m.nested)

		awaitGone(t, m.nested)
		assert.Equal(t, left, m.progress(t).Step, step)
	}
}

func TestRecoveryDoesNotTakeOverVolumesThatMayHoldABackup(t *testing.T) {
	t.Parallel()
	m := newMover(t)
	m.interrupt(t, host.Restore{Name: "undo", Step: host.RestoreWriting})
	first := m.requestRestore(t, "first", m.addShelf(t).save(t, "object", m.header()))
	awaitReason(t, first, infrav1.RestoringReason, "Waiting for a pod on the volume")
	awaitStep(t, first, infrav1.RestoreStepWriting)
	progress := m.progress(t)
	assert.False(t, progress.Swapping, "a survivor may still be named")
	// The plan counts as staged, and its swap fails on the lock.
	id := sha256.Sum256(fmt.Append(nil, progress.Source, progress.Bump, []string{m.machine.Name + "=" + m.replica(t).PeerURL()}))
	volume := filepath.Dir(m.file(super, ""))
	require.NoError(t, os.MkdirAll(filepath.Join(volume, "restore", fmt.Sprintf("%.8x", id)), 0o700))
	require.NoError(t, os.Symlink("absent/lock", filepath.Join(volume, ".restoring")))
	m.report(t, names.VolumePod)
	awaitReason(t, first, infrav1.ContainerFailedReason, "an earlier attempt")
	remove(t, first)

	recovery := m.requestRestore(t, "recover", infrav1.NestedRestoreSpec{Survivor: m.machine.Name})
	awaitReason(t, recovery, infrav1.InvalidConfigurationReason, "spec.survivor", "begun to swap")
	destroy(t, first)
	awaitReason(t, m.requestRestore(t, "second", first.Spec), infrav1.ContainerFailedReason)
	assert.Equal(t, "second", m.progress(t).Name)
	assert.True(t, m.progress(t).Swapping)
}

func TestRecoveryPodWaitsUntilTheVolumePodHasLetGoOfTheVolume(t *testing.T) {
	t.Parallel()
	m, data := newMover(t), newEtcdData(t)
	data.put(t, "key", "value")
	data.copyTo(t, m)
	m.interrupt(t, host.Restore{Name: "undo", Step: host.RestoreWriting})
	recovery := m.requestRestore(t, "recover", infrav1.NestedRestoreSpec{Survivor: m.machine.Name})
	volumePod := m.awaitPod(t, names.VolumePod)
	edit(t, volumePod, func() { volumePod.Finalizers = []string{"example.com/stopping"} })

	m.report(t, names.VolumePod)

	eventually(t, func(c *assert.CollectT) {
		get(c, volumePod)
		require.NotZero(c, volumePod.DeletionTimestamp)
	})
	consistently(t, func() { require.True(t, absent(m.pod(names.RecoveryPod))) }, super.passesOver(recovery))
	edit(t, volumePod, func() { volumePod.Finalizers = nil })
	assert.Contains(t, m.awaitPod(t, names.RecoveryPod).Spec.Containers[0].Command, "--force-new-cluster=true")
}

func TestVolumePodLetsGoOfAClaimThatWasLostUnderIt(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	m.interrupt(t, host.Restore{Name: "former", Step: host.RestoreWriting})
	m.requestRestore(t, "undo", m.addShelf(t).save(t, "object", m.header()))
	volumePod, claim := m.awaitPod(t, names.VolumePod), m.claim()

	editStatus(t, claim, func() { claim.Status.Phase = corev1.ClaimLost })

	awaitGone(t, volumePod)
	assert.False(t, m.volumeKept(t))
}

func TestTenantThatWasRetainedJustBeforeARestoreStoppedItIsStopped(t *testing.T) {
	t.Parallel()
	spec := infrav1.NestedClusterSpec{DeletionPolicy: infrav1.DeletionPolicyRetain}
	m := newCluster(t, newNamespace(t), "demo", spec).provision(t).addMachine(t).run(t)
	remove(t, m.cluster, m.infra, m.nested)
	awaitGone(t, m.nested)
	destroy(t, m.cluster)
	m.interrupt(t, host.Restore{Name: "undo", Step: host.RestoreStopping})

	spec.TenantID, spec.HostNamespace = m.nested.Spec.TenantID, m.nested.Spec.HostNamespace
	awaitReason(t, newCluster(t, m.cluster.Namespace, "demo", spec).nested, infrav1.RestoringReason, "is stopped for NestedRestore undo")

	namespace := m.namespace()
	get(t, namespace)
	assert.Equal(t, infrav1.RestoringReason, namespace.Annotations[infrav1.StoppedAnnotation])
	assert.True(t, absent(m.pod(names.APIPod)))
}

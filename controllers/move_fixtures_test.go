package controllers_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcd/datadir"
	"github.com/capn-provider/capn/internal/etcd/volumesync"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
)

// disks has the volumes of each host namespace that is being moved.
var disks sync.Map

type disk struct {
	dir string
	// cut ends each stream after the tenant's stop as client-go sees a lost kubelet: at once, and with no error.
	cut     atomic.Bool
	stopped func() bool
}

func (d *disk) volume(config *rest.Config, pod string) string {
	return filepath.Join(d.dir, address(config), pod)
}

// execInVolumePod plays the kubelet, with the real commands on directories.
func execInVolumePod(config *rest.Config) podexec.Runner {
	return func(_ context.Context, pod client.ObjectKey, command []string, stdin io.Reader, stdout io.Writer) error {
		found, _ := disks.Load(pod.Namespace)
		d := found.(*disk)
		dir, final := d.volume(config, pod.Name), slices.Contains(command, "--final=true")
		switch {
		case d.cut.Load() && d.stopped():
			return nil
		case command[2] == datadir.Command:
			return datadir.Volume(dir).Serve(datadir.Action(command[3]), command[4], stdin, stdout)
		case slices.Contains(command, "send"):
			return volumesync.Send(dir, final, stdin, stdout)
		}
		return errors.Join(os.MkdirAll(dir, 0o700), volumesync.Receive(dir, stdin, stdout))
	}
}

// mover is a tenant of one machine, with a volume that has content.
type mover struct {
	*machineFixture
	*disk
}

func newMover(t *testing.T) mover { return moverOf(t, provisioned(t)) }

func moverOf(t *testing.T, f *fixture, changes ...func(*machineFixture)) mover {
	m := mover{f.addMachine(t, changes...).run(t), &disk{dir: t.TempDir()}}
	pod := m.pod(names.APIPod)
	m.stopped = func() bool { return absent(pod.DeepCopy()) }
	disks.Store(m.nested.Spec.HostNamespace, m.disk)
	m.store(t, "first")
	super.awaitCondition(t, m.nested, infrav1.MovableCondition, infrav1.TenantFollowsReason)
	eventually(t, func(c *assert.CollectT) { get(c, m.gate()) })
	return m
}

func (m mover) file(s *site, name string) string {
	return filepath.Join(m.volume(s.config, names.Pod(m.machine.Name, names.VolumePod)), "member", name)
}

func (m mover) store(t *testing.T, content string) {
	for _, name := range []string{"snap/db", "wal/0.wal"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(m.file(super, name)), 0o700))
		require.NoError(t, os.WriteFile(m.file(super, name), []byte(content), 0o600))
	}
}

func (f *fixture) moveSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.nested.Namespace, Name: names.MoveSecret(f.nested.Spec.TenantID)}}
}

func (f *fixture) setPaused(t *testing.T, s *site, paused bool) {
	s.edit(t, f.cluster, func() { f.cluster.Spec.Paused = &paused })
}

func (f *fixture) awaitBlock(t *testing.T, blocked bool) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		get(c, f.nested)
		require.Equal(c, blocked, metav1.HasAnnotation(f.nested.ObjectMeta, clusterctlv1.BlockMoveAnnotation))
	})
}

func (f *fixture) gate() *corev1.Secret {
	id := f.nested.Spec.TenantID
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.nested.Namespace, Name: names.MoveGate(id), Labels: map[string]string{infrav1.MoveGateLabel: id}}}
}

func (f *fixture) moveLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: f.inHost(names.MoveLease)}
}

// pauseForMove plays clusterctl up to its wait, and the controller that publishes the cluster's CA.
func (f *fixture) pauseForMove(t *testing.T) {
	if f.pods == super {
		root := &corev1.ConfigMap{ObjectMeta: f.inHost("kube-root-ca.crt"), Data: map[string]string{"ca.crt": string(super.config.CAData)}}
		require.NoError(t, client.IgnoreAlreadyExists(super.Create(t.Context(), root)))
	}
	f.setPaused(t, super, true)
	f.awaitBlock(t, false)
}

// awaitGate plays clusterctl at the gate in the target. It waits to be refused with this text, or to pass if there is none.
func (f *fixture) awaitGate(t *testing.T, refusal string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		err := other.Create(t.Context(), f.gate(), client.DryRunAll)
		if refusal == "" {
			require.NoError(c, err)
		} else {
			require.ErrorContains(c, err, refusal)
		}
	})
}

// startVolumePods plays both kubelets for the pods that copy the volume.
func (m mover) startVolumePods(t *testing.T, target *machineFixture) {
	t.Helper()
	m.report(t, names.VolumePod)
	target.report(t, names.VolumePod)
}

// markForDeletion is what clusterctl does to an object just before it deletes it.
func markForDeletion(t *testing.T, object client.Object) error {
	return tryEdit(t, object, func() { object.SetAnnotations(map[string]string{clusterctlv1.DeleteForMoveAnnotation: ""}) })
}

// copyTo creates the objects as clusterctl does: paused, with new UIDs and without their status.
// A Secret that has data is copied as it is given, since the source's manager would undo an edit to its own.
func (m *machineFixture) copyTo(t *testing.T, target *site, secrets ...*corev1.Secret) *machineFixture {
	require.NoError(t, client.IgnoreAlreadyExists(target.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.cluster.Namespace}})))
	uids := map[types.UID]types.UID{}
	create := func(object client.Object) client.Object {
		made := object.DeepCopyObject().(client.Object)
		made.SetResourceVersion("")
		owners := made.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		target.create(t, made)
		uids[object.GetUID()] = made.GetUID()
		return made
	}
	clone := func(object client.Object) client.Object {
		get(t, object)
		return create(object)
	}
	copied := &machineFixture{fixture: &fixture{pods: other}}
	copied.cluster = clone(m.cluster).(*clusterv1.Cluster)
	copied.nested = clone(m.nested).(*infrav1.NestedCluster)
	copied.machine = clone(m.machine).(*clusterv1.Machine)
	copied.infra = clone(m.infra).(*infrav1.NestedMachine)
	clone(m.config)
	for _, secret := range append(secrets, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: m.machine.Namespace, Name: m.machine.Name}}) {
		if secret.Data == nil {
			get(t, secret)
		}
		create(secret)
	}
	return copied
}

// deleteForMove is clusterctl's last step in the source.
func (m *machineFixture) deleteForMove(t *testing.T) {
	for _, object := range []client.Object{m.infra, m.machine, m.nested, m.cluster} {
		eventually(t, func(c *assert.CollectT) { require.NoError(c, markForDeletion(t, object)) })
		destroy(t, object)
	}
}

// resume plays Cluster API on the target, up to where the machines may run.
func (m *machineFixture) resume(t *testing.T) {
	other.awaitReason(t, m.nested, infrav1.AdoptingReason)
	other.editStatus(t, m.cluster, func() {
		m.cluster.Status.Initialization = clusterv1.ClusterInitializationStatus{InfrastructureProvisioned: new(true), ControlPlaneInitialized: new(true)}
	})
}

// recover plays the rest, and checks that the NestedCluster is Ready only at the end.
func (m *machineFixture) recover(t *testing.T) {
	m.report(t, names.APIPod)
	m.report(t, names.ControllersPod)
	other.awaitReason(t, m.infra, infrav1.ReadyReason)
	other.awaitReason(t, m.nested, infrav1.AdoptingReason, m.machine.Name)
	other.editStatus(t, m.machine, func() {
		conditions.Set(m.machine, metav1.Condition{Type: clusterv1.MachineReadyCondition, Status: metav1.ConditionTrue, Reason: "Ready"})
	})
	other.awaitReason(t, m.nested, infrav1.ReadyReason)
}

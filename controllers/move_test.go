package controllers_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

func TestTenantFollowsAMoveThroughFaults(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.carrier())
	source.deleteForMove(t)
	carrier := target.carrier()
	other.edit(t, carrier, func() { carrier.Data["server"] = []byte("https://127.0.0.1:1") })
	source.cut.Store(true)

	target.setPaused(t, other, false)
	other.awaitReason(t, target.nested, infrav1.MoveStalledReason, "https://127.0.0.1:1", carrier.Name)
	assert.False(t, absent(source.pod(names.APIPod)), "the tenant serves on while the source cannot be reached")

	other.edit(t, carrier, func() { carrier.Data["server"] = []byte(super.config.Host) })
	source.report(t, names.VolumePod)
	target.report(t, names.VolumePod)
	other.awaitReason(t, target.nested, infrav1.MoveStalledReason, "before the receiver had confirmed")
	assert.True(t, absent(source.pod(names.APIPod)))
	assert.True(t, other.absent(target.pod(names.APIPod)), "nothing starts on a volume that is not complete")
	assert.Nil(t, target.nested.Status.Initialization.Provisioned)

	source.store(t, "acknowledged after the first copy")
	source.cut.Store(false)
	other.awaitReason(t, target.nested, infrav1.AdoptingReason)
	content, err := os.ReadFile(source.file(other, "wal/0.wal"))
	require.NoError(t, err)
	assert.Equal(t, "acknowledged after the first copy", string(content))
	assert.Equal(t, "existing", target.record(t).EtcdState)
	namespace := source.namespace()
	get(t, namespace)
	assert.Zero(t, namespace.DeletionTimestamp, "the source's copy stays until the target serves")

	target.resume(t)
	target.awaitPod(t, names.APIPod)
	consistently(func() { require.True(t, other.absent(target.pod(names.ControllersPod)), "the API server starts first") })
	target.recover(t)
	get(t, namespace)
	assert.NotZero(t, namespace.DeletionTimestamp)
	other.get(t, carrier)
	assert.Empty(t, carrier.Data)
	assert.True(t, other.absent(target.pod(names.VolumePod)))
}

func TestOnlyOneSideRunsATenantThatIsUnpausedOnBoth(t *testing.T) {
	t.Parallel()
	t.Run("the source is first", func(t *testing.T) {
		t.Parallel()
		source := newMover(t)
		source.pauseForMove(t)
		target := source.copyTo(t, other, source.carrier())

		source.setPaused(t, super, false)
		awaitGone(t, &coordinationv1.Lease{ObjectMeta: source.inHost(names.MoveOffer)})
		target.setPaused(t, other, false)

		other.awaitReason(t, target.nested, infrav1.MoveStalledReason, "no longer offers")
		assert.False(t, absent(source.pod(names.APIPod)))
		assert.True(t, other.absent(target.pod(names.APIPod)))
	})
	t.Run("the target is first", func(t *testing.T) {
		t.Parallel()
		source := newMover(t)
		source.pauseForMove(t)
		target := source.copyTo(t, other, source.carrier())

		target.setPaused(t, other, false)
		source.report(t, names.VolumePod)
		target.report(t, names.VolumePod)
		other.awaitReason(t, target.nested, infrav1.AdoptingReason)
		source.setPaused(t, super, false)

		awaitReason(t, source.nested, infrav1.MovedAwayReason)
		awaitReason(t, source.infra, infrav1.MovedAwayReason)
		consistently(func() { require.True(t, absent(source.pod(names.APIPod))) })
		remove(t, source.cluster, source.machine, source.infra, source.nested)
		awaitGone(t, source.nested)
		assert.True(t, source.volumeKept(t), "the target may still need it")
	})
}

func TestPauseOffersOneNamespaceAndUnpauseTakesThatBack(t *testing.T) {
	t.Parallel()
	m, neighbour := newMover(t), provisioned(t)
	pod := m.awaitPod(t, names.APIPod)

	m.pauseForMove(t)

	carrier := m.carrier()
	get(t, carrier)
	config := rest.AnonymousClientConfig(super.config)
	config.BearerToken = string(carrier.Data["token"])
	holder, err := client.New(config, client.Options{})
	require.NoError(t, err)
	require.NoError(t, holder.List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(pod.Namespace)))
	require.ErrorContains(t, holder.List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(neighbour.nested.Spec.HostNamespace)), "forbidden")
	require.ErrorContains(t, holder.Delete(t.Context(), neighbour.namespace()), "forbidden")
	require.ErrorContains(t, holder.Update(t.Context(), m.namespace()), "forbidden")

	m.setPaused(t, super, false)
	m.awaitBlock(t, true)
	awaitGone(t, &coordinationv1.Lease{ObjectMeta: m.inHost(names.MoveOffer)})
	eventually(t, func(c *assert.CollectT) {
		get(c, carrier)
		require.Empty(c, carrier.Data)
	})
	assert.Equal(t, pod.UID, m.awaitPod(t, names.APIPod).UID)
}

func TestTenantThatCannotFollowStopsTheMove(t *testing.T) {
	t.Parallel()
	bound := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointNodePort, Host: "192.0.2.7"}).provision(t).addMachine(t).run(t)
	joining := newMover(t)
	awaitReason(t, joining.addMachine(t).infra, infrav1.JoiningEtcdReason)
	uncarried := newMover(t)
	edit(t, uncarried.nested, func() { uncarried.nested.Annotations["cluster.x-k8s.io/paused"] = "" })
	super.awaitCondition(t, uncarried.nested, "Paused", "Paused")
	remove(t, uncarried.carrier())
	leaving, _ := remoteTenant(t)
	remove(t, leaving.machine)

	for f, text := range map[*fixture]string{leaving.fixture: "is leaving", bound.fixture: "192.0.2.7", joining.fixture: "joining or leaving", uncarried.fixture: "no carrier"} {
		f.setPaused(t, super, true)

		eventually(t, func(c *assert.CollectT) {
			get(c, f.nested)
			require.Contains(c, conditions.GetMessage(f.nested, infrav1.MovableCondition), text)
		})
		assert.Contains(t, conditions.GetMessage(f.nested, infrav1.MovableCondition), "leaves every Cluster of the namespace paused")
		consistently(func() { f.awaitBlock(t, true) })
	}
}

func TestMoveStartsNothingThatAnEarlierOneLeft(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.carrier())
	leftover := source.namespace()
	get(t, leftover)
	other.create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: leftover.Name, Labels: leftover.Labels, Annotations: leftover.Annotations}})

	target.setPaused(t, other, false)

	other.awaitReason(t, target.nested, infrav1.MoveStalledReason, "a copy that this move did not make")
}

func TestPausingTheTargetStopsTheTransfer(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.carrier())
	target.setPaused(t, other, false)
	target.report(t, names.VolumePod)

	target.setPaused(t, other, true)
	other.awaitCondition(t, target.nested, "Paused", "Paused")
	consistently(func() { require.False(t, source.stopped()) })
	source.report(t, names.VolumePod)

	consistently(func() { require.False(t, source.stopped()) })
}

func TestTenantWithoutATicketStartsNothing(t *testing.T) {
	t.Parallel()
	source := newMover(t)

	target := source.copyTo(t, other, source.carrier())

	other.awaitReason(t, target.nested, infrav1.HostNamespaceLostReason)
	assert.True(t, other.absent(target.namespace()))
}

func TestPullSecretsReachTheHostNamespace(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)

	refs := m.awaitPod(t, names.ControllersPod).Spec.ImagePullSecrets

	require.Len(t, refs, 1)
	original, copied := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: operatorPullSecret.Namespace, Name: operatorPullSecret.Name}}, &corev1.Secret{ObjectMeta: m.inHost(refs[0].Name)}
	get(t, original)
	get(t, copied)
	assert.Equal(t, original.Data, copied.Data)
}

package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/move"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
)

func TestTenantFollowsAMoveThroughFaults(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.cut.Store(true)
	target := source.copyWithUnreachableSource(t)

	target.awaitGate(t, "the source does not answer. Make https://127.0.0.1:1 reachable")
	require.ErrorContains(t, markForDeletion(t, source.nested.DeepCopy()), "has not left this cluster")
	get(t, source.pod(names.APIPod))

	moveSecret := target.pointMoveSecretAtSource(t)
	source.startVolumePods(t, target)
	target.awaitGate(t, "before the receiver had confirmed")
	assert.True(t, absent(source.pod(names.APIPod)))
	assert.True(t, other.absent(target.pod(names.APIPod)), "nothing starts on a volume that is not complete")

	source.store(t, "acknowledged after the first copy")
	source.cut.Store(false)
	target.awaitGate(t, "")
	content, err := os.ReadFile(source.file(other, "wal/0.wal"))
	require.NoError(t, err)
	assert.Equal(t, "acknowledged after the first copy", string(content))
	assert.Equal(t, "existing", target.replica(t).EtcdState)
	target.awaitPod(t, names.APIPod) // before clusterctl has finished
	consistently(t, func() { require.True(t, other.absent(target.pod(names.ControllersPod)), "the API server starts first") }, other.passesOverMachine(target)...)

	source.deleteForMove(t)
	target.setPaused(t, other, false)
	target.resume(t)
	namespace := source.namespace()
	get(t, namespace)
	assert.Zero(t, namespace.DeletionTimestamp, "the source's copy stays until the target serves")
	target.recover(t)
	get(t, namespace)
	assert.NotZero(t, namespace.DeletionTimestamp)
	other.get(t, moveSecret)
	assert.Empty(t, moveSecret.Data)
	assert.True(t, other.absent(target.pod(names.VolumePod)))
}

// copyWithUnreachableSource plays clusterctl up to the gate, with a move Secret that leads nowhere.
func (m mover) copyWithUnreachableSource(t *testing.T) *machineFixture {
	m.pauseForMove(t)
	moveSecret := m.moveSecret()
	get(t, moveSecret)
	moveSecret.Data["server"] = []byte("https://127.0.0.1:1")
	return m.copyTo(t, other, moveSecret)
}

func (m *machineFixture) pointMoveSecretAtSource(t *testing.T) *corev1.Secret {
	moveSecret := m.moveSecret()
	other.edit(t, moveSecret, func() { moveSecret.Data["server"] = []byte(super.config.Host) })
	return moveSecret
}

// moveAgain unpauses the source, and plays a second clusterctl move up to the gate.
func (m mover) moveAgain(t *testing.T) {
	m.setPaused(t, super, false)
	m.awaitBlock(t, true)
	m.pauseForMove(t)
	ours, theirs := m.moveSecret(), m.moveSecret()
	get(t, ours)
	other.edit(t, theirs, func() { theirs.Data = ours.Data })
}

func TestMoveThatIsTooSlowLeavesTheTenantServingAndASecondFinishes(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	pod := source.awaitPod(t, names.APIPod)
	target := source.copyWithUnreachableSource(t)
	target.awaitGate(t, "does not answer")
	namespace := target.namespace()
	other.edit(t, namespace, func() {
		namespace.Annotations[infrav1.MoveStartedAnnotation] = time.Now().Add(-move.AcquireLimit).Format(time.RFC3339)
	})
	target.pointMoveSecretAtSource(t)
	source.startVolumePods(t, target)

	target.awaitGate(t, "not copied within the time that clusterctl waits")
	assert.Equal(t, pod.UID, source.awaitPod(t, names.APIPod).UID)

	source.moveAgain(t)
	target.awaitGate(t, "")
	assert.True(t, source.stopped())
}

func TestSourceRestartsATenantThatTheTargetStoppedAndDidNotGet(t *testing.T) {
	t.Parallel()
	for name, giveUp := range map[string]func(*testing.T, mover){
		"when it is unpaused": func(t *testing.T, source mover) { source.setPaused(t, super, false) },
		"by itself": func(t *testing.T, source mover) {
			lease := source.moveLease()
			edit(t, lease, func() { lease.Spec.AcquireTime = &metav1.MicroTime{Time: time.Now().Add(-move.StopLimit)} })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := newMover(t)
			source.cut.Store(true)
			source.pauseForMove(t)
			target := source.copyTo(t, other, source.moveSecret())
			source.startVolumePods(t, target)
			target.awaitGate(t, "before the receiver had confirmed")
			require.True(t, source.stopped())

			giveUp(t, source)

			source.awaitPod(t, names.APIPod)
			source.cut.Store(false)
			target.awaitGate(t, "no longer offers")
			target.setPaused(t, other, false)
			other.awaitReason(t, target.nested, infrav1.MoveStalledReason, "no longer offers")
			assert.True(t, other.absent(target.pod(names.APIPod)))
		})
	}
}

func TestSourceNeverRestartsATenantThatHasArrived(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.moveSecret())
	source.startVolumePods(t, target)
	target.awaitGate(t, "")

	source.moveAgain(t)
	super.awaitCondition(t, source.nested, infrav1.MovableCondition, infrav1.MovedAwayReason)
	target.awaitGate(t, "")

	source.setPaused(t, super, false)
	awaitReason(t, source.nested, infrav1.MovedAwayReason)
	awaitReason(t, source.infra, infrav1.MovedAwayReason)
	consistently(t, func() { require.True(t, source.stopped()) }, super.passesOverMachine(source.machineFixture)...)
	remove(t, source.cluster, source.machine, source.infra, source.nested)
	awaitGone(t, source.nested)
	assert.True(t, source.volumeKept(t), "the target may still need it")
}

func TestDNSIsNotPointedAtATargetWithoutTheData(t *testing.T) {
	t.Parallel()
	const controller = "external-dns.alpha.kubernetes.io/controller"
	source := moverOf(t, exposed(t, infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: "moving.example.com"}).provision(t))
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.moveSecret())
	target.awaitPod(t, names.VolumePod)
	ingress := &networkingv1.Ingress{ObjectMeta: target.inHost(names.ExternalEndpoint)}
	other.get(t, ingress)
	require.Contains(t, ingress.Annotations, controller)

	source.startVolumePods(t, target)

	target.awaitGate(t, "")
	other.get(t, ingress)
	assert.NotContains(t, ingress.Annotations, controller)
}

func TestGateIsCreatedAfterWhatTheTargetNeeds(t *testing.T) {
	t.Parallel()
	first := newMover(t)
	second := first.addMember(t)
	gate := first.gate()
	eventually(t, func(c *assert.CollectT) { get(c, gate) })

	remove(t, first.machine)

	eventually(t, func(c *assert.CollectT) {
		get(c, gate)
		var owners []string
		for _, owner := range gate.OwnerReferences {
			owners = append(owners, owner.Kind+"/"+owner.Name)
		}
		require.ElementsMatch(c, []string{"NestedCluster/demo", "Secret/" + *second.machine.Spec.Bootstrap.DataSecretName}, owners)
	})
}

func TestTokenOfAMoveExpiresAndCanOnlyCopy(t *testing.T) {
	t.Parallel()
	m, neighbour := newMover(t), provisioned(t)
	pod := m.awaitPod(t, names.APIPod)

	m.pauseForMove(t)

	moveSecret := m.moveSecret()
	get(t, moveSecret)
	config := rest.AnonymousClientConfig(super.config)
	config.BearerToken = string(moveSecret.Data["token"])
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(config.BearerToken, ".")[1])
	require.NoError(t, err)
	var claims struct{ Exp int64 }
	require.NoError(t, json.Unmarshal(payload, &claims))
	assert.WithinDuration(t, time.Now().Add(time.Hour), time.Unix(claims.Exp, 0), 5*time.Minute)

	holder, err := client.New(config, client.Options{})
	require.NoError(t, err)
	lease := m.moveLease()
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, holder.Get(t.Context(), client.ObjectKeyFromObject(lease), lease))
	})
	edit(t, lease, func() { lease.Annotations = map[string]string{infrav1.MoveStepAnnotation: "Requested"} })
	sender := m.awaitPod(t, names.VolumePod)
	assert.True(t, sender.Spec.Containers[0].VolumeMounts[0].ReadOnly)
	exec := func(pod *corev1.Pod, command ...string) error {
		return podexec.In(config, names.VolumePod)(t.Context(), client.ObjectKeyFromObject(pod), command, strings.NewReader(""), io.Discard)
	}
	for name, err := range map[string]error{
		"a neighbour's replica records": holder.List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(neighbour.nested.Spec.HostNamespace)),
		"a pod of its own":              holder.Create(t.Context(), &corev1.Pod{ObjectMeta: m.inHost("own"), Spec: sender.Spec}),
		"deleting a pod":                holder.Delete(t.Context(), pod),
		"deleting the tenant":           holder.Delete(t.Context(), m.namespace()),
		"another pod":                   exec(pod, "/capn", "volume", "send", "--final=false"),
		"another command":               exec(sender, "/capn", "volume", "receive"),
	} {
		require.ErrorContains(t, err, "forbidden", name)
	}
	require.ErrorContains(t, exec(sender, "/capn", "volume", "send", "--final=false"), "does not have a host assigned", "only the missing kubelet stops the copy")

	m.setPaused(t, super, false)
	m.awaitBlock(t, true)
	awaitGone(t, lease)
	eventually(t, func(c *assert.CollectT) {
		get(c, moveSecret)
		require.Empty(c, moveSecret.Data)
	})
	assert.Equal(t, pod.UID, m.awaitPod(t, names.APIPod).UID)
}

// The source of a format 1 move Secret lets clusterctl delete its objects at once, and leaves its own part to the target.
func TestTenantFollowsAMoveSecretOfFormat1(t *testing.T) {
	t.Parallel()
	for name, taken := range map[string]bool{"from the start": false, "from a move Lease that the first release took": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			followFormat1(t, taken)
		})
	}
}

func followFormat1(t *testing.T, taken bool) {
	source := newMover(t)
	source.pauseForMove(t)
	edit(t, source.nested, func() { source.nested.Annotations[clusterv1.ManagedByAnnotation] = "" }) // the source's manager does nothing more
	moveSecret, lease := source.moveSecret(), source.moveLease()
	// A pass that began from an older NestedCluster may still write the move Secret.
	consistently(t, func() { get(t, lease) }, super.passesOver(source.nested))
	account := &corev1.ServiceAccount{ObjectMeta: source.inHost("taker")}
	core := func(resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
	}
	create(t, account, &rbacv1.Role{ObjectMeta: source.inHost("taker"), Rules: []rbacv1.PolicyRule{
		core("configmaps", "list"), core("pods", "get", "list", "create", "delete"), core("pods/exec", "get", "create"), core("namespaces", "get", "delete"),
		{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, ResourceNames: []string{names.MoveLease}, Verbs: []string{"get", "patch"}},
	}}, &rbacv1.RoleBinding{
		ObjectMeta: source.inHost("taker"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "taker"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	})
	edit(t, moveSecret, func() {
		moveSecret.Data = map[string][]byte{
			"format": []byte("1"), "server": []byte(super.config.Host), "ca.crt": super.config.CAData, "token": []byte(super.token(t, account.Namespace, account.Name)),
			"source": moveSecret.Data["source"], "offer": []byte(lease.UID), "image": []byte("example.com/capn:v0.1.0"), "pull-secrets": []byte("capn.registry-0"),
		}
	})
	if taken {
		get(t, moveSecret)
		moveSecret.Data["server"] = []byte("https://127.0.0.1:1")
	}
	target := source.copyTo(t, other, moveSecret)
	other.edit(t, target.nested, func() { delete(target.nested.Annotations, clusterv1.ManagedByAnnotation) })
	target.setPaused(t, other, false)
	if taken {
		other.awaitCondition(t, target.nested, clusterv1.ReadyCondition, infrav1.MoveStalledReason, "does not answer")
		namespace := target.namespace()
		other.get(t, namespace)
		edit(t, lease, func() { lease.Spec.HolderIdentity = new(string(namespace.UID)) })
		target.pointMoveSecretAtSource(t)
	}

	source.startVolumePods(t, target)
	target.resume(t)
	target.recover(t)

	assert.Equal(t, "example.com/capn:v0.1.0", source.awaitPod(t, names.VolumePod).Spec.Containers[0].Image)
	assert.True(t, source.stopped())
	assert.FileExists(t, source.file(other, "snap/db"))
}

func TestTenantThatCannotFollowStopsTheMove(t *testing.T) {
	t.Parallel()
	bound := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointNodePort, Host: "192.0.2.7"}).provision(t).addMachine(t).run(t)
	joining := newMover(t)
	awaitReason(t, joining.addMachine(t).infra, infrav1.JoiningEtcdReason)
	withoutSecret := newMover(t)
	edit(t, withoutSecret.nested, func() { withoutSecret.nested.Annotations["cluster.x-k8s.io/paused"] = "" })
	super.awaitCondition(t, withoutSecret.nested, "Paused", "Paused")
	remove(t, withoutSecret.moveSecret())
	leaving, _ := remoteTenant(t)
	remove(t, leaving.machine)

	for f, text := range map[*fixture]string{leaving.fixture: "is leaving", bound.fixture: "192.0.2.7", joining.fixture: "joining or leaving", withoutSecret.fixture: "no move Secret"} {
		f.setPaused(t, super, true)

		eventually(t, func(c *assert.CollectT) {
			get(c, f.nested)
			require.Contains(c, conditions.GetMessage(f.nested, infrav1.MovableCondition), text)
		})
		assert.Contains(t, conditions.GetMessage(f.nested, infrav1.MovableCondition), "leaves every Cluster of the namespace paused")
		f.awaitBlock(t, true)
		consistently(t, func() {
			get(t, f.nested)
			require.Contains(t, f.nested.Annotations, clusterctlv1.BlockMoveAnnotation)
		}, super.passesOver(f.nested))
	}
}

func TestMoveStartsNothingThatAnEarlierOneLeft(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	leftover := source.namespace()
	get(t, leftover)
	other.create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: leftover.Name, Labels: leftover.Labels, Annotations: leftover.Annotations}})

	target := source.copyTo(t, other)
	target.awaitGate(t, "Waiting for Secret")
	moveSecret := source.moveSecret()
	get(t, moveSecret)
	other.create(t, &corev1.Secret{ObjectMeta: source.moveSecret().ObjectMeta, Type: moveSecret.Type, Data: moveSecret.Data})

	target.awaitGate(t, "a copy that this move did not make")
	target.setPaused(t, other, false)
	other.awaitCondition(t, target.nested, "Paused", "NotPaused")
	other.awaitReason(t, target.nested, infrav1.MoveStalledReason, "a copy that this move did not make")
}

func TestPausingTheTargetsNestedClusterStopsTheTransfer(t *testing.T) {
	t.Parallel()
	source := newMover(t)
	source.pauseForMove(t)
	target := source.copyTo(t, other, source.moveSecret())
	target.report(t, names.VolumePod)

	other.edit(t, target.nested, func() { target.nested.Annotations[clusterv1.PausedAnnotation] = "" })
	other.awaitCondition(t, target.nested, "Paused", "Paused", "annotation")
	consistently(t, func() { get(t, source.pod(names.APIPod)) }, other.passesOver(target.nested))
	source.report(t, names.VolumePod)

	consistently(t, func() { get(t, source.pod(names.APIPod)) }, other.passesOver(target.nested))
}

func TestTenantWithoutSourceCredentialsStartsNothing(t *testing.T) {
	t.Parallel()
	source := newMover(t)

	target := source.copyTo(t, other, source.moveSecret())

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

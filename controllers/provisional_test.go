package controllers_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

// joinWithoutData returns a serving member, and a machine whose etcd has joined it before the bootstrap data exists.
func joinWithoutData(t *testing.T) (first, joining *etcdMember) {
	f := provisioned(t)
	giveKeys(t, f.cluster.Namespace, f.cluster.Name, keys)
	first = f.addMachine(t).withEtcd(t)
	first.run(t)
	joining = f.addMachine(t, func(m *machineFixture) {
		m.machine.Spec.Bootstrap.DataSecretName, m.config.Spec.JoinConfiguration.ControlPlane = nil, &bootstrapv1.JoinControlPlane{}
	}).withEtcd(t)
	joining.report(t, names.APIPod)
	awaitReason(t, joining.infra, infrav1.WaitingForBootstrapDataReason)
	require.Equal(t, map[string]string{first.peerURL(): "voter", joining.peerURL(): "learner"}, first.roles(t))
	return first, joining
}

func (m *machineFixture) giveJoinData(t *testing.T, keys pki.Files) {
	data, err := cloudinit.NewJoinControlPlane(&cloudinit.ControlPlaneJoinInput{
		BaseUserData: cloudinit.BaseUserData{AdditionalFiles: keyFiles(keys)}, JoinConfiguration: "kind: JoinConfiguration\ncontrolPlane: {}",
	})
	require.NoError(t, err)
	written := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: m.machine.Namespace, Name: m.machine.Name + "-join"}, Data: map[string][]byte{"value": data}}
	create(t, written)
	edit(t, m.machine, func() { m.machine.Spec.Bootstrap.DataSecretName = &written.Name })
}

func TestLearnerIsPromotedOnceItsBootstrapDataAgrees(t *testing.T) {
	t.Parallel()
	first, joining := joinWithoutData(t)
	pod, record := joining.awaitPod(t, names.APIPod), &corev1.ConfigMap{ObjectMeta: joining.inHost(joining.machine.Name)}
	joining.report(t, names.APIPod, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Message: "couldn't find key " + podrender.EtcdVotesKey}})
	get(t, record)
	assert.NotContains(t, record.Data, podrender.EtcdVotesKey, "the API server would start beside a learner, and exit")

	joining.giveJoinData(t, keys)

	eventually(t, func(c *assert.CollectT) {
		get(c, pod)
		require.Contains(c, pod.Labels, infrav1.PromotedLabel)
	})
	get(t, record)
	assert.Contains(t, record.Data, podrender.EtcdVotesKey)
	joining.run(t)
	assert.Equal(t, "voter", first.roles(t)[joining.peerURL()])
	assert.True(t, joining.volumeKept(t))
}

func TestLearnerStartsAgainIfItsBootstrapDataDiffers(t *testing.T) {
	t.Parallel()
	first, joining := joinWithoutData(t)
	other := maps.Clone(keys)
	other[pki.SecretKey("sa.key")] = []byte("another\n")

	joining.giveJoinData(t, other)

	eventually(t, func(c *assert.CollectT) { require.False(c, joining.volumeKept(c)) })
	assert.Equal(t, map[string]string{first.peerURL(): "voter"}, first.roles(t))
	joining.awaitSecondReplica(t)
	assert.Equal(t, "another\n", string(joining.files(t)[pki.SecretKey("sa.key")]))
	assert.Empty(t, joining.replica(t).Provisional)
	assert.True(t, first.volumeKept(t))
}

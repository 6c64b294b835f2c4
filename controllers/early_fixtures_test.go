package controllers_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/tenantkeys"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

// answering has the endpoints that lead to an API server.
var answering sync.Map

// handshake is the managers' network.
func handshake(_ context.Context, address string, _ []byte) error {
	if _, answers := answering.Load(address); !answers {
		return errors.New("connection refused")
	}
	return nil
}

// withControlPlane creates a new tenant that has its KubeadmControlPlane from the start, as a manifest would.
func withControlPlane(t *testing.T, namespace, name string, changes ...func(*controlplanev1.KubeadmControlPlane)) *fixture {
	template, controlPlane := newControlPlane(namespace, name)
	template.Spec.Template.Spec.Storage.ClassName = "allowed"
	controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.EncryptionAlgorithm = bootstrapv1.EncryptionAlgorithmECDSAP256
	for _, change := range changes {
		change(controlPlane)
	}
	create(t, template, controlPlane)
	return newCluster(t, namespace, name, infrav1.NestedClusterSpec{})
}

func (f *fixture) machines(t require.TestingT) []clusterv1.Machine {
	var machines clusterv1.MachineList
	require.NoError(t, super.List(context.Background(), &machines, client.InNamespace(f.cluster.Namespace)))
	return machines.Items
}

// awaitFirstMachine returns the machine of an early start, once it has its api pod.
func (f *fixture) awaitFirstMachine(t *testing.T) *machineFixture {
	t.Helper()
	m := &machineFixture{fixture: f}
	eventually(t, func(c *assert.CollectT) {
		machines := f.machines(c)
		require.Len(c, machines, 1)
		meta := metav1.ObjectMeta{Namespace: f.cluster.Namespace, Name: machines[0].Name}
		m.machine, m.config, m.infra = &machines[0], &bootstrapv1.KubeadmConfig{ObjectMeta: meta}, &infrav1.NestedMachine{ObjectMeta: meta}
		for _, object := range []client.Object{m.config, m.infra, f.nested} {
			get(c, object)
		}
	})
	m.awaitPod(t, names.APIPod)
	return m
}

func clusterSecret(namespace, cluster string, purpose secret.Purpose) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secret.Name(cluster, purpose)}}
}

// giveKeys creates the Secrets of a Cluster's keys, as a user or KubeadmControlPlane does.
func giveKeys(t *testing.T, namespace, cluster string, keys pki.Files) {
	for _, pair := range tenantkeys.Pairs {
		if private := keys[pki.SecretKey(pair.Private)]; private != nil {
			given := clusterSecret(namespace, cluster, pair.Purpose)
			given.Data = map[string][]byte{secret.TLSCrtDataName: keys[pki.SecretKey(pair.Public)], secret.TLSKeyDataName: private}
			create(t, given)
		}
	}
}

// awaitSecondReplica plays the controller that lets the volume of a discarded replica go, and waits for the next api pod.
func (m *machineFixture) awaitSecondReplica(t *testing.T) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { require.False(c, m.volumeKept(c)) })
	assert.True(t, absent(m.pod(names.APIPod)), "etcd still runs on the volume")
	claim := m.claim()
	edit(t, claim, func() { claim.Finalizers = nil })
	m.awaitPod(t, names.APIPod)
}

func (m *machineFixture) files(t *testing.T) pki.Files {
	files, err := m.replica(t).Files(t.Context())
	require.NoError(t, err)
	return files
}

package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func TestFirstMachineBootstrapsEtcd(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"steady", crashing} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newCluster(t, newNamespace(t), name, infrav1.NestedClusterSpec{}).provision(t)
			m := f.addMachine(t)

			api := m.awaitPod(t, names.APIPod)
			assert.Equal(t, host.EtcdNew, m.replica(t).EtcdState)
			assert.NotContains(t, api.Labels, infrav1.ServingLabel, "it serves while etcd may start empty")
			assert.True(t, absent(m.pod(names.ControllersPod)))

			m.run(t)
			get(t, api)
			assert.Equal(t, host.EtcdExisting, m.replica(t).EtcdState)
			assert.Equal(t, "true", api.Labels[infrav1.ServingLabel])
			assert.Equal(t, "ConfigMap", metav1.GetControllerOf(api).Kind)
			claim := m.claim()
			get(t, claim)
			assert.Empty(t, claim.OwnerReferences)
			assert.True(t, *m.infra.Status.Initialization.Provisioned)
			assert.Equal(t, "v1.2.3", m.infra.Status.AgentVersion)
			assert.Len(t, m.infra.Status.Addresses, 2)

			node, err := tenantAPI.CoreV1().Nodes().Get(t.Context(), m.machine.Name, metav1.GetOptions{})
			require.NoError(t, err)
			assert.Equal(t, m.infra.Spec.ProviderID, node.Spec.ProviderID)
			assert.Contains(t, node.Labels, "node-role.kubernetes.io/control-plane")
			assert.Contains(t, node.Spec.Taints, corev1.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule})
			config, err := tenantAPI.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
			require.NoError(t, err)
			assert.Contains(t, config.Data["ClusterConfiguration"], "kubernetesVersion: v1.34.3")
			_, err = tenantAPI.RbacV1().ClusterRoleBindings().Get(t.Context(), "kubeadm:cluster-admins", metav1.GetOptions{})
			require.NoError(t, err)
		})
	}
}

func TestNothingIsWrittenAtRest(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)

	// The first rounds may see the end of provisioning. A write on every pass would show in all of them.
	for range 10 {
		before := super.writes.count(m.nested.Spec.TenantID)
		consistently(t, func() {}, super.passesOverMachine(m)...)
		if super.writes.count(m.nested.Spec.TenantID) == before {
			return
		}
	}
	assert.Fail(t, "the manager keeps writing to the host namespace")
}

func TestEmptyEtcdStartsAtMostOnce(t *testing.T) {
	t.Parallel()
	for sign, arrange := range map[string]func(*testing.T, *fixture){
		"another machine bootstraps etcd": func(t *testing.T, f *fixture) { f.addMachine(t).awaitPod(t, names.APIPod) },
		"the NestedCluster is marked": func(t *testing.T, f *fixture) {
			edit(t, f.nested, func() { metav1.SetMetaDataAnnotation(&f.nested.ObjectMeta, infrav1.EtcdBootstrappedByAnnotation, "m") })
		},
		"the namespace is marked": func(t *testing.T, f *fixture) {
			namespace := f.namespace()
			edit(t, namespace, func() { namespace.Annotations[infrav1.EtcdBootstrappedByAnnotation] = "m" })
		},
		"the Cluster is initialized": func(t *testing.T, f *fixture) {
			editStatus(t, f.cluster, func() { f.cluster.Status.Initialization.ControlPlaneInitialized = new(true) })
		},
	} {
		t.Run(sign, func(t *testing.T) {
			t.Parallel()
			f := provisioned(t)
			arrange(t, f)

			m := f.addMachine(t)

			awaitReason(t, m.infra, infrav1.JoiningEtcdReason, "no other machine is running")
			assert.True(t, absent(m.pod(names.APIPod)))
			assert.True(t, absent(m.claim()))
		})
	}
}

func TestFirstMachineThatNeverServedMakesWayForTheNext(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	failed := f.addMachine(t)
	failed.awaitPod(t, names.APIPod)

	remove(t, failed.machine, failed.infra)
	awaitGone(t, failed.infra)

	eventually(t, func(c *assert.CollectT) { require.False(c, failed.volumeKept(c)) })
	next := f.addMachine(t).run(t)
	get(t, f.nested)
	assert.Equal(t, next.machine.Name, f.nested.Annotations[infrav1.EtcdBootstrappedByAnnotation])
}

func TestBadConfigurationIsRefusedBeforeAnyPodExists(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t, func(m *machineFixture) {
		m.infra.Spec.Storage.ClassName, m.infra.Spec.Placement.PriorityClassName = "forbidden", "system-node-critical"
		m.config.Spec.ClusterConfiguration.ImageRepository = "example.com"
		m.config.Spec.ClusterConfiguration.Etcd.Local.ExtraArgs = []bootstrapv1.Arg{{Name: "data-dir", Value: new("/tmp")}}
	})

	awaitReason(t, m.infra, infrav1.InvalidConfigurationReason, "storage.className", "placement.priorityClassName", "imageRepository", "etcd.local.extraArgs")
	assert.True(t, absent(m.pod(names.APIPod)))
}

func TestLeftOutSettingsDoNotAffectReadiness(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t, func(m *machineFixture) { m.config.Spec.PreKubeadmCommands = []string{"swapoff -a"} }).run(t)

	assert.True(t, conditions.IsFalse(m.infra, infrav1.SettingsHonouredCondition))
	assert.Contains(t, conditions.GetMessage(m.infra, infrav1.SettingsHonouredCondition), "preKubeadmCommands")
}

func TestOnlyRegistryCredentialsAreCopied(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	data := map[string][]byte{corev1.DockerConfigJsonKey: []byte("{}")}
	create(t,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.cluster.Namespace, Name: "registry"}, Type: corev1.SecretTypeDockerConfigJson, Data: data},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.cluster.Namespace, Name: "other-ca"}, Data: data})

	m := f.addMachine(t, func(m *machineFixture) {
		m.infra.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "registry"}, {Name: "other-ca"}}
	})

	awaitReason(t, m.infra, infrav1.InvalidConfigurationReason, "spec.imagePullSecrets[1]", "other-ca")
	copied := &corev1.Secret{ObjectMeta: f.inHost(names.PullSecret(m.machine.Name, 0))}
	get(t, copied)
	assert.Equal(t, data, copied.Data)
	assert.True(t, absent(&corev1.Secret{ObjectMeta: f.inHost(names.PullSecret(m.machine.Name, 1))}))
}

func TestSuperClustersRefusalIsShown(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t, func(m *machineFixture) { m.infra.Spec.Placement.PriorityClassName = "absent" })

	awaitReason(t, m.infra, infrav1.RefusedBySuperClusterReason, "no PriorityClass with name absent")
}

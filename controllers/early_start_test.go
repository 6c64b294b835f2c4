package controllers_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/secret"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/tenantkeys"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/kubeadm/pki/pkitest"
	"github.com/capn-provider/capn/internal/names"
)

func TestNewTenantServesBeforeItIsProvisioned(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"demo", crashing} {
		namespace := newNamespace(t)
		m := withControlPlane(t, namespace, name, func(controlPlane *controlplanev1.KubeadmControlPlane) {
			controlPlane.Spec.MachineNaming.Template = "ours-{{ .random }}"
			controlPlane.Spec.MachineTemplate.ObjectMeta.Labels = map[string]string{"team": "a"}
		}).awaitFirstMachine(t)

		assert.Regexp(t, "^ours-", m.machine.Name)
		require.False(t, collections.AdoptableControlPlaneMachines(name)(m.machine), "an adoption could take the bootstrap data's Secret from the KubeadmConfig")
		controlPlane := *metav1.GetControllerOf(m.machine)
		assert.Equal(t, "KubeadmControlPlane", controlPlane.Kind)
		controlPlane.Controller = nil
		assert.NotContains(t, m.machine.Labels, "team", "KubeadmControlPlane could never remove it")
		assert.Equal(t, name, m.infra.Annotations[clusterv1.TemplateClonedFromNameAnnotation], "KubeadmControlPlane would replace the Machine")
		assert.True(t, absent(clusterSecret(namespace, name, secret.ClusterCA)), "a user's own may yet come")

		m.report(t, names.APIPod)

		awaitReason(t, m.nested, infrav1.WaitingForEndpointReason, "to lead to the API server")
		assert.Nil(t, m.nested.Status.Initialization.Provisioned, "Cluster API's first connection would fail")
		assert.Equal(t, host.EtcdExisting, m.replica(t).EtcdState, "etcd could start empty a second time")
		files, admin := m.files(t), clusterSecret(namespace, name, secret.Kubeconfig)
		for _, pair := range tenantkeys.Pairs {
			stored := clusterSecret(namespace, name, pair.Purpose)
			get(t, stored)
			assert.Equal(t, files[pki.SecretKey(pair.Private)], stored.Data[secret.TLSKeyDataName])
			assert.Equal(t, []metav1.OwnerReference{controlPlane}, stored.OwnerReferences, "the keys would outlast the Cluster")
		}
		get(t, admin)
		config, err := clientcmd.RESTConfigFromKubeConfig(admin.Data[secret.KubeconfigDataName])
		require.NoError(t, err)
		assert.Equal(t, "https://"+m.nested.Spec.ControlPlaneEndpoint.String(), config.Host)

		endpoint := &corev1.Service{ObjectMeta: m.inHost(names.EndpointService)}
		get(t, endpoint)
		assert.True(t, endpoint.Spec.PublishNotReadyAddresses, "the first write would wait for the kubelet's probe")

		answering.Store(m.nested.Spec.ControlPlaneEndpoint.String(), true)

		m.provision(t)
		assert.Len(t, m.machines(t), 1)
		assert.NotContains(t, m.nested.Annotations, infrav1.AdoptingAnnotation)
		eventually(t, func(c *assert.CollectT) {
			get(c, m.nested)
			require.Zero(c, m.nested.Status.EarlyStartAt)
			later := &corev1.Service{ObjectMeta: m.inHost(names.EndpointService)}
			get(c, later)
			require.False(c, later.Spec.PublishNotReadyAddresses, "an API server that has failed would stay in the endpoint")
		})
	}
}

func TestFirstMachineIsProvisionedOnlyWithItsBootstrapData(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	giveKeys(t, namespace, "demo", keys)
	m := withControlPlane(t, namespace, "demo").awaitFirstMachine(t)
	answering.Store(m.nested.Spec.ControlPlaneEndpoint.String(), true)
	m.report(t, names.APIPod)
	m.report(t, names.ControllersPod)
	m.provision(t)

	awaitReason(t, m.infra, infrav1.WaitingForBootstrapDataReason)
	assert.False(t, m.replica(t).NodeRegistered, "with kubeadm-config in the tenant, the bootstrap data would be for a join")
	assert.Empty(t, m.infra.Spec.ProviderID)

	create(t, bootstrapSecret(t, metav1.ObjectMeta{Namespace: namespace, Name: m.machine.Name}, keys))
	edit(t, m.machine, func() { m.machine.Spec.Bootstrap.DataSecretName = &m.machine.Name })

	awaitProvisioned(t, m.infra, &m.infra.Status.Initialization)
}

func TestCAThatComesAfterTheClusterIsTheOneThatServes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"demo", crashing} {
		namespace, own := newNamespace(t), pkitest.NewCA(t, "own", nil).Files(pki.ClusterCA)
		m := withControlPlane(t, namespace, name).awaitFirstMachine(t)
		giveKeys(t, namespace, name, own)

		m.report(t, names.APIPod)

		m.awaitSecondReplica(t)
		assert.Equal(t, own[pki.SecretKey("ca.key")], m.files(t)[pki.SecretKey("ca.key")])
		m.report(t, names.APIPod)
		eventually(t, func(c *assert.CollectT) { require.True(c, m.replica(c).Serving) })
	}
}

func TestFileThatChangesBeforeTheTenantServesIsTheOneThatIsUsed(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	source := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "tokens"}, Data: map[string][]byte{"file": []byte("old,user,1\n")}}
	create(t, source)
	m := withControlPlane(t, namespace, "demo", func(controlPlane *controlplanev1.KubeadmControlPlane) {
		spec := &controlPlane.Spec.KubeadmConfigSpec
		spec.Files = []bootstrapv1.File{{Path: "/etc/kubernetes/pki/tokens", ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: "tokens", Key: "file"}}}}
		spec.ClusterConfiguration.APIServer.ExtraArgs = []bootstrapv1.Arg{{Name: "token-auth-file", Value: new("/etc/kubernetes/pki/tokens")}}
	}).awaitFirstMachine(t)
	edit(t, source, func() { source.Data["file"] = []byte("new,user,1\n") })

	m.report(t, names.APIPod)

	m.awaitSecondReplica(t)
	assert.Contains(t, slices.Collect(maps.Values(m.files(t))), source.Data["file"])
}

func TestTenantThatCannotBeRenderedEarlyIsLeftToClusterAPI(t *testing.T) {
	t.Parallel()
	for why, change := range map[string]func(*bootstrapv1.KubeadmConfigSpec){
		"a refused setting": func(spec *bootstrapv1.KubeadmConfigSpec) { spec.Format = bootstrapv1.Ignition },
		"a template": func(spec *bootstrapv1.KubeadmConfigSpec) {
			spec.Files = []bootstrapv1.File{{Path: "/a", Content: "{{ .controlPlane.version }}", ContentFormat: bootstrapv1.FileContentFormatTemplate}}
		},
		"a missing Secret": func(spec *bootstrapv1.KubeadmConfigSpec) {
			spec.Files = []bootstrapv1.File{{Path: "/a", ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: "later", Key: "a"}}}}
		},
		"an external etcd": func(spec *bootstrapv1.KubeadmConfigSpec) {
			spec.ClusterConfiguration.Etcd.External = bootstrapv1.ExternalEtcd{Endpoints: []string{"https://etcd.example:2379"}, CAFile: "/a", CertFile: "/b", KeyFile: "/c"}
		},
	} {
		f := withControlPlane(t, newNamespace(t), "demo", func(controlPlane *controlplanev1.KubeadmControlPlane) { change(&controlPlane.Spec.KubeadmConfigSpec) })

		f.provision(t)

		assert.Empty(t, f.machines(t), why)
	}
}

func TestMachineThatAnotherManagerWouldGetIsLeftToClusterAPI(t *testing.T) {
	namespace, ours := replaceManager(t, managerSettings{watchFilter: "ours"}), map[string]string{clusterv1.WatchLabel: "ours"}
	start := func(name string, machineLabels map[string]string) *fixture {
		f := withControlPlane(t, namespace, name, func(controlPlane *controlplanev1.KubeadmControlPlane) {
			controlPlane.Spec.MachineTemplate.ObjectMeta.Labels = machineLabels
		})
		edit(t, f.nested, func() { f.nested.Labels = labels.Merge(f.nested.Labels, ours) })
		return f
	}

	assert.Empty(t, start("unlabelled", nil).provision(t).machines(t))
	start("labelled", ours).awaitFirstMachine(t)
}

func TestEarlyStartNeedsNoOwnerAndWaitsForTheRestOfTheManifest(t *testing.T) {
	t.Parallel()
	f := planCluster(newNamespace(t), "demo", infrav1.NestedClusterSpec{})
	create(t, f.cluster, f.nested)
	awaitReason(t, f.nested, infrav1.WaitingForClusterReason, "the owner of this object")

	template, controlPlane := newControlPlane(f.cluster.Namespace, f.cluster.Name)
	template.Spec.Template.Spec.Storage.ClassName = "allowed"
	create(t, controlPlane, template)

	f.awaitFirstMachine(t)
}

func TestFaultInAnEarlyStartHandsTheMachineToClusterAPI(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)

	m.report(t, names.APIPod, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "not found"}}, corev1.ContainerState{})

	m.provision(t)
	stored := clusterSecret(m.cluster.Namespace, "demo", secret.ClusterCA)
	get(t, stored)
	assert.Equal(t, m.files(t)[pki.SecretKey("ca.key")], stored.Data[secret.TLSKeyDataName], "with other keys, the machine would have to start again")
}

func TestEarlyStartThatTakesTooLongHandsTheMachineToClusterAPI(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)

	editStatus(t, m.nested, func() { m.nested.Status.EarlyStartAt = metav1.NewTime(time.Now().Add(-time.Hour)) })

	m.provision(t)
	assert.Len(t, m.machines(t), 1)
}

func TestAbandonedEarlyStartLeavesNoMachineWithoutKeys(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)
	edit(t, m.infra, func() { m.infra.Annotations[clusterv1.PausedAnnotation] = "" })
	eventually(t, func(c *assert.CollectT) {
		get(c, m.infra)
		require.True(c, conditions.IsTrue(m.infra, clusterv1.PausedCondition))
	})
	remove(t, &corev1.Secret{ObjectMeta: m.inHost(m.machine.Name)}) // the only copy of the replica's keys

	editStatus(t, m.nested, func() { m.nested.Status.EarlyStartAt = metav1.NewTime(time.Now().Add(-time.Hour)) })

	m.provision(t)
	for _, pair := range tenantkeys.Pairs {
		assert.False(t, absent(clusterSecret(m.cluster.Namespace, "demo", pair.Purpose)), "the bootstrap data could be written without the key %s", pair.Purpose)
	}
}

func TestTenantThatServesAndIsNotProvisionedYetIsDeletedAfterItsMachine(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)
	edit(t, m.machine, func() { m.machine.Finalizers = []string{clusterv1.MachineFinalizer} })
	m.report(t, names.APIPod)
	awaitReason(t, m.nested, infrav1.WaitingForEndpointReason)

	remove(t, m.cluster, m.machine, m.infra)
	awaitGone(t, m.infra)
	remove(t, m.nested)

	awaitReason(t, m.nested, infrav1.DeletingReason, "Waiting for the NestedMachines")
	destroy(t, m.machine)
	awaitReason(t, m.nested, infrav1.DeletingReason, "Waiting for namespace")
}

func TestEndpointThatTheManagerCannotReachHoldsUpNoTenant(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)
	m.report(t, names.APIPod)
	awaitReason(t, m.nested, infrav1.WaitingForEndpointReason)

	pod := m.pod(names.APIPod)
	editStatus(t, pod, func() { pod.Status.Conditions[0].LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute)) })

	m.provision(t)
}

func TestFirstMachineThatIsDeletedIsLeftToClusterAPIToReplace(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)
	edit(t, m.machine, func() { m.machine.Finalizers = []string{clusterv1.MachineFinalizer} })

	remove(t, m.machine, m.infra)

	m.provision(t)
	assert.Len(t, m.machines(t), 1)
	eventually(t, func(c *assert.CollectT) { require.False(c, m.volumeKept(c)) })
}

func TestTenantThatIsHibernatedInItsEarlyStartStopsAfterIt(t *testing.T) {
	t.Parallel()
	m := withControlPlane(t, newNamespace(t), "demo").awaitFirstMachine(t)
	answering.Store(m.nested.Spec.ControlPlaneEndpoint.String(), true)
	edit(t, m.nested, func() { m.nested.Spec.Hibernated = new(true) })

	m.report(t, names.APIPod)

	awaitGone(t, m.pod(names.APIPod))
	eventually(t, func(c *assert.CollectT) {
		get(c, m.nested)
		require.NotNil(c, m.nested.Status.Initialization.Provisioned, "it could never wake")
	})
	assert.True(t, m.volumeKept(t))
}

func TestRemoteManagerMayDiscardAReplica(t *testing.T) {
	t.Parallel()
	f, _ := onRemote(t, other.managerKubeconfig(t), infrav1.Endpoint{Host: freshHost()})
	giveKeys(t, f.cluster.Namespace, f.cluster.Name, keys)
	m := f.provision(t).addMachine(t, func(m *machineFixture) { m.machine.Spec.Bootstrap.DataSecretName = nil })
	m.awaitPod(t, names.APIPod)

	m.giveJoinData(t, keys)

	other.awaitGone(t, &corev1.Secret{ObjectMeta: m.inHost(m.machine.Name)})
}

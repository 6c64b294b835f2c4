package controllers_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

func ownedBy(kind string, owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}
}

func newNamespace(t *testing.T) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "t-"}}
	create(t, namespace)
	t.Cleanup(func() { retire(t, namespace.Name) })
	return namespace.Name
}

// retire takes what a test has left out of the managers' sight. Many of those objects would be polled for the rest of the run.
func retire(t *testing.T, namespace string) {
	ctx, noFinalizers := context.Background(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	for _, kind := range []string{"NestedCluster", "NestedRestore", "NestedBackupSchedule", "NestedBackup", "NestedMachine"} {
		left := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: infrav1.GroupVersion.String(), Kind: kind + "List"}}
		require.NoError(t, super.List(ctx, left, client.InNamespace(namespace)))
		for _, object := range left.Items {
			assert.NoError(t, client.IgnoreNotFound(super.Delete(ctx, &object)))
			assert.NoError(t, client.IgnoreNotFound(super.Patch(ctx, &object, noFinalizers)))
		}
	}
}

// fixture plays Cluster API for one tenant. Its objects keep a finalizer, as Cluster API's would.
type fixture struct {
	cluster *clusterv1.Cluster
	nested  *infrav1.NestedCluster
	// pods is the cluster that has the host namespace.
	pods *site
}

func newCluster(t *testing.T, namespace, name string, spec infrav1.NestedClusterSpec) *fixture {
	f := planCluster(namespace, name, spec)
	create(t, f.cluster)
	f.nested.OwnerReferences = ownedBy("Cluster", f.cluster)
	create(t, f.nested)
	return f
}

func planCluster(namespace, name string, spec infrav1.NestedClusterSpec) *fixture {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: name}}
	f := &fixture{&clusterv1.Cluster{ObjectMeta: meta}, &infrav1.NestedCluster{ObjectMeta: *meta.DeepCopy(), Spec: spec}, super}
	if spec.SuperCluster != (infrav1.SuperCluster{}) {
		f.pods = other
	}
	f.cluster.Finalizers = []string{clusterv1.ClusterFinalizer}
	f.cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "NestedCluster", Name: name}
	f.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane", Name: name}
	return f
}

func (f *fixture) provision(t *testing.T) *fixture {
	t.Helper()
	awaitProvisioned(t, f.nested, &f.nested.Status.Initialization)
	edit(t, f.cluster, func() { f.cluster.Spec.ControlPlaneEndpoint = f.nested.Spec.ControlPlaneEndpoint })
	editStatus(t, f.cluster, func() { f.cluster.Status.Initialization.InfrastructureProvisioned = new(true) })
	return f
}

func provisioned(t *testing.T) *fixture {
	t.Helper()
	return newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{}).provision(t)
}

// addControlPlane adds one that is paused, so that the tenant does not start early and its test makes the Machines.
func (f *fixture) addControlPlane(t *testing.T, placement infrav1.Placement) *controlplanev1.KubeadmControlPlane {
	template, controlPlane := newControlPlane(f.cluster.Namespace, f.cluster.Name)
	template.Spec.Template.Spec.Placement = placement
	controlPlane.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
	create(t, template, controlPlane)
	return controlPlane
}

func newControlPlane(namespace, name string) (*infrav1.NestedMachineTemplate, *controlplanev1.KubeadmControlPlane) {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
	template, controlPlane := &infrav1.NestedMachineTemplate{ObjectMeta: meta}, &controlplanev1.KubeadmControlPlane{ObjectMeta: meta}
	controlPlane.Spec.Version = "v1.34.3"
	controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{
		APIGroup: infrav1.GroupVersion.Group, Kind: "NestedMachineTemplate", Name: template.Name,
	}
	return template, controlPlane
}

func (f *fixture) inHost(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.nested.Spec.HostNamespace, Name: name}
}

func (f *fixture) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.nested.Spec.HostNamespace}}
}

type machineFixture struct {
	*fixture
	machine *clusterv1.Machine
	config  *bootstrapv1.KubeadmConfig
	infra   *infrav1.NestedMachine
}

// addMachine creates a control plane machine whose bootstrap data says "init".
func (f *fixture) addMachine(t *testing.T, changes ...func(*machineFixture)) *machineFixture {
	name := "cp-" + rand.String(8)
	meta := func() metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: f.cluster.Namespace, Name: name, Labels: map[string]string{
			clusterv1.ClusterNameLabel: f.cluster.Name, clusterv1.MachineControlPlaneLabel: "",
		}}
	}
	m := &machineFixture{f, &clusterv1.Machine{ObjectMeta: meta()}, &bootstrapv1.KubeadmConfig{ObjectMeta: meta()}, &infrav1.NestedMachine{ObjectMeta: meta()}}
	m.machine.Finalizers = []string{clusterv1.MachineFinalizer}
	m.machine.Spec = clusterv1.MachineSpec{
		ClusterName: f.cluster.Name, Version: "v1.34.3",
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "NestedMachine", Name: name},
		Bootstrap: clusterv1.Bootstrap{DataSecretName: &name, ConfigRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: name,
		}},
	}
	m.infra.Spec.Storage.ClassName = "allowed"
	m.config.Spec.ClusterConfiguration.EncryptionAlgorithm = bootstrapv1.EncryptionAlgorithmECDSAP256 // RSA keys would take most of the run
	for _, change := range changes {
		change(m)
	}

	create(t, bootstrapSecret(t, meta(), keys), m.config, m.machine)
	m.infra.OwnerReferences = ownedBy("Machine", m.machine)
	create(t, m.infra)
	return m
}

// bootstrapSecret returns bootstrap data that says "init".
func bootstrapSecret(t *testing.T, meta metav1.ObjectMeta, keys pki.Files) *corev1.Secret {
	input := &cloudinit.ControlPlaneInput{ClusterConfiguration: "kind: ClusterConfiguration", InitConfiguration: "kind: InitConfiguration"}
	input.AdditionalFiles = keyFiles(keys)
	data, err := cloudinit.NewInitControlPlane(input)
	require.NoError(t, err)
	return &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"format": []byte("cloud-config"), "value": data}}
}

func keyFiles(keys pki.Files) (files []bootstrapv1.File) {
	for _, file := range strings.Fields("ca.crt ca.key etcd/ca.crt etcd/ca.key front-proxy-ca.crt front-proxy-ca.key sa.pub sa.key") {
		files = append(files, bootstrapv1.File{Path: "/etc/kubernetes/pki/" + file, Content: string(keys[pki.SecretKey(file)])})
	}
	return files
}

// asMember makes a machine that has joined before, so that its test needs no etcd to join.
func asMember(m *machineFixture) {
	m.infra.Spec.ProviderID = names.ProviderID(m.nested.Spec.TenantID, m.machine.Name)
}

// addMember adds a running machine that did not bootstrap etcd.
func (f *fixture) addMember(t *testing.T) *machineFixture {
	return f.addMachine(t, asMember, func(m *machineFixture) {
		claim := m.claim()
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		f.pods.create(t, claim)
	}).run(t)
}

func (m *machineFixture) pod(which string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: m.inHost(names.Pod(m.machine.Name, which))}
}

func (m *machineFixture) claim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: m.inHost(m.machine.Name)}
}

func (m *machineFixture) replica(t require.TestingT) *host.Replica {
	replica, err := host.Tenant{Client: m.pods, APIReader: m.pods, Namespace: m.nested.Spec.HostNamespace}.FindReplica(context.Background(), m.machine.Name)
	require.NoError(t, err)
	require.NotNil(t, replica)
	return replica
}

func (m *machineFixture) awaitPod(t *testing.T, which string) *corev1.Pod {
	t.Helper()
	pod := m.pod(which)
	eventually(t, func(c *assert.CollectT) { m.pods.get(c, pod) })
	return pod
}

// report plays the kubelet: every container is ready, or the first is in the given state.
func (m *machineFixture) report(t *testing.T, which string, broken ...corev1.ContainerState) {
	t.Helper()
	pod := m.awaitPod(t, which)
	m.pods.editStatus(t, pod, func() {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		// No timeout that counts from the pod's readiness runs out, however slow the test.
		pod.Status.Conditions[0].LastTransitionTime = metav1.NewTime(time.Now().Add(time.Hour))
		for i, container := range pod.Spec.Containers {
			status := corev1.ContainerStatus{Name: container.Name, Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
			if i < len(broken) {
				status = corev1.ContainerStatus{Name: container.Name, State: broken[i]}
				pod.Status.Conditions[0].Status = corev1.ConditionFalse
			}
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		}
	})
}

func (m *machineFixture) run(t *testing.T) *machineFixture {
	t.Helper()
	m.report(t, names.APIPod)
	m.report(t, names.ControllersPod)
	awaitProvisioned(t, m.infra, &m.infra.Status.Initialization)
	// A machine is provisioned before it has its last pod, so the status may still be that earlier one.
	eventually(t, func(c *assert.CollectT) {
		get(c, m.infra)
		require.NotEmpty(c, m.infra.Status.AgentVersion)
	})
	return m
}

// volumeKept is false once the claim is deleted. With no controller to take off its protection, it never goes.
func (m *machineFixture) volumeKept(t require.TestingT) bool {
	claim := m.claim()
	m.pods.get(t, claim)
	return claim.DeletionTimestamp.IsZero()
}

// destroy deletes an object whatever its finalizers.
func destroy(t *testing.T, object client.Object) {
	t.Helper()
	remove(t, object)
	require.NoError(t, client.IgnoreNotFound(super.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
}

package controllers_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/paused"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/pki"
)

func eventually(t *testing.T, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 50*time.Millisecond)
}

// consistently gives the manager time to do what it must not.
func consistently(check func()) {
	for range 20 {
		check()
		time.Sleep(50 * time.Millisecond)
	}
}

func get(t require.TestingT, object client.Object) {
	require.NoError(t, super.Get(context.Background(), client.ObjectKeyFromObject(object), object))
}

func absent(object client.Object) bool {
	return apierrors.IsNotFound(super.Get(context.Background(), client.ObjectKeyFromObject(object), object))
}

func awaitGone(t *testing.T, object client.Object) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { require.True(c, absent(object)) })
}

func tryEdit(t *testing.T, object client.Object, change func(), options ...client.PatchOption) error {
	get(t, object)
	before := object.DeepCopyObject().(client.Object)
	change()
	return super.Patch(t.Context(), object, client.MergeFrom(before), options...)
}

func edit(t *testing.T, object client.Object, change func()) {
	t.Helper()
	require.NoError(t, tryEdit(t, object, change))
}

func editStatus(t *testing.T, object client.Object, change func()) {
	t.Helper()
	get(t, object)
	before := object.DeepCopyObject().(client.Object)
	change()
	require.NoError(t, super.Status().Patch(t.Context(), object, client.MergeFrom(before)))
}

func create(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		require.NoError(t, super.Create(t.Context(), object))
	}
}

func remove(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		require.NoError(t, super.Delete(t.Context(), object))
	}
}

// awaitReason waits for the Ready condition to have this reason, and all the text in its message.
func awaitReason(t *testing.T, object paused.ConditionSetter, reason string, text ...string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		get(c, object)
		message := conditions.GetMessage(object, infrav1.ReadyCondition)
		require.Equal(c, reason, conditions.GetReason(object, infrav1.ReadyCondition), message)
		for _, part := range text {
			require.Contains(c, message, part)
		}
	})
}

// awaitProvisioned waits for the rest of the status too, which the manager writes after the conditions.
func awaitProvisioned(t *testing.T, object paused.ConditionSetter, initialization *infrav1.Initialization) {
	t.Helper()
	awaitReason(t, object, infrav1.ReadyReason)
	eventually(t, func(c *assert.CollectT) {
		get(c, object)
		require.NotNil(c, initialization.Provisioned)
	})
}

func ownedBy(kind string, owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}}
}

func newNamespace(t *testing.T) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "t-"}}
	create(t, namespace)
	return namespace.Name
}

// fixture plays Cluster API for one tenant. Its objects keep a finalizer, as Cluster API's would.
type fixture struct {
	cluster *clusterv1.Cluster
	nested  *infrav1.NestedCluster
}

func newCluster(t *testing.T, namespace, name string, spec infrav1.NestedClusterSpec) *fixture {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: name}}
	f := &fixture{&clusterv1.Cluster{ObjectMeta: meta}, &infrav1.NestedCluster{ObjectMeta: *meta.DeepCopy(), Spec: spec}}
	f.cluster.Finalizers = []string{clusterv1.ClusterFinalizer}
	f.cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "NestedCluster", Name: name}
	f.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane", Name: name}
	create(t, f.cluster)
	f.nested.OwnerReferences = ownedBy("Cluster", f.cluster)
	create(t, f.nested)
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
	for _, change := range changes {
		change(m)
	}

	input := &cloudinit.ControlPlaneInput{ClusterConfiguration: "kind: ClusterConfiguration", InitConfiguration: "kind: InitConfiguration"}
	for _, file := range strings.Fields("ca.crt ca.key etcd/ca.crt etcd/ca.key front-proxy-ca.crt front-proxy-ca.key sa.pub sa.key") {
		input.AdditionalFiles = append(input.AdditionalFiles, bootstrapv1.File{Path: "/etc/kubernetes/pki/" + file, Content: string(keys[pki.SecretKey(file)])})
	}
	data, err := cloudinit.NewInitControlPlane(input)
	require.NoError(t, err)
	create(t, &corev1.Secret{ObjectMeta: meta(), Data: map[string][]byte{"format": []byte("cloud-config"), "value": data}}, m.config, m.machine)
	m.infra.OwnerReferences = ownedBy("Machine", m.machine)
	create(t, m.infra)
	return m
}

// asMember makes a machine that has joined before, since the suite has no etcd to join.
func asMember(m *machineFixture) {
	m.infra.Spec.ProviderID = names.ProviderID(m.nested.Spec.TenantID, m.machine.Name)
}

// addMember adds a running machine that is not the founder.
func (f *fixture) addMember(t *testing.T) *machineFixture {
	return f.addMachine(t, asMember, func(m *machineFixture) {
		claim := m.claim()
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		create(t, claim)
	}).run(t)
}

func (m *machineFixture) pod(which string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: m.inHost(names.Pod(m.machine.Name, which))}
}

func (m *machineFixture) claim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: m.inHost(m.machine.Name)}
}

func (m *machineFixture) record(t require.TestingT) *host.Machine {
	record, err := host.Tenant{Client: super, Live: super, Namespace: m.nested.Spec.HostNamespace}.FindMachine(context.Background(), m.machine.Name)
	require.NoError(t, err)
	require.NotNil(t, record)
	return record
}

func (m *machineFixture) awaitPod(t *testing.T, which string) *corev1.Pod {
	t.Helper()
	pod := m.pod(which)
	eventually(t, func(c *assert.CollectT) { get(c, pod) })
	return pod
}

// report plays the kubelet: every container is ready, or the first is in the given state.
func (m *machineFixture) report(t *testing.T, which string, broken ...corev1.ContainerState) {
	t.Helper()
	pod := m.awaitPod(t, which)
	editStatus(t, pod, func() {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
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
	return m
}

// volumeKept is false once the claim is deleted. With no controller to take off its protection, it never goes.
func (m *machineFixture) volumeKept(t require.TestingT) bool {
	claim := m.claim()
	get(t, claim)
	return claim.DeletionTimestamp.IsZero()
}

// destroy deletes an object whatever its finalizers.
func destroy(t *testing.T, object client.Object) {
	t.Helper()
	remove(t, object)
	require.NoError(t, client.IgnoreNotFound(super.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
}

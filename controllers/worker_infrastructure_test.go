package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

var cloudTemplate = infrav1.InfrastructureTemplateReference{APIGroup: infrav1.GroupVersion.Group, Kind: "CloudClusterTemplate", Name: "cloud"}

func (f *fixture) cloudObject(kind, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": cloudTemplate.APIGroup + "/v1", "kind": kind, "metadata": map[string]any{"namespace": f.cluster.Namespace, "name": name}, "spec": spec,
	}}
}

// withCloud returns a tenant that has all else that its workers need, and does not name cloudTemplate yet.
// Its test must not be parallel, because all tenants of the suite share one API server.
func withCloud(t *testing.T) *machineFixture {
	_, err := envtest.InstallCRDs(super.config, envtest.CRDInstallOptions{Paths: []string{"testdata/cloud-provider.yaml"}, ErrorIfPathMissing: true})
	require.NoError(t, err)
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "capn-system-worker-infrastructure"}}
	edit(t, role, func() { // no controller aggregates roles here
		role.Rules = []rbacv1.PolicyRule{
			{APIGroups: []string{cloudTemplate.APIGroup}, Resources: []string{"cloudclustertemplates"}, Verbs: []string{"get", "patch"}},
			{APIGroups: []string{cloudTemplate.APIGroup}, Resources: []string{"cloudclusters"}, Verbs: []string{"get", "create", "patch", "delete"}},
		}
	})
	f := withExternalWorkers(t, infrav1.Endpoint{Host: freshHost()}).provision(t)
	edit(t, f.nested, func() { f.nested.Spec.Workers.External.APIAddresses = []string{"192.0.2.9"} })
	m := f.addMachine(t).run(t)
	servers := &appsv1.Deployment{ObjectMeta: f.inHost(names.Konnectivity)}
	eventually(t, func(c *assert.CollectT) { get(c, servers) })
	editStatus(t, servers, func() {
		servers.Status = appsv1.DeploymentStatus{ObservedGeneration: servers.Generation, Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: 2}
	})
	f.awaitWorkersCanJoin(t, infrav1.ReadyReason)
	return m
}

// awaitWorkersCanJoin prompts a pass, since the manager only polls another provider's objects.
func (f *fixture) awaitWorkersCanJoin(t *testing.T, reason string, text ...string) {
	t.Helper()
	super.passesOver(f.nested).prompt(t)
	super.awaitCondition(t, f.nested, infrav1.WorkersCanJoinCondition, reason, text...)
}

func TestWorkerInfrastructureComesFromItsTemplateAndGoesAfterTheMachines(t *testing.T) {
	m := withCloud(t)
	edit(t, m.nested, func() { m.nested.Spec.Workers.External.InfrastructureTemplateRef = cloudTemplate })
	m.awaitWorkersCanJoin(t, infrav1.InvalidConfigurationReason, "has no CloudClusterTemplate cloud")
	template := m.cloudObject(cloudTemplate.Kind, cloudTemplate.Name, map[string]any{"template": map[string]any{"spec": map[string]any{"region": "north"}}})

	create(t, template)

	m.awaitWorkersCanJoin(t, infrav1.WaitingForWorkerInfrastructureReason, "Waiting for CloudCluster real")
	awaitReason(t, m.nested, infrav1.ReadyReason)
	object, endpoint := m.cloudObject("CloudCluster", m.cluster.Spec.InfrastructureRef.Name, nil), m.nested.Spec.ControlPlaneEndpoint
	get(t, object)
	assert.Equal(t, ownedBy("Cluster", m.cluster), object.GetOwnerReferences())
	assert.Equal(t, m.cluster.Name, object.GetLabels()[clusterv1.ClusterNameLabel])
	assert.Equal(t, map[string]any{"region": "north", "controlPlaneEndpoint": map[string]any{"host": endpoint.Host, "port": int64(endpoint.Port)}}, object.Object["spec"])
	get(t, template)
	assert.Contains(t, template.GetLabels(), clusterctlv1.ClusterctlMoveLabel)

	for _, tc := range []struct{ status, reason, text string }{
		{`{"ready": true}`, infrav1.ReadyReason, ""},
		{`{"conditions": [{"type": "Ready", "status": "False", "message": "no quota"}]}`, infrav1.WaitingForWorkerInfrastructureReason, "no quota"},
		{`{"ready": null, "conditions": null, "initialization": {"provisioned": true}}`, infrav1.ReadyReason, ""},
	} {
		require.NoError(t, super.Status().Patch(t.Context(), object, mergePatch(t, `{"status": `+tc.status+`}`)))
		m.awaitWorkersCanJoin(t, tc.reason, tc.text)
	}

	edit(t, object, func() { object.SetFinalizers([]string{"example.com/cloud"}) })
	remove(t, m.cluster, m.nested)
	awaitReason(t, m.nested, infrav1.DeletingReason, "Waiting for the Machines to be deleted before CloudCluster real")
	get(t, object)
	assert.Nil(t, object.GetDeletionTimestamp())
	destroy(t, m.infra)
	destroy(t, m.machine)
	awaitReason(t, m.nested, infrav1.DeletingReason, "Waiting for CloudCluster real to be deleted")
	edit(t, object, func() { object.SetFinalizers(nil) })
	assert.True(t, absent(object))
	finishDeletion(t, m.namespace())
	awaitGone(t, m.nested)
}

func TestAnothersWorkerInfrastructureIsLeftAloneUntilHandedOver(t *testing.T) {
	m := withCloud(t)
	object := m.cloudObject("CloudCluster", m.nested.Name, map[string]any{"region": "south"})
	create(t, object, m.cloudObject(cloudTemplate.Kind, cloudTemplate.Name, map[string]any{"template": map[string]any{}}))
	version := object.GetResourceVersion()

	edit(t, m.nested, func() { m.nested.Spec.Workers.External.InfrastructureTemplateRef = cloudTemplate })

	m.awaitWorkersCanJoin(t, infrav1.InvalidConfigurationReason, "is not this tenant's", infrav1.WorkerInfrastructureAnnotation+"="+m.nested.Spec.TenantID)
	get(t, object)
	assert.Equal(t, version, object.GetResourceVersion())

	edit(t, object, func() {
		object.SetAnnotations(map[string]string{infrav1.WorkerInfrastructureAnnotation: m.nested.Spec.TenantID})
	})
	m.awaitWorkersCanJoin(t, infrav1.WaitingForWorkerInfrastructureReason)
	get(t, object)
	assert.Equal(t, ownedBy("Cluster", m.cluster), object.GetOwnerReferences())

	edit(t, object, func() { object.SetAnnotations(nil) })
	remove(t, m.cluster, m.nested)
	destroy(t, m.infra)
	destroy(t, m.machine)
	finishDeletion(t, m.namespace())
	assert.True(t, exists(t, object), "it was taken back")
}

func TestWorkerInfrastructureKeepsItsKind(t *testing.T) {
	t.Parallel()
	nested := &infrav1.NestedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: newNamespace(t), Name: "real"}}
	nested.Spec.Workers = infrav1.Workers{Type: infrav1.WorkersExternal, External: infrav1.ExternalWorkers{InfrastructureTemplateRef: cloudTemplate}}
	create(t, nested)
	ref := &nested.Spec.Workers.External.InfrastructureTemplateRef

	edit(t, nested, func() { ref.Name = "another" })
	for _, change := range []func(){
		func() { ref.Kind = "OtherClusterTemplate" }, func() { ref.APIGroup = "example.com" }, func() { *ref = infrav1.InfrastructureTemplateReference{} },
	} {
		require.ErrorContains(t, tryEdit(t, nested, change), "cannot be removed or get another kind")
	}
	require.ErrorContains(t, tryEdit(t, nested, func() { ref.Kind = "NestedClusterTemplate" }), "another provider's cluster template")
}

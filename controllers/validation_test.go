package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

func TestIdentityCannotBeChangedOrRemoved(t *testing.T) {
	t.Parallel()
	f := provisioned(t)
	spec := &f.nested.Spec
	for message, changes := range map[string][]func(){
		"tenantID ties the cluster to its data": {func() { spec.TenantID = "another-one" }, func() { spec.TenantID = "" }},
		"hostNamespace cannot be changed":       {func() { spec.HostNamespace = "kube-system" }, func() { spec.HostNamespace = "" }},
		"controlPlaneEndpoint is in the":        {func() { spec.ControlPlaneEndpoint.Port = 1 }, func() { spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{} }},
		"workers.type cannot be changed":        {func() { spec.Workers.Type = infrav1.WorkersVirtual }},
		"endpoint.type cannot be changed":       {func() { spec.Endpoint.Type = infrav1.EndpointNodePort }},
		"must be those of controlPlaneEndpoint": {func() { spec.Endpoint.Host = "api.example" }},
		"superCluster cannot be added":          {func() { spec.SuperCluster.KubeconfigSecretRef.Name = "s" }},
	} {
		for _, change := range changes {
			require.ErrorContains(t, tryEdit(t, f.nested, change), message)
		}
	}
	err := super.Patch(t.Context(), f.nested, client.RawPatch(types.MergePatchType, []byte(`{"spec":null}`)))
	require.ErrorContains(t, err, "tenantID ties the cluster to its data")
}

func TestBadValuesAreRefusedByField(t *testing.T) {
	t.Parallel()
	meta := metav1.ObjectMeta{Namespace: newNamespace(t), Name: "bad"}
	endpoint := func(e clusterv1.APIEndpoint) client.Object {
		return &infrav1.NestedCluster{ObjectMeta: meta, Spec: infrav1.NestedClusterSpec{ControlPlaneEndpoint: e}}
	}
	machine := func(s infrav1.MachineSettings) client.Object {
		return &infrav1.NestedMachine{ObjectMeta: meta, Spec: infrav1.NestedMachineSpec{MachineSettings: s}}
	}
	for message, object := range map[string]client.Object{
		"spec.hostNamespace":          &infrav1.NestedCluster{ObjectMeta: meta, Spec: infrav1.NestedClusterSpec{HostNamespace: "a.b"}},
		"set both host and port":      endpoint(clusterv1.APIEndpoint{Host: "api.example.com"}),
		"without a scheme or a port":  endpoint(clusterv1.APIEndpoint{Host: "https://api.example.com", Port: 443}),
		"size must be at least 256Mi": machine(infrav1.MachineSettings{Storage: infrav1.Storage{Size: new(resource.MustParse("8"))}}),
		"name the Secret":             machine(infrav1.MachineSettings{ImagePullSecrets: []corev1.LocalObjectReference{{}}}),
	} {
		require.ErrorContains(t, super.Create(t.Context(), object), message)
	}
}

func TestMachineTemplateIsImmutableExceptInATopologyDryRun(t *testing.T) {
	t.Parallel()
	template := &infrav1.NestedMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: newNamespace(t), Name: "t"}}
	create(t, template)
	change := func() { template.Spec.Template.Spec.Storage.ClassName = "other" }
	asTopology := func() {
		change()
		template.Annotations = map[string]string{clusterv1.TopologyDryRunAnnotation: ""}
	}

	eventually(t, func(c *assert.CollectT) { // a new policy takes a moment to load
		require.ErrorContains(c, tryEdit(t, template, change, client.DryRunAll), "create a new NestedMachineTemplate")
	})
	require.ErrorContains(t, tryEdit(t, template, change), "create a new NestedMachineTemplate")
	require.ErrorContains(t, tryEdit(t, template, asTopology), "create a new NestedMachineTemplate")
	require.NoError(t, tryEdit(t, template, asTopology, client.DryRunAll))
	require.NoError(t, tryEdit(t, template, func() { template.Labels = map[string]string{"a": "b"} }))

	machine := &infrav1.NestedMachine{ObjectMeta: metav1.ObjectMeta{Namespace: template.Namespace, Name: "m"}}
	create(t, machine)
	require.ErrorContains(t, tryEdit(t, machine, func() { machine.Spec.Placement.PriorityClassName = "high" }), "spec is immutable")
}

func TestManagerIsConfinedToHostNamespaces(t *testing.T) {
	t.Parallel()
	elsewhere := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: newNamespace(t)}}
	meta := metav1.ObjectMeta{Namespace: elsewhere.Name, Name: "x"}
	const refusal = "may write only to host namespaces"

	eventually(t, func(c *assert.CollectT) { // a new policy takes a moment to load
		require.ErrorContains(c, super.asManager.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta}, client.DryRunAll), refusal)
	})
	require.ErrorContains(t, super.asManager.Create(t.Context(), &corev1.Secret{ObjectMeta: meta}), refusal)
	require.ErrorContains(t, super.asManager.Delete(t.Context(), elsewhere), refusal)
	label := func(key string) client.Patch {
		return client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+key+`":"privileged"}}}`))
	}
	require.ErrorContains(t, super.asManager.Patch(t.Context(), elsewhere, label(infrav1.TenantLabel)), refusal)
	require.ErrorContains(t, super.asManager.Patch(t.Context(), provisioned(t).namespace(), label("pod-security.kubernetes.io/enforce")), "must enforce Pod Security")
	theirs := &corev1.Secret{ObjectMeta: meta}
	create(t, theirs)
	require.ErrorContains(t, super.asManager.Patch(t.Context(), theirs, client.RawPatch(types.MergePatchType, []byte(`{"stringData":{"a":"b"}}`))), refusal)
	require.ErrorContains(t, super.asManager.Delete(t.Context(), theirs), refusal)
	require.ErrorContains(t, super.asManager.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: "capn-manager"}}), refusal)
	require.True(t, apierrors.IsForbidden(super.asManager.List(t.Context(), &corev1.SecretList{})))
}

func TestClusterTemplateEnforcesNoPolicyOfItsOwn(t *testing.T) {
	t.Parallel()
	template := &infrav1.NestedClusterTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: newNamespace(t), Name: "t"}}

	create(t, template)

	assert.Empty(t, template.Spec.Template.Spec.DeletionPolicy)
	assert.Empty(t, template.Spec.Template.Spec.TenantAccess)
}

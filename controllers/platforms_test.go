package controllers_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// allows reads a policy's egress as a plugin does that sees a Service's own address, and so resolves no selector.
func allows(network *networkingv1.NetworkPolicy, address string, port int32) bool {
	return slices.ContainsFunc(network.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool {
		return slices.ContainsFunc(rule.Ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port.IntVal == port }) &&
			slices.ContainsFunc(rule.To, func(peer networkingv1.NetworkPolicyPeer) bool {
				return peer.IPBlock != nil && netip.MustParsePrefix(peer.IPBlock.CIDR).Contains(netip.MustParseAddr(address))
			})
	})
}

func TestNetworkPoliciesHoldOnEveryPlugin(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	f.addMachine(t, func(m *machineFixture) { m.config.Spec.InitConfiguration.LocalAPIEndpoint.BindPort = 7443 }).run(t)
	worker := f.addMachine(t, asWorker)
	worker.awaitPod(t, names.WorkerPod)
	superAPI := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes"}}
	endpoint, agent := &corev1.Service{ObjectMeta: f.inHost(names.EndpointService)}, &corev1.Service{ObjectMeta: f.inHost(worker.machine.Name)}
	for _, service := range []*corev1.Service{superAPI, endpoint, agent} {
		get(t, service)
	}

	eventually(t, func(c *assert.CollectT) {
		var all networkingv1.NetworkPolicyList
		require.NoError(c, super.List(t.Context(), &all, client.MatchingLabels{infrav1.TenantLabel: f.nested.Spec.TenantID}))
		byName := map[string]*networkingv1.NetworkPolicy{}
		for _, network := range all.Items {
			if byName[network.Name] == nil || network.Namespace != f.nested.Spec.HostNamespace {
				byName[network.Name] = &network
			}
			text, err := yaml.Marshal(network.Spec)
			require.NoError(c, err)
			require.NotRegexp(c, `port: \D`, string(text), "OVN-Kubernetes takes a named port for all ports, or for none")
		}
		require.Len(c, byName, 8)
		for _, caller := range []string{"vn-agent", "workers", names.Syncer} {
			require.True(c, allows(byName[caller], superAPI.Spec.ClusterIP, 443), caller)
			require.True(c, allows(byName[caller], "192.0.2.1", superAPI.Spec.Ports[0].TargetPort.IntVal), caller)
		}
		require.True(c, allows(byName["default"], endpoint.Spec.ClusterIP, names.InClusterPort))
		require.True(c, allows(byName["default"], agent.Spec.ClusterIP, names.AgentPort))
		require.False(c, allows(byName["default"], superAPI.Spec.ClusterIP, 443))
		require.Equal(c, []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt(7443)), Protocol: new(corev1.ProtocolTCP)}}, byName["apiserver"].Spec.Ingress[0].Ports)
	})
}

// superClusterWith registers a new cluster that serves this kind, as the platform does that it stands for.
func superClusterWith(t *testing.T, group, version, kind, plural string) registration {
	s := emptySuperCluster(t)
	_, err := envtest.InstallCRDs(s.config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural}, Scope: apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}}})
	require.NoError(t, err)
	return super.register(t, s, rand.String(8), "", 1)
}

func TestCiliumIsToldOfTheAPIServers(t *testing.T) {
	t.Parallel()
	r := superClusterWith(t, "cilium.io", "v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies")

	f := newCluster(t, newNamespace(t), "demo", placedBy(r.byName())).awaitPlace(t, r)

	rules := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "cilium.io/v2", "kind": "CiliumNetworkPolicy"}}
	require.NoError(t, r.pods.Get(t.Context(), client.ObjectKey{Namespace: f.nested.Spec.HostNamespace, Name: "super-api"}, rules))
	text, err := yaml.Marshal(rules.Object["spec"])
	require.NoError(t, err)
	assert.YAMLEq(t, fmt.Sprintf(`{endpointSelector: {matchExpressions: [{key: %s, operator: In, values: [controllers, worker, syncer]}]},
  egress: [{toEntities: [kube-apiserver], toPorts: [{ports: [{port: "%d", protocol: TCP}]}]}]}`, infrav1.PodLabel, netip.MustParseAddrPort(address(r.pods.config)).Port()), string(text))
	written := rules.GetResourceVersion()
	consistently(t, func() {
		r.pods.get(t, rules)
		require.Equal(t, written, rules.GetResourceVersion())
	}, super.passesOver(f.nested))
}

func TestPodsRunAsWhomOpenShiftAssigns(t *testing.T) {
	t.Parallel()
	r := superClusterWith(t, "security.openshift.io", "v1", "SecurityContextConstraints", "securitycontextconstraints")
	spec := placedBy(r.byName())
	spec.Workers.Type = infrav1.WorkersVirtual
	f := newCluster(t, newNamespace(t), "demo", spec)
	assign := func(namespace *corev1.Namespace, users string) {
		r.pods.edit(t, namespace, func() {
			namespace.Annotations[host.UserRangeAnnotation], namespace.Annotations["openshift.io/sa.scc.mcs"] = users, "s0:c26,c5"
		})
	}

	awaitReason(t, f.nested, infrav1.StartingReason, host.UserRangeAnnotation)
	assign(f.namespace(), "1000680000/10000")
	m := f.awaitPlace(t, r).addMachine(t).run(t)
	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.StartingReason, host.UserRangeAnnotation)
	assign(f.workloadNamespace(), "1000690000/10000")

	syncer := &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)}
	eventually(t, func(c *assert.CollectT) { r.pods.get(c, syncer) })
	api := m.awaitPod(t, names.APIPod)
	for _, pod := range []corev1.PodSpec{api.Spec, m.awaitPod(t, names.ControllersPod).Spec, syncer.Spec.Template.Spec} {
		assert.Equal(t, []int64{1000680000, 1000680000}, []int64{*pod.SecurityContext.RunAsUser, *pod.SecurityContext.FSGroup})
	}
	assert.Equal(t, "s0:c26,c5", api.Spec.SecurityContext.SELinuxOptions.Level)
	assert.Contains(t, fmt.Sprint(syncer.Spec.Template.Annotations), `"user":1000690000`, "CoreDNS runs in the workload namespace")
}

// It is not parallel, because every tenant would be offered its zone.
func TestClassThatBindsAtOnceGivesMachinesNoZone(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "zonal-", Labels: map[string]string{corev1.LabelTopologyZone: "a"}}}
	create(t, node)
	defer remove(t, node)
	edit(t, node, func() { node.Spec.Taints = nil })
	editStatus(t, node, func() {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	})
	f := provisioned(t)
	f.addControlPlane(t, infrav1.Placement{})
	awaitZones := func(want int) {
		eventually(t, func(c *assert.CollectT) {
			f.nested.Status.FailureDomains = nil
			get(c, f.nested)
			require.Len(c, f.nested.Status.FailureDomains, want)
		})
	}
	awaitZones(1)

	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "at-once", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}}, Provisioner: "example.com/zonal",
	}
	create(t, class)
	defer remove(t, class)

	awaitZones(0)
}

func TestPlatformsIdentityNeedsThePolicysLeave(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	m.addStoreSecret(t)
	store := noStore
	store.CredentialsSecretName = ""

	restore := m.requestRestore(t, "undo", infrav1.NestedRestoreSpec{Stored: &infrav1.StoredBackup{Store: store, Object: "teams/another/backup.age"}})

	awaitReason(t, restore, infrav1.InvalidConfigurationReason, "credentialsSecretName", "backups.platformStores")
	super.setPolicy(t, m.nested.Namespace, infrav1.PolicyRules{Backups: infrav1.BackupPolicy{PlatformStores: []infrav1.PlatformStore{
		{Endpoint: store.Endpoint, Bucket: store.Bucket, Prefix: "teams/{namespace}"},
	}}})
	awaitReason(t, restore, infrav1.InvalidConfigurationReason, "under teams/"+m.nested.Namespace+"/")
}

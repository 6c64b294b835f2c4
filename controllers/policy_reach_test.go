package controllers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestAuthorHoldsOffNoPolicy(t *testing.T) {
	t.Parallel()
	annotate := func(t *testing.T, f *fixture, key string) {
		edit(t, f.nested, func() { metav1.SetMetaDataAnnotation(&f.nested.ObjectMeta, key, "") })
	}
	pause := func(t *testing.T, f *fixture) {
		f.setPaused(t, super, true)
		super.awaitCondition(t, f.nested, clusterv1.PausedCondition, clusterv1.PausedReason)
	}
	for way, holdOff := range map[string]func(*testing.T, *fixture){
		"a paused Cluster": pause,
		"a paused NestedCluster": func(t *testing.T, f *fixture) {
			annotate(t, f, clusterv1.PausedAnnotation)
			super.awaitCondition(t, f.nested, clusterv1.PausedCondition, clusterv1.PausedReason)
		},
		"a NestedCluster that is managed elsewhere": func(t *testing.T, f *fixture) { annotate(t, f, clusterv1.ManagedByAnnotation) },
		"a deleted NestedCluster": func(t *testing.T, f *fixture) {
			remove(t, f.nested)
			awaitReason(t, f.nested, infrav1.DeletingReason, "still uses this object")
		},
		"a paused and deleted NestedCluster": func(t *testing.T, f *fixture) {
			pause(t, f)
			remove(t, f.nested)
		},
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := virtualTenantIn(t, newNamespace(t))
			f.addMachine(t).run(t)
			f.awaitSyncer(t)
			holdOff(t, f)

			super.setPolicy(t, f.nested.Namespace, rulesFrom(t, "{trustedTenants: true, hostNamespace: {quota: {pods: 9}}, workloads: {quota: {pods: 8}, endpointRanges: [192.0.2.0/25]}}"))

			awaitHard(t, &corev1.ResourceQuota{ObjectMeta: f.inHost("default")}, corev1.ResourcePods, "9")
			awaitHard(t, &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: f.workloadNamespace().Name, Name: "default"}}, corev1.ResourcePods, "8")
			eventually(t, func(c *assert.CollectT) {
				syncer := &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)}
				get(c, syncer)
				require.Contains(c, fmt.Sprint(syncer.Spec.Template.Annotations), "192.0.2.0/25")
			})
		})
	}
}

func TestPauseBringsBackNothingThatADeletionHasStopped(t *testing.T) {
	t.Parallel()
	f := virtualTenantIn(t, newNamespace(t))
	f.addMachine(t).run(t)
	f.awaitSyncer(t)
	f.setPaused(t, super, true)
	super.awaitCondition(t, f.nested, clusterv1.PausedCondition, clusterv1.PausedReason)
	edit(t, f.cluster, func() { f.cluster.Finalizers = []string{"example.com/test"} })
	remove(t, f.cluster)
	remove(t, f.nested)
	syncer := &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)}
	consistently(t, func() { get(t, syncer) }, super.passesOver(f.nested)) // until no pass is left that began before the deletion

	remove(t, syncer)

	consistently(t, func() { require.True(t, absent(syncer)) }, super.passesOver(f.nested))
}

func TestTeamHasNoMoreTenantsThanItsPolicyAllows(t *testing.T) {
	t.Parallel()
	namespace := namespaceWith(t, infrav1.PolicyRules{MaxTenants: new(int32(2))})
	var burst []*fixture
	for i := range 6 {
		burst = append(burst, newCluster(t, namespace, fmt.Sprint("demo-", i), infrav1.NestedClusterSpec{}))
	}

	eventually(t, func(c *assert.CollectT) {
		reasons := map[string]int{}
		for _, f := range burst {
			get(c, f.nested)
			reasons[conditions.GetReason(f.nested, infrav1.ReadyCondition)]++
		}
		require.Equal(c, map[string]int{infrav1.ReadyReason: 2, infrav1.TooManyTenantsReason: 4}, reasons)
	})
}

func TestSyncersReportReachesTheOperator(t *testing.T) {
	t.Parallel()
	f := virtualTenantIn(t, newNamespace(t))
	eventually(t, func(c *assert.CollectT) { get(c, f.workloadNamespace()) })

	create(t, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.workloadNamespace().Name, Name: translate.Report, Labels: map[string]string{infrav1.TenantLabel: f.nested.Spec.TenantID}},
		Data:       map[string]string{translate.ProblemsKey: `[{"Field": "workloads.sharedImages", "Text": "these pods"}]`},
	})

	f.awaitExcess(t, "workloads.sharedImages: these pods")
}

// It is not parallel, because it writes to the tenant that all tests share.
func TestStricterPolicyKeepsTheKonnectivityServers(t *testing.T) {
	const image = "private.example/proxy-server:v1"
	f := withExternalWorkers(t, infrav1.Endpoint{Type: infrav1.EndpointNodePort, Host: "known.example.com"})
	super.setPolicy(t, f.nested.Namespace, rulesFrom(t, "imageRepositories: ['*']"))
	edit(t, f.nested, func() { f.nested.Spec.Workers.External.Konnectivity.ServerImage = image })
	f.provision(t).addMachine(t).run(t)
	servers := &appsv1.Deployment{ObjectMeta: f.inHost(names.Konnectivity)}
	awaitServers := func() { eventually(t, func(c *assert.CollectT) { get(c, servers) }) }
	awaitServers()

	super.setPolicy(t, f.nested.Namespace, infrav1.PolicyRules{})
	f.awaitExcess(t, "konnectivity.serverImage")
	remove(t, servers)

	awaitServers()
	edit(t, f.nested, func() { f.nested.Spec.Workers.External.Konnectivity.ServerImage = image + "-other" })
	super.awaitCondition(t, f.nested, infrav1.WorkersCanJoinCondition, infrav1.InvalidConfigurationReason, "imageRepositories")
}

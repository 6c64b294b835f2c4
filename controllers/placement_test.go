package controllers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

func TestBurstOfTenantsExceedsNoLimit(t *testing.T) {
	t.Parallel()
	a, b := registeredPair(t, 3, 2)
	namespace := newNamespace(t)
	var burst []*fixture
	for i := range 12 {
		choice := []infrav1.SuperCluster{a.byRegion(), a.byRegion(), a.byName()}[i%3]
		burst = append(burst, newCluster(t, namespace, fmt.Sprint("burst-", i), placedBy(choice)))
	}
	awaitPlaced := func(want int) (selecting *fixture) {
		eventually(t, func(c *assert.CollectT) {
			reasons := map[string]int{}
			for _, f := range burst {
				get(c, f.nested)
				reasons[conditions.GetReason(f.nested, infrav1.ReadyCondition)]++
				if f.nested.Spec.SuperCluster.Name == "" {
					selecting = f
				}
			}
			require.Equal(c, map[string]int{infrav1.ReadyReason: want, infrav1.WaitingForSuperClusterReason: len(burst) - want}, reasons)
		})
		return selecting
	}

	awaitReason(t, awaitPlaced(5).nested, infrav1.WaitingForSuperClusterReason, a.Name+" is full, with a maxTenants of 3", b.Name+" is full")
	a.awaitRoom(t, 3, 0)
	b.awaitRoom(t, 2, 0)

	a.change(t, func(spec *infrav1.NestedSuperClusterSpec) { spec.Cordoned, spec.MaxTenants = true, 100 })
	b.change(t, func(spec *infrav1.NestedSuperClusterSpec) { spec.MaxTenants = 3 })

	waiting := awaitPlaced(6)
	awaitReason(t, waiting.nested, infrav1.WaitingForSuperClusterReason, a.Name+" is cordoned", b.Name+" is full")
	assert.Len(t, a.hostNamespaces(t), 3)
	assert.Len(t, b.hostNamespaces(t), 3)

	remove(t, waiting.cluster, waiting.nested)
	awaitGone(t, waiting.nested)
}

func TestChoiceIsMadeOnceAmongWhatThePolicyAllows(t *testing.T) {
	t.Parallel()
	a, b := registeredPair(t, 5, 9)
	edit(t, a.NestedSuperCluster, func() { a.Labels["tier"] = "gold" })
	gold := infrav1.PolicyRules{SuperClusters: infrav1.SuperClusterPolicy{
		ManagementCluster: new(false), Selectors: []metav1.LabelSelector{{MatchLabels: map[string]string{"tier": "gold"}}},
	}}
	confined := namespaceWith(t, gold)

	f := newCluster(t, builtInNamespace(t), "roomiest", placedBy(b.byRegion())).awaitPlace(t, b)
	allowed := newCluster(t, confined, "allowed", placedBy(b.byRegion())).awaitPlace(t, a)
	awaitReason(t, newCluster(t, confined, "named", placedBy(b.byName())).nested, infrav1.SuperClusterNotAllowedReason, "spec.superCluster.name", "superClusters.selectors")
	awaitReason(t, newCluster(t, confined, "local", infrav1.NestedClusterSpec{}).nested, infrav1.SuperClusterNotAllowedReason, "superClusters.managementCluster")
	awaitReason(t, newCluster(t, confined, "typo", placedBy(infrav1.SuperCluster{Name: "absent"})).nested, infrav1.SuperClusterNotRegisteredReason)
	assert.Len(t, b.hostNamespaces(t), 1)

	// Neither more room elsewhere nor the manifest from Git, which has only the selector, moves a tenant.
	a.change(t, func(spec *infrav1.NestedSuperClusterSpec) { spec.MaxTenants = 100 })
	b.change(t, func(spec *infrav1.NestedSuperClusterSpec) { spec.Cordoned = true })
	fromGit := fmt.Sprintf(`{"apiVersion":%q,"kind":"NestedCluster","spec":{"superCluster":{"selector":{"matchLabels":{%q:%q}}}}}`,
		infrav1.GroupVersion, regionLabel, b.Labels[regionLabel])
	require.NoError(t, super.Patch(t.Context(), f.nested, client.RawPatch("application/apply-patch+yaml", []byte(fromGit)), client.FieldOwner("git"), client.ForceOwnership))
	for _, name := range []string{"", a.Name} {
		changed := f.nested.DeepCopy()
		require.ErrorContains(t, tryEdit(t, changed, func() { changed.Spec.SuperCluster.Name = name }), "says where the cluster's data is")
	}
	m := f.awaitPlace(t, b).addMachine(t, withDefaultClass).run(t)
	assert.NotEmpty(t, m.awaitPod(t, names.APIPod).Spec.ImagePullSecrets, "a registered cluster is the operator's")
	var secrets corev1.SecretList
	require.NoError(t, super.List(t.Context(), &secrets, client.InNamespace(f.nested.Namespace)))
	for _, secret := range secrets.Items {
		assert.NotContains(t, string(secret.Data["value"]), "token", "the team's namespace has no credentials of the super cluster")
	}

	gold.SuperClusters.Selectors = []metav1.LabelSelector{}
	super.setPolicy(t, confined, gold)
	super.awaitCondition(t, allowed.nested, infrav1.WithinPolicyCondition, infrav1.ExceedsPolicyReason, "NestedSuperCluster "+a.Name)
	awaitReason(t, allowed.nested, infrav1.ReadyReason)
}

// It is not parallel, because a search for data waits for every registered cluster, and other tests break theirs.
func TestRetainedDataIsFoundWhereverThereIsMoreRoom(t *testing.T) {
	a, b := registeredPair(t, 1, 9)
	spec := placedBy(a.byName())
	spec.DeletionPolicy = infrav1.DeletionPolicyRetain
	m := newCluster(t, newNamespace(t), "demo", spec).awaitPlace(t, a).addMachine(t).run(t)
	remove(t, m.cluster, m.machine, m.infra, m.nested)
	awaitGone(t, m.nested)
	destroy(t, m.cluster)

	spec.SuperCluster, spec.TenantID = a.byRegion(), m.nested.Spec.TenantID
	again := newCluster(t, m.nested.Namespace, "demo", spec)
	spec.TenantID = "mistyped-id"
	mistyped := newCluster(t, newNamespace(t), "demo", spec)

	eventually(t, func(c *assert.CollectT) {
		get(c, again.nested)
		require.Equal(c, a.Name, again.nested.Spec.SuperCluster.Name)
	})
	awaitReason(t, mistyped.nested, infrav1.HostNamespaceLostReason, "no empty tenant will start")
	assert.Empty(t, b.hostNamespaces(t))
}

func TestRegistrationGuardsItsTenants(t *testing.T) {
	t.Parallel()
	a, b := registeredPair(t, 1, 1)
	f := newCluster(t, newNamespace(t), "demo", placedBy(a.byName())).awaitPlace(t, a)
	twin := super.register(t, a.pods, a.Name+"-twin", "elsewhere", 100)
	awaitReason(t, twin.NestedSuperCluster, infrav1.DuplicateReason, a.Name)
	awaitReason(t, newCluster(t, newNamespace(t), "demo", placedBy(twin.byName())).nested, infrav1.WaitingForSuperClusterReason, infrav1.DuplicateReason)
	remove(t, twin.NestedSuperCluster)
	awaitGone(t, twin.NestedSuperCluster)

	// In the wrong cluster the tenant would seem to be gone.
	useKubeconfig := func(data map[string][]byte) {
		edit(t, a.secret, func() { a.secret.Data = data })
		edit(t, a.NestedSuperCluster, func() { a.Annotations = map[string]string{"rotated": rand.String(8)} })
	}
	useKubeconfig(b.secret.Data)
	awaitReason(t, a.NestedSuperCluster, infrav1.SuperClusterChangedReason, f.nested.Namespace+"/demo")
	awaitReason(t, f.nested, infrav1.SuperClusterChangedReason)
	assert.Empty(t, b.hostNamespaces(t))

	useKubeconfig(map[string][]byte{"value": []byte("not: [a kubeconfig")})
	awaitReason(t, a.NestedSuperCluster, infrav1.InvalidConfigurationReason, "spec.kubeconfigSecretRef")
	awaitReason(t, f.nested, infrav1.SuperClusterUnreachableReason, "NestedSuperCluster "+a.Name)

	useKubeconfig(a.pods.managerKubeconfig(t))
	awaitReason(t, f.nested, infrav1.ReadyReason)

	remove(t, a.NestedSuperCluster)
	awaitReason(t, a.NestedSuperCluster, infrav1.DeletingReason, f.nested.Namespace+"/demo")
	remove(t, f.cluster, f.nested)
	eventually(t, func(c *assert.CollectT) { require.Empty(c, a.hostNamespaces(c)) })
}

func TestPlacementSurvivesAMove(t *testing.T) {
	t.Parallel()
	a, b := registeredPair(t, 1, 1)
	source := newCluster(t, newNamespace(t), "demo", placedBy(a.byRegion())).awaitPlace(t, a).addMachine(t).run(t)
	pod := source.awaitPod(t, names.APIPod)
	eventually(t, func(c *assert.CollectT) { get(c, source.gate()) })
	other.register(t, b.pods, b.Name, b.Labels[regionLabel], 100)
	source.pauseForMove(t)

	target := source.copyTo(t, other)
	target.pods = a.pods

	target.awaitGate(t, "has no NestedSuperCluster "+a.Name)
	other.register(t, a.pods, a.Name, "another", 1) // it is full, and the selector no longer selects it
	target.awaitGate(t, "")
	source.deleteForMove(t)
	target.setPaused(t, other, false)
	target.resume(t)
	target.recover(t)
	assert.Equal(t, pod.UID, target.awaitPod(t, names.APIPod).UID)
	assert.Empty(t, b.hostNamespaces(t))
}

//go:build slow

package stories

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

// This story needs the second sandbox, so it does not run beside others.
func TestTenantsSpreadOverSuperClusters(t *testing.T) {
	here, elsewhere := story.Connect(t), story.Another(t, "--unenforced")
	near, far := here.Register(t, here, 2), here.Register(t, elsewhere, 2)
	place := func(tenant *story.Tenant) *story.Tenant {
		tenant.NestedCluster.Spec.SuperCluster.Selector = &metav1.LabelSelector{MatchLabels: near.Labels}
		tenant.NestedCluster.Spec.Endpoint.Type = infrav1.EndpointLoadBalancer
		tenant.Create(t)
		return tenant
	}
	awaitPlace := func(tenant *story.Tenant, want *infrav1.NestedSuperCluster, pods story.Management) {
		tenant.AwaitReadiness(t, "Ready: ")
		require.Equal(t, want.Name, tenant.NestedCluster.Spec.SuperCluster.Name)
		tenant.Remote = pods.Client
	}

	t.Log("each tenant goes where there is most room, and among equals to the first by name")
	first := place(here.NewTenant(t, "first", 2).WithWorkers(t, 1, story.Version))
	awaitPlace(first, far, elsewhere)
	second := place(here.NewTenant(t, "second", 1))
	awaitPlace(second, near, here)
	for _, tenant := range []*story.Tenant{first, second} {
		tenant.Converge(t)
		tenant.Login(t)
		assert.Len(t, tenant.Pods(t), 2)
	}

	t.Log("capn connect forwards a port through the context of the tenant's super cluster")
	connect := []string{"env", "KUBECONFIG=" + here.KubeconfigFile() + ":" + elsewhere.KubeconfigFile(), "bin/capn", "connect", first.Name, "-n", first.Namespace, "--forward=always"}
	refusal, err := story.Try("", append(connect, "--", "true")...)
	require.Error(t, err)
	assert.Contains(t, refusal, "--super-context")
	superContext := strings.TrimSpace(story.Run(t, "", elsewhere.Command("kubectl", "config", "current-context")...))
	assert.Contains(t, story.Run(t, "", append(connect, "--super-context", superContext, "--", "kubectl", "get", "nodes")...), first.Converge(t)[0])

	t.Log("a cordoned super cluster takes none, though it has room")
	story.Edit(t, here, far, func() { far.Spec.Cordoned = true })
	story.Edit(t, here, near, func() { near.Spec.MaxTenants = 1 })
	third := place(here.NewTenant(t, "third", 1))
	here.AwaitCondition(t, third.NestedCluster, infrav1.ReadyCondition, infrav1.WaitingForSuperClusterReason, far.Name+" is cordoned", near.Name+" is full")
	here.KillManager(t)
	story.Edit(t, here, near, func() { near.Spec.MaxTenants = 2 })
	awaitPlace(third, near, here)
	story.Eventually(t, "the super clusters count their tenants", func(c *assert.CollectT) {
		for registration, tenants := range map[*infrav1.NestedSuperCluster]int32{near: 2, far: 1} {
			require.NoError(c, here.Get(t.Context(), client.ObjectKeyFromObject(registration), registration))
			require.Equal(c, []int32{tenants, 0}, []int32{*registration.Status.Tenants, *registration.Status.Room})
		}
	})

	t.Log("no workload starts where NetworkPolicy is ignored, until the operator runs the condition's remedy")
	here.AwaitCondition(t, first.NestedCluster, infrav1.SyncerReadyCondition, infrav1.NetworkPolicyNotEnforcedReason)
	assert.Empty(t, first.Workloads(t))
	_, remedy, _ := strings.Cut(conditions.GetMessage(first.NestedCluster, infrav1.SyncerReadyCondition), "can run: ")
	created, _, _ := strings.Cut(story.Run(t, "", "sh", "-c", remedy), " ")
	t.Cleanup(func() { story.Run(t, "", "kubectl", "delete", created) })
	first.ConvergeWorkers(t)

	t.Log("capn check would have said so")
	results := runCheck(t, elsewhere, "--storage-class=absent")
	assert.Contains(t, results["NetworkPolicy"].Message, "NetworkPolicy is not enforced")
	assert.Contains(t, results["Volume"].Message, "no StorageClass absent")
}

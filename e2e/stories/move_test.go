//go:build slow

package stories

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

// These stories need the second sandbox, so they do not run beside others.

func TestMoveLeavesPodsInANamedSuperCluster(t *testing.T) {
	here, elsewhere := story.Connect(t), story.Another(t)
	here.Register(t, here, 1)
	elsewhere.Register(t, here, 1)
	tenant := elsewhere.NewTenant(t, "stays", 4).WithWorkers(t, 1, story.OldVersion)
	tenant.Remote = here.Client
	tenant.NestedCluster.Spec.SuperCluster.Selector = &metav1.LabelSelector{}
	tenant.NestedCluster.Spec.Endpoint = infrav1.Endpoint{Type: infrav1.EndpointNodePort, Host: here.Sandbox.NodeIP()}
	startWeb(t, tenant, "stayed").Scale(t, 3)
	machines, workers := tenant.Converge(t), tenant.ConvergeWorkers(t)
	containers, workloads, writer := tenant.Containers(t), tenant.WorkloadContainers(t), tenant.Write(t)

	tenant.CallOffMove(t, here)
	assert.Equal(t, machines, tenant.Converge(t))
	assert.Equal(t, workers, tenant.ConvergeWorkers(t))
	tenant.Move(t, here)

	assert.Equal(t, machines, tenant.Converge(t))
	assert.Equal(t, containers, tenant.Containers(t))
	elsewhere.ShutDown(t)
	writer.RequireNoneFailed(t)

	writer = tenant.Write(t)
	tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })
	tenant.Converge(t)
	writer.RequireNoneFailedButAtHandover(t)
	assert.Equal(t, workers, tenant.ConvergeWorkers(t))
	assert.Equal(t, workloads, tenant.WorkloadContainers(t))
	awaitPage(t, tenant, "web/greeting", "stayed")
}

func TestMoveTakesTheDataAlong(t *testing.T) {
	here, elsewhere := story.Connect(t), story.Another(t)
	one, three := here.NewTenant(t, "one", 3), elsewhere.NewTenant(t, "three", 3)
	one.ControlPlane.Spec.Replicas = new(int32(1))
	one.Create(t) // it comes up while the other does
	three.Start(t, 3)
	one.Converge(t)
	one.Login(t)
	for _, tenant := range []*story.Tenant{one, three} {
		tenant.Follow(t, here, elsewhere)
		tenant.Fill(t, 100)
	}
	stored := map[*story.Tenant]map[string]types.UID{one: one.UIDs(t), three: three.UIDs(t)}

	require.True(t, t.Run("through an unreachable source and a dying manager", func(t *testing.T) {
		machines, containers := one.Converge(t), one.Containers(t)
		source, writer := *one, one.Write(t)
		require.NoError(t, here.Sandbox.Shun(t.Context(), elsewhere.Sandbox, true))

		out, err := one.TryMove(elsewhere)

		require.Error(t, err, out)
		assert.Contains(t, out, "the source does not answer. Make https://")
		assert.Equal(t, containers, one.Containers(t))
		writer.RequireNoneFailed(t)
		one.ReplacePods(t, one.Pods(t)) // the Cluster is still paused

		require.NoError(t, here.Sandbox.Shun(t.Context(), elsewhere.Sandbox, false))
		story.Edit(t, one.Client, one.Cluster, func() { one.Cluster.Spec.Paused = new(false) })
		assert.Equal(t, machines, one.Converge(t))
		writer = one.Write(t)
		moved := make(chan struct{})
		go func() {
			defer close(moved)
			out, err = source.TryMove(elsewhere)
		}()
		one.Management = elsewhere
		require.Eventually(t, func() bool { return strings.Contains(one.Readiness(t), "The tenant is stopped") }, story.Patience, 50*time.Millisecond)
		elsewhere.KillManager(t)
		<-moved
		require.NoError(t, err, out)
		assert.Equal(t, machines, one.Converge(t))
		writer.RequireNoneLost(t)
		source.RequireNothingLeft(t)
	}))

	for _, tenant := range []*story.Tenant{one, three} { // for the first, this is the way back
		machines, writer := tenant.Converge(t), tenant.Write(t)

		tenant.Move(t, here)
		if tenant == three {
			elsewhere.ShutDown(t) // as soon as clusterctl has succeeded
		}

		assert.Equal(t, machines, tenant.Converge(t))
		writer.RequireNoneLost(t)
		t.Logf("with %d replica(s) and 100 MB, the API was away for %.1f s", len(machines), writer.LongestGap().Seconds())
		assert.Less(t, writer.LongestGap(), time.Minute)
	}

	for tenant, uids := range stored {
		tenant.Follow(t, here)
		assert.Subset(t, tenant.UIDs(t), uids)
		tenant.Kubectl(t, "create", "configmap", "with-the-old-kubeconfig")
	}
	one.Scale(t, 3)
	three.Scale(t, 1)
	for tenant := range stored {
		tenant.RequireOnly(t, tenant.Converge(t))
	}
}

func TestMoveThatIsCalledOffReturnsToTheSourcesCopy(t *testing.T) {
	here, elsewhere := story.Connect(t), story.Another(t)
	tenant := here.NewTenant(t, "back", 1).Start(t, 1)
	machines, uids := tenant.Converge(t), tenant.UIDs(t)

	tenant.CallOffMove(t, elsewhere)

	tenant.AwaitReadiness(t, "MovedAway")
	var claims corev1.PersistentVolumeClaimList
	require.NoError(t, elsewhere.List(t.Context(), &claims, client.InNamespace(tenant.HostNamespace())))
	assert.Len(t, claims.Items, 1, "the target's copy is retained")
	tenant.Follow(t, here)
	story.Run(t, "", here.Command("kubectl", "delete", "lease", "capn.move", "-n", tenant.HostNamespace())...)
	assert.Equal(t, machines, tenant.Converge(t))
	assert.Subset(t, tenant.UIDs(t), uids)
}

func TestUndoneMoveIsRemovedFromTheTarget(t *testing.T) {
	here, elsewhere := story.Connect(t), story.Another(t)
	tenant := here.NewTenant(t, "undone", 1).Start(t, 1)
	machines, containers, writer := tenant.Converge(t), tenant.Containers(t), tenant.Write(t)
	require.NoError(t, here.Sandbox.Shun(t.Context(), elsewhere.Sandbox, true))
	out, err := tenant.TryMove(elsewhere)
	require.NoError(t, here.Sandbox.Shun(t.Context(), elsewhere.Sandbox, false))
	require.Error(t, err, out)
	unpause := strings.ReplaceAll(story.ManualBlocks(t, "move.md", "When clusterctl fails", "sh")[0], "-n team", "-n "+tenant.Namespace)

	here.Shell(t, t.TempDir(), tenant.Namespace, unpause)
	assert.Equal(t, machines, tenant.Converge(t))
	story.Run(t, "", elsewhere.Command("kubectl", "delete", "cluster", "-n", tenant.Namespace, tenant.Name, "--wait=false")...)
	elsewhere.Shell(t, t.TempDir(), tenant.Namespace, unpause)

	story.Eventually(t, "the target has no object of the tenant", func(c *assert.CollectT) {
		require.Empty(c, story.Run(c, "", elsewhere.Command("kubectl", "get", "cluster-api", "-n", tenant.Namespace, "-o", "name")...))
	})
	target := *tenant
	target.Management = elsewhere
	target.RequireNothingLeft(t)
	assert.Equal(t, machines, tenant.Converge(t))
	assert.Equal(t, containers, tenant.Containers(t))
	writer.RequireNoneFailed(t)
}

//go:build slow

package stories

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// earlyTenant is a tenant in its early start. Each of its methods reports whether a step of that start was taken.
type earlyTenant struct {
	*story.Tenant
	t *testing.T
}

func (e earlyTenant) nested() *infrav1.NestedCluster {
	require.NoError(e.t, e.Get(e.t.Context(), client.ObjectKeyFromObject(e.NestedCluster), e.NestedCluster))
	return e.NestedCluster
}

func (e earlyTenant) begun() bool      { return e.nested().InCharge() }
func (e earlyTenant) hasMachine() bool { return len(e.Machines(e.t)) > 0 }
func (e earlyTenant) hasPod() bool     { return e.begun() && len(e.Pods(e.t)) > 0 }
func (e earlyTenant) hasData() bool {
	return e.nested().Annotations[infrav1.EtcdBootstrappedByAnnotation] != ""
}
func (e earlyTenant) provisioned() bool { return e.nested().Status.Initialization.Provisioned != nil }

func (e earlyTenant) hasKubeconfig() bool {
	return e.Get(e.t.Context(), client.ObjectKey{Namespace: e.Namespace, Name: e.Name + "-kubeconfig"}, &corev1.Secret{}) == nil
}

// await polls often, because some steps follow each other within a tenth of a second.
func (e earlyTenant) await(step func() bool) {
	e.t.Helper()
	for deadline := time.Now().Add(story.Patience); !step(); time.Sleep(10 * time.Millisecond) {
		require.True(e.t, time.Now().Before(deadline), "the step was never taken")
	}
	e.t.Log("provisioned by now:", e.provisioned())
}

// startEarly returns a tenant that has just been applied.
func startEarly(t *testing.T, changes ...func(*story.Tenant)) earlyTenant {
	tenant := story.NewTenant(t, "early", 2)
	for _, change := range changes {
		change(tenant)
	}
	tenant.Create(t)
	return earlyTenant{tenant, t}
}

// It is not parallel, because it kills the manager.
func TestEarlyStartSurvivesInterruptions(t *testing.T) {
	t.Run("the manager is killed at each step", func(t *testing.T) {
		tenant := startEarly(t)
		for _, step := range []func() bool{tenant.begun, tenant.hasMachine, tenant.hasPod, tenant.hasKubeconfig} {
			tenant.await(step)
			require.False(t, tenant.provisioned())
			tenant.KillManager(t)
		}
		first := tenant.Machines(t)[0].Name
		tenant.Login(t)
		writer := tenant.Write(t)
		tenant.await(tenant.hasData)
		tenant.KillManager(t)
		tenant.await(tenant.provisioned)
		writer.AwaitAcknowledged(t, 1)
		tenant.KillManager(t)

		assert.Equal(t, []string{first}, tenant.Converge(t))
		writer.RequireNoneLost(t)
		tenant.RequireOnly(t, []string{first})
		tenant.DeleteCluster(t)
	})
	t.Run("the spec changes", func(t *testing.T) {
		tenant := startEarly(t)
		tenant.await(tenant.hasPod)
		first := tenant.Machines(t)[0].Name
		require.False(t, tenant.provisioned())

		tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) {
			spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs = []bootstrapv1.Arg{{Name: "event-ttl", Value: new("2h")}}
		})

		tenant.await(tenant.hasKubeconfig)
		tenant.Login(t)
		writer := tenant.Write(t)
		machines := tenant.Converge(t)
		assert.NotContains(t, machines, first)
		assert.Contains(t, tenant.Pod(t, machines[0], names.APIPod).Spec.Containers[1].Command, "--event-ttl=2h")
		writer.RequireNoneLost(t)
		tenant.RequireOnly(t, machines)
		tenant.DeleteCluster(t)
	})
	t.Run("the Cluster is paused", func(t *testing.T) {
		tenant := startEarly(t, func(tenant *story.Tenant) {
			tenant.ControlPlane.Spec.MachineTemplate.ObjectMeta.Labels = map[string]string{"team": "a"}
		})
		tenant.await(tenant.hasPod)
		first := tenant.Machines(t)[0]

		story.Edit(t, tenant.Client, tenant.Cluster, func() { tenant.Cluster.Spec.Paused = new(true) })

		story.Throughout(15*time.Second, func() { require.False(t, tenant.hasData() || tenant.provisioned()) })
		story.Edit(t, tenant.Client, tenant.Cluster, func() { tenant.Cluster.Spec.Paused = nil })
		require.Equal(t, []string{first.Name}, tenant.Converge(t))

		t.Log("KubeadmControlPlane treats the Machine as its own")
		machine := tenant.Machine(t, first.Name)
		assert.True(t, metav1.IsControlledBy(machine, tenant.ControlPlane))
		assert.Contains(t, machine.Annotations, controlplanev1.PreTerminateHookCleanupAnnotation)
		assert.Equal(t, "a", machine.Labels["team"])
		tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.MachineTemplate.ObjectMeta.Labels = nil })
		story.Eventually(t, "the label is removed in place", func(c *assert.CollectT) {
			require.NotContains(c, tenant.Machine(c, first.Name).Labels, "team")
			require.NotContains(c, tenant.NestedMachines(c)[0].Labels, "team")
		})
		tenant.DeleteCluster(t)
	})
	for name, step := range map[string]func(earlyTenant) bool{"has a Machine": earlyTenant.hasMachine, "has data": earlyTenant.hasData} {
		t.Run("the Cluster is deleted when it "+name, func(t *testing.T) {
			tenant := startEarly(t)
			tenant.await(tenant.hasMachine)
			require.False(t, tenant.provisioned())
			tenant.await(func() bool { return step(tenant) })

			tenant.DeleteCluster(t)

			story.Eventually(t, "no Machine and no key is left", func(c *assert.CollectT) {
				require.Empty(c, story.Run(c, "", tenant.Command("kubectl", "get", "-n", tenant.Namespace, "-o", "name", "machines,kubeadmconfigs,nestedmachines,secrets")...))
			})
		})
	}
}

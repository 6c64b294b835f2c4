//go:build slow

package stories

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	"github.com/capn-provider/capn/e2e/story"
)

func TestUpgrade(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ replicas, maxSurge int32 }{
		"one replica": {1, 1}, "three replicas": {3, 1}, "three replicas without surge": {3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tenant := story.NewTenant(t, "upgrade", tc.replicas+tc.maxSurge)
			tenant.ControlPlane.Spec.Version = story.OldVersion
			tenant.ControlPlane.Spec.Rollout.Strategy = controlplanev1.KubeadmControlPlaneRolloutStrategy{
				Type:          controlplanev1.RollingUpdateStrategyType,
				RollingUpdate: controlplanev1.KubeadmControlPlaneRolloutStrategyRollingUpdate{MaxSurge: new(intstr.FromInt32(tc.maxSurge))},
			}
			old := tenant.Start(t, tc.replicas).Converge(t)
			require.Contains(t, tenant.Etcdctl(t, old[0], "endpoint", "status"), " 3.5.")

			writer := tenant.Write(t)
			tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })
			machines := tenant.Converge(t)
			if tc.replicas == 3 {
				writer.RequireNoneFailedButAtHandover(t)
			} else {
				writer.RequireNoneLost(t)
			}

			tenant.RequireOnly(t, machines)
			version, err := tenant.API.Discovery().ServerVersion()
			require.NoError(t, err)
			assert.Equal(t, "34", version.Minor)
			assert.Contains(t, tenant.Etcdctl(t, machines[0], "endpoint", "status"), " 3.6.")
			leases, err := tenant.API.CoordinationV1().Leases("kube-system").List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			for _, lease := range leases.Items {
				for _, gone := range old {
					assert.NotContains(t, *lease.Spec.HolderIdentity+lease.Labels["kubernetes.io/hostname"], gone, lease.Name)
				}
			}
		})
	}
}

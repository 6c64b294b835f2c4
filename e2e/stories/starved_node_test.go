//go:build slow

package stories

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// It is not parallel, because it takes all the CPU.
func TestOneReplicaRollsOutOnAStarvedNode(t *testing.T) {
	tenant := story.NewTenant(t, "starved", 2)
	tenant.Start(t, 1)
	old := tenant.Converge(t)[0]
	// With this request, a replica's pod gets a twentieth of the CPU on two cores.
	hog := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "hog"}, Spec: corev1.PodSpec{
		NodeName: tenant.Pod(t, old, names.APIPod).Spec.NodeName, TerminationGracePeriodSeconds: new(int64(0)),
		Containers: []corev1.Container{{
			Name: "hog", Image: story.Busybox, Command: []string{"sh", "-c", strings.Repeat("while :; do :; done & ", 2*runtime.NumCPU()) + "wait"},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}},
		}},
	}}
	require.NoError(t, tenant.Client.Create(t.Context(), hog))
	story.Run(t, "", tenant.Command("kubectl", "wait", "-n", hog.Namespace, "pod/hog", "--for=condition=Ready", "--timeout=2m")...)
	writer := tenant.Write(t)

	tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Rollout.After = metav1.Now() })

	story.Eventually(t, "the old Machine is gone", func(c *assert.CollectT) {
		machines := tenant.Machines(c)
		require.Len(c, machines, 1)
		require.NotEqual(c, old, machines[0].Name)
	})
	require.NoError(t, tenant.Delete(t.Context(), hog))
	machine := tenant.Converge(t)[0]
	writer.RequireNoneFailedButAtHandover(t)
	assert.Zero(t, host.ContainerStatus(tenant.Pod(t, machine, names.APIPod), names.APIServer).RestartCount)
}

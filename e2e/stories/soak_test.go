//go:build soak

package stories

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
)

var (
	soakSeed   = flag.Uint64("soak.seed", 1, "seed of the sequence of faults")
	soakFaults = flag.Int("soak.faults", 200, "how many faults to cause")
)

func TestSoak(t *testing.T) {
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	replicas := int32(3)
	tenant := story.NewTenant(t, "soak", 4).Start(t, replicas)
	writer := tenant.Write(t)

	// Half of the scalings and rollouts also lose their manager on the way.
	disturb := func(before int) {
		if random.IntN(2) == 0 {
			story.Eventually(t, "the change has begun", func(c *assert.CollectT) { require.NotEqual(c, before, len(tenant.Pods(c))) })
			tenant.KillManager(t)
		}
	}
	tally := map[string]int{}
	for i := range *soakFaults {
		pods, fault := tenant.Pods(t), ""
		switch roll := random.IntN(100); {
		case roll < 55:
			fault = "pod kill"
			pod := pods[random.IntN(len(pods))]
			for _, container := range pod.Spec.Containers {
				tenant.Kill(t, &pod, container.Name)
			}
			tenant.ReplacePods(t, []corev1.Pod{pod}, client.GracePeriodSeconds(1))
		case roll < 92:
			fault = "manager kill"
			tenant.KillManager(t)
		case roll < 97:
			fault, replicas = "scaling", 4-replicas
			tenant.Scale(t, replicas)
			disturb(len(pods))
		default:
			fault = "rollout"
			tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Rollout.After = metav1.Now() })
			disturb(len(pods))
		}
		tally[fault]++
		t.Logf("fault %d: %s, with %d replicas", i+1, fault, replicas)
		tenant.Converge(t)
	}
	t.Log(tally)
	writer.RequireNoneLost(t)
	tenant.RequireOnly(t, tenant.Converge(t))
}

package host

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

func TestEachTransitionIsStoredAndLoggedOnce(t *testing.T) {
	now := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	transitions := map[Phase]func(*Replica, context.Context) error{
		PhaseRendered:      (*Replica).markRendered,
		PhaseBootstrapping: (*Replica).MarkBootstrapping,
		PhaseRestored:      (*Replica).MarkRestored,
		PhaseLearner:       func(r *Replica, ctx context.Context) error { return r.MarkLearner(ctx, "peers") },
		PhaseVoter:         (*Replica).MarkVoter,
		PhaseServing:       (*Replica).MarkRegistered,
		PhaseDrained:       func(r *Replica, ctx context.Context) error { return r.markDrained(ctx, now) },
		PhaseRemoved:       func(r *Replica, ctx context.Context) error { return r.MarkRemoved(ctx, now) },
	}
	for name, phases := range map[string][]Phase{
		"the first machine":          {PhaseBootstrapping, PhaseVoter, PhaseServing, PhaseDrained, PhaseRemoved},
		"from a backup":              {PhaseRestored, PhaseVoter, PhaseServing},
		"a learner that starts anew": {PhaseLearner, PhaseRendered, PhaseLearner, PhaseVoter, PhaseRemoved},
		"a drained survivor":         {PhaseLearner, PhaseVoter, PhaseServing, PhaseDrained, PhaseServing},
	} {
		t.Run(name, func(t *testing.T) {
			var log []string
			ctx := klog.NewContext(t.Context(), funcr.New(func(_, line string) { log = append(log, line) }, funcr.Options{}))
			api := fake.NewClientBuilder().Build()
			tenant := Tenant{Client: api, APIReader: api, Namespace: "host"}
			r, err := tenant.CreateReplica(ctx, &podrender.Machine{
				APIPod:         &corev1.Pod{Spec: corev1.PodSpec{SecurityContext: &corev1.PodSecurityContext{}}},
				ControllersPod: &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: names.Agent}}}},
				Service:        &corev1.Service{}, Agent: agentconfig.Config{Host: "a", Node: agentconfig.Node{Name: "a"}},
			}, true, "")
			require.NoError(t, err)

			for _, phase := range phases {
				log = nil
				require.NoError(t, transitions[phase](r, ctx))
				require.NoError(t, transitions[phase](r, ctx))

				stored, err := tenant.FindReplica(ctx, "a")
				require.NoError(t, err)
				assert.Equal(t, phase, stored.Phase())
				assert.Equal(t, 1, strings.Count(strings.Join(log, "\n"), `"to"="`+string(phase)+`"`), log)
			}
		})
	}
}

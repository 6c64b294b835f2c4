package podrender

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/names"
)

const gcEnv = "GOGC"

// gcPercent is mostly below Go's 100, at which half of an idle component's heap is garbage. It is highest where writes
// pay for it, and etcd's heap is too small to save anything.
var gcPercent = map[string]string{names.Etcd: "100", names.APIServer: "65", names.ControllerManager: "20", names.Scheduler: "20", names.Agent: "20"}

// tuneMemory makes Go collect a component's garbage sooner, unless the user has said how Go is to collect.
func (c *component) tuneMemory() {
	if !slices.ContainsFunc(c.container.Env, func(v corev1.EnvVar) bool { return v.Name == gcEnv || v.Name == "GOMEMLIMIT" }) {
		c.ownEnv = append(c.ownEnv, corev1.EnvVar{Name: gcEnv, Value: gcPercent[c.name]})
	}
}

package podrender

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/names"
)

// The variables that tune Go's runtime.
const (
	gcEnv          = "GOGC"
	memoryLimitEnv = "GOMEMLIMIT"
	coresEnv       = "GOMAXPROCS"
)

// gcPercent is mostly below Go's 100, at which half of an idle component's heap is garbage. It is highest where writes
// pay for it, and etcd's heap is too small to save anything.
var gcPercent = map[string]string{names.Etcd: "100", names.APIServer: "65", names.ControllerManager: "20", names.Scheduler: "20", names.Agent: "20"}

// runtimeEnv returns the variables that make a container's Go runtime cheaper, except those that the user has chosen.
//
// An idle component spends its CPU on waking threads, and Go wakes a second one for every timer if it may use a second core.
// So a component that no write passes through gets one core, unless its requests or limits name more.
func runtimeEnv(container *corev1.Container) (env []corev1.EnvVar) {
	has := func(name string) bool {
		return slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name })
	}
	if !has(gcEnv) && !has(memoryLimitEnv) {
		env = append(env, corev1.EnvVar{Name: gcEnv, Value: gcPercent[container.Name]})
	}
	servesWrites := container.Name == names.Etcd || container.Name == names.APIServer
	wantsMore := container.Resources.Requests.Cpu().CmpInt64(1) > 0 || container.Resources.Limits.Cpu().CmpInt64(1) > 0
	if !servesWrites && !wantsMore && !has(coresEnv) {
		env = append(env, corev1.EnvVar{Name: coresEnv, Value: "1"})
	}
	return env
}

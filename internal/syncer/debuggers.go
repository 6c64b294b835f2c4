package syncer

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// addDebugger adds the pod's next ephemeral container to its copy. It adds one at a time: a refused one cannot be removed,
// and must not hold up the next.
func (s *syncer) addDebugger(ctx context.Context, pod, copied *corev1.Pod, node *corev1.Node) error {
	i := translate.NextDebugger(copied, pod)
	if i < 0 {
		return nil
	}
	podContext, err := s.podContext(ctx, pod, node)
	if err != nil {
		return err
	}
	debugger, err := s.Debugger(pod, i, podContext)
	if err == nil { // the copy may be older than the ConfigMaps of variables
		if err := s.ensureVariables(ctx, variablesKey(pod)); err != nil {
			return err
		}
		copied.Spec.EphemeralContainers = append(copied.Spec.EphemeralContainers, debugger)
		err = metered{s.super.Client, s.ledger}.updatePod(ctx, copied, "ephemeralcontainers")
	}
	if !refused(err) || isNoRoom(err) { // a debugger can wait for room
		return err
	}
	message := refusalOf(err, pod)
	if err := s.tenant.updateStatus(ctx, pod, func() { translate.ShowRefusedDebugger(pod, debugger, message) }); err != nil {
		return err
	}
	// kubectl describe shows no message of a waiting container, so the refusal becomes an event too.
	return translate.Refuse("ephemeral container %s: %s", debugger.Name, message)
}

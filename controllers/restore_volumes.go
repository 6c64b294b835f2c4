package controllers

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcddata"
	"github.com/capn-provider/capn/internal/health"
	"github.com/capn-provider/capn/internal/host"
)

// volumes returns one for each machine, once a courier runs on all.
func (s *restoreScope) volumes(ctx context.Context, machines []*host.Machine) (volumes []etcddata.Remote, waiting error) {
	for _, m := range machines {
		pod, err := m.EnsureRestorer(ctx, s.AgentImage)
		if err != nil {
			return nil, err
		}
		if host.PodReady(pod) {
			volumes = append(volumes, s.volume(pod))
		} else if waiting == nil {
			waiting = cmp.Or(s.podFault(ctx, pod), restoring("Waiting for a pod on the volume of %s", m.NodeName()))
		}
	}
	if waiting != nil {
		return nil, cmp.Or(s.copyOperatorPullSecrets(ctx), waiting)
	}
	return volumes, nil
}

func (s *restoreScope) volume(courier *corev1.Pod) etcddata.Remote {
	return etcddata.Remote{Exec: s.super.Exec, Pod: client.ObjectKeyFromObject(courier)}
}

// podFault is nil for a pod that only needs time.
func (s *restoreScope) podFault(ctx context.Context, pod *corev1.Pod) error {
	if pod == nil {
		return nil
	}
	finding, err := health.Pod(ctx, s.host(), pod, pod)
	if finding == nil || !finding.Fault {
		return err
	}
	return finding.After(10 * soon)
}

func volumeFinding(m *host.Machine, err error) error {
	if err == nil || asFinding(err) != nil {
		return err
	}
	return health.Fault(infrav1.ContainerFailedReason, "On the volume of %s: %s", m.NodeName(), err).After(10 * soon)
}

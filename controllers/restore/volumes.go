package restore

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/etcd/datadir"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

// errUnshared means that a volume takes no second pod while etcd runs.
var errUnshared = errors.New("a volume cannot be mounted twice")

// ifShared does work on the volumes of a running tenant. If they do not allow that, it notes so and goes on.
func ifShared(work func(context.Context, *restoreScope) error) func(context.Context, *restoreScope) error {
	return func(ctx context.Context, s *restoreScope) error {
		if s.progress.Unshared {
			return nil
		}
		if err := work(ctx, s); !errors.Is(err, errUnshared) {
			return err
		}
		next := s.progress
		next.Unshared = true
		return saveProgress(ctx, s, next)
	}
}

// openVolumes starts a volume pod for each replica, and returns their volumes once all of those pods are ready.
func openVolumes(ctx context.Context, s *restoreScope, replicas []*host.Replica) (volumes []datadir.Remote, waiting error) {
	for _, r := range replicas {
		pod, err := r.EnsureRestorePod(ctx, s.AgentImage)
		if err != nil {
			return nil, err
		}
		if host.CannotShare(pod) && s.progress.Step == host.RestorePreparing {
			return nil, errUnshared
		} else if host.PodReady(pod) {
			volumes = append(volumes, volumeIn(s, pod))
		} else if waiting == nil {
			waiting = awaitPod(ctx, s, pod, "Waiting for a pod on the volume of %s", r.NodeName())
		}
	}
	if waiting == nil {
		return volumes, nil
	}
	if err := scope.CopyOperatorPullSecrets(ctx, s.Tenant); err != nil { // a pod may be waiting for them
		return nil, err
	}
	return nil, waiting
}

// volumeIn returns the volume that a ready volume pod has mounted.
func volumeIn(s *restoreScope, pod *corev1.Pod) datadir.Remote {
	return datadir.Remote{Exec: s.Super.Exec, Pod: client.ObjectKeyFromObject(pod)}
}

// awaitPod returns the fault of a pod that is being waited for. If the pod needs only time, it returns the given message.
func awaitPod(ctx context.Context, s *restoreScope, pod *corev1.Pod, format string, args ...any) error {
	if pod != nil {
		if finding, err := health.Pod(ctx, s.Host(), pod, pod); err != nil {
			return err
		} else if finding != nil && finding.Fault {
			return finding.After(requeue.ForStartup)
		} else if finding != nil && pod.Status.Phase == corev1.PodPending { // it has the kubelet's last warning
			return inProgress("%s. %s", fmt.Sprintf(format, args...), finding.Message)
		}
	}
	return inProgress(format, args...)
}

// volumeFinding turns the failure of a command in a volume pod into a finding.
func volumeFinding(r *host.Replica, err error) error {
	if err == nil || health.AsFinding(err) != nil {
		return err
	}
	return health.Fault(infrav1.ContainerFailedReason, "On the volume of %s: %s", r.NodeName(), err).After(requeue.ForStartup)
}

// awaitStop returns nil once the NestedCluster's controller has stopped the tenant, and no api pod is left.
func awaitStop(ctx context.Context, s *restoreScope) error {
	if !s.Stopped() {
		return inProgress("Waiting for NestedCluster %s to stop the tenant", s.NestedCluster.Name)
	}
	replicas, err := s.Host().Replicas(ctx, s.Super.APIReader)
	if err != nil {
		return err
	}
	for _, r := range replicas {
		pods, err := r.Pods(ctx, s.Super.APIReader)
		if err != nil {
			return err
		} else if pods.API != nil {
			return awaitPod(ctx, s, pods.API, "Waiting for pod %s to stop", pods.API.Name)
		}
	}
	return nil
}

// resetJoiners takes each replica that was joining back to the phase Rendered, and deletes what it has copied from the
// former cluster.
func resetJoiners(ctx context.Context, s *restoreScope) error {
	replicas, err := s.Host().Replicas(ctx, s.Super.APIReader)
	for _, r := range replicas {
		if !r.Voter && r.Phase() != host.PhaseRemoved && r.EtcdMayHaveRun() {
			err = errors.Join(err, r.StartOver(ctx))
		}
	}
	return err
}

// stopRestorePods deletes the volume pods and the recovery pods, and returns nil once they are gone.
func stopRestorePods(ctx context.Context, s *restoreScope) error {
	replicas, err := s.Host().Replicas(ctx, s.Super.APIReader)
	var outcome error
	for _, r := range replicas {
		gone, stopErr := r.StopRestorePods(ctx)
		if err = errors.Join(err, stopErr); !gone {
			outcome = inProgress("Waiting for the pods on the volumes to stop")
		}
	}
	if err != nil {
		return err
	}
	return outcome
}

// stopOtherRecoveries deletes the recovery pod that a request which was taken over has left. That pod would force a
// cluster of one on the new data.
func stopOtherRecoveries(ctx context.Context, s *restoreScope) error {
	replicas, err := s.Host().Replicas(ctx, s.Super.APIReader)
	for _, r := range replicas {
		if pod, err := r.FindRecoveryPod(ctx); err != nil {
			return err
		} else if pod != nil && r.NodeName() != s.request.Spec.Survivor {
			if err := r.DeletePod(ctx, pod); err != nil {
				return err
			}
			return inProgress("Waiting for pod %s to stop", pod.Name)
		}
	}
	return err
}

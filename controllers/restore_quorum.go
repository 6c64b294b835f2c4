package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcddata"
	"github.com/capn-provider/capn/internal/etcdmember"
	"github.com/capn-provider/capn/internal/health"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// survivor returns the member that the request names, and all the others.
func (s *restoreScope) survivor(ctx context.Context) (*host.Machine, []*host.Machine, error) {
	members, err := s.members(ctx, s.super.Live)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(members, func(m *host.Machine) bool { return m.NodeName() == s.request.Spec.Survivor })
	if i < 0 {
		return nil, nil, health.Fault(infrav1.InvalidConfigurationReason, "spec.survivor: is not one of the tenant's etcd members, %v; delete this object, and name one of them", host.NodeNames(members))
	}
	survivor := members[i]
	return survivor, slices.Delete(members, i, i+1), nil
}

// checkQuorumLost asks every member that runs. A request that finds a quorum is spent, or it would lie in wait for the next outage.
func (s *restoreScope) checkQuorumLost(ctx context.Context) (next host.Restore, _ error) {
	survivor, others, err := s.survivor(ctx)
	if err != nil {
		return next, err
	}
	standings := map[*host.Machine]etcdmember.Standing{}
	for _, m := range append(others, survivor) {
		pods, podsErr := m.Pods(ctx, s.super.Live)
		lost, err := m.NodeLost(ctx, pods.API)
		if err := errors.Join(podsErr, err); err != nil {
			return next, err
		}
		if status := host.ContainerStatus(pods.API, names.Etcd); lost || status.State.Running == nil || !ptr.Deref(status.Started, false) {
			continue
		}
		err = s.super.Dial.Etcd(ctx, m, func(ctx context.Context, etcd *clientv3.Client) (err error) {
			standings[m], err = etcdmember.Ask(ctx, etcd)
			return err
		})
		if err != nil {
			return next, health.Waiting(infrav1.RestoringReason, "Waiting for the running etcd of %s to say whether it has a quorum: %s. If it is beyond help, delete its pod", m.NodeName(), err).After(10 * soon)
		}
		if standings[m].Quorum {
			return next, cmp.Or[error](s.spend(ctx), health.Fault(infrav1.QuorumIntactReason,
				"etcd has a quorum, so nothing was changed, and this request will not run later. To replace a broken member, delete its Machine"))
		}
	}
	for _, m := range others {
		if own, known := standings[survivor]; known && standings[m].Ahead(own) {
			return next, health.Fault(infrav1.InvalidConfigurationReason, "spec.survivor: %s holds newer data; delete this object, and name that one", m.NodeName())
		}
	}
	return host.Restore{Step: host.Preparing}, nil
}

// checkSurvivor looks at its volume while the request can still be given up.
func (s *restoreScope) checkSurvivor(ctx context.Context) error {
	survivor, _, err := s.survivor(ctx)
	if err != nil {
		return err
	}
	if intact, err := survivor.VolumeIntact(ctx); !intact {
		return cmp.Or[error](err, health.Fault(infrav1.VolumeLostReason, "spec.survivor: its volume is gone or being deleted; delete this object, and name another member or a backup"))
	}
	volumes, err := s.volumes(ctx, []*host.Machine{survivor})
	if err != nil {
		return err
	}
	_, err = volumes[0].Do(ctx, etcddata.CheckData, etcddata.Plan{}, nil)
	return volumeFinding(survivor, err)
}

// forceSurvivor gives up the other members only once the survivor is seen to have a quorum without them.
func (s *restoreScope) forceSurvivor(ctx context.Context) error {
	survivor, others, err := s.survivor(ctx)
	if err != nil {
		return err
	}
	if !s.progress.Written {
		pod, err := survivor.EnsureRecovery(ctx, s.AgentImage)
		if err != nil {
			return err
		} else if !host.PodReady(pod) {
			return cmp.Or(s.podFault(ctx, pod), restoring("Waiting for the etcd of %s to run without its peers", survivor.NodeName()))
		}
		if err := s.markWritten(ctx); err != nil {
			return err
		}
	}
	machines, err := s.controlPlaneMachines(ctx)
	if err != nil {
		return err
	}
	// KubeadmControlPlane does not grow while it has a Machine without a member. The hooks hold each until the tenant runs.
	for _, m := range others {
		if machine := machines[m.NodeName()]; machine != nil {
			if err := s.Client.Delete(ctx, machine); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		if err := m.Update(ctx, func(state *host.State) {
			state.Joined, state.Serving, state.RemovedAt = false, false, s.Clock.Now().UTC()
		}); err != nil {
			return err
		}
	}
	// It may have been drained for a deletion that the loss of quorum then held up.
	return survivor.Update(ctx, func(state *host.State) { state.Registered, state.Serving = true, true })
}

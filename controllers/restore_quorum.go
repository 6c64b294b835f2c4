package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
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

var errQuorumIntact = health.Fault(infrav1.QuorumIntactReason, "etcd has a quorum, so nothing was changed, and this request will not run later. "+
	"To replace a broken member, delete its Machine")

// checkQuorumLost needs an answer or a fault of every member. A request that finds a quorum is spent, or it would lie in
// wait for the next outage.
func (s *restoreScope) checkQuorumLost(ctx context.Context) error {
	survivor, others, err := s.survivor(ctx)
	if err != nil {
		return err
	}
	standings := map[*host.Machine]*etcdmember.Standing{}
	var waiting error
	for _, m := range append(others, survivor) {
		if standings[m], err = s.standing(ctx, m); err != nil {
			waiting = cmp.Or(waiting, err)
		} else if standings[m] != nil && standings[m].Quorum {
			if s.underWay() {
				return cmp.Or(s.spend(ctx), restoring("etcd has a quorum again"))
			}
			return cmp.Or[error](s.spend(ctx), errQuorumIntact)
		}
	}
	for _, m := range others {
		if own := standings[survivor]; waiting == nil && standings[m] != nil && (own == nil || standings[m].Ahead(*own)) {
			return health.Fault(infrav1.InvalidConfigurationReason, "spec.survivor: %s runs, and may hold newer data; delete this object, and name that one", m.NodeName()).After(slowly)
		}
	}
	return waiting
}

// standing is nil for a member that is seen to be no part of a quorum, and cannot say more.
func (s *restoreScope) standing(ctx context.Context, m *host.Machine) (standing *etcdmember.Standing, _ error) {
	pods, podsErr := m.Pods(ctx, s.super.Live)
	lost, err := m.NodeLost(ctx, pods.API)
	if err := errors.Join(podsErr, err); lost || err != nil {
		return nil, err
	}
	unknown := health.Waiting(infrav1.RestoringReason, "Waiting for the etcd of %s to say whether it has a quorum", m.NodeName()).After(10 * soon)
	status := host.ContainerStatus(pods.API, names.Etcd)
	if status.State.Running == nil {
		if fault, err := s.fault(ctx, m); fault != nil || err != nil {
			return nil, err
		}
		return nil, unknown
	}
	err = s.super.Dial.Etcd(ctx, m, func(ctx context.Context, etcd *clientv3.Client) error {
		answer, err := etcdmember.Ask(ctx, etcd)
		standing = &answer
		return err
	})
	switch {
	case err == nil:
		return standing, nil
	case !status.Ready && s.Clock.Since(status.State.Running.StartedAt.Time) > time.Minute:
		return nil, nil // etcd serves no client from its start until it first has a quorum, which its probe would show
	}
	return nil, unknown
}

// checkSurvivor looks at its volume while the request can still be given up.
func (s *restoreScope) checkSurvivor(ctx context.Context) error {
	survivor, _, err := s.survivor(ctx)
	if err != nil {
		return err
	}
	if intact, err := survivor.VolumeIntact(ctx); !intact {
		return cmp.Or[error](err, health.Fault(infrav1.VolumeLostReason, "spec.survivor: its volume is gone or being deleted; delete this object, and name another member or a backup").After(slowly))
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

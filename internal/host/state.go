package host

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/etcd/member"
	"github.com/capn-provider/capn/internal/podrender"
)

// Phase is how far a replica has come in its life. It is derived from the State, and is not stored.
type Phase string

// The phases of a replica. One that is Rendered takes one of the next three on its way to Voter.
const (
	// PhaseRendered means that the record exists, and that it is not yet decided where etcd gets its data from.
	PhaseRendered Phase = "Rendered"
	// PhaseBootstrapping means that etcd may start empty, as the tenant's first member. With an external etcd, every
	// replica takes this way.
	PhaseBootstrapping Phase = "Bootstrapping"
	// PhaseRestored means that a new tenant's first volume was filled from a backup.
	PhaseRestored Phase = "Restored"
	// PhaseLearner means that etcd is copying the data from the other members, and has no vote.
	PhaseLearner Phase = "Learner"
	// PhaseVoter means that the volume holds a voting member's data. From here on, etcd never starts empty.
	PhaseVoter Phase = "Voter"
	// PhaseServing means that the API server is in the endpoint.
	PhaseServing Phase = "Serving"
	// PhaseDrained means that the API server has left the endpoint for good. The etcd member still votes.
	PhaseDrained Phase = "Drained"
	// PhaseRemoved means that the tenant was seen to do without the replica's data, so the volume may be deleted.
	PhaseRemoved Phase = "Removed"
)

// State is the part of a record that changes. Only the transitions in this file write it, each before the step that
// depends on it. The JSON names are those of record format 1.
type State struct {
	// Init is true if the bootstrap data was for kubeadm init.
	Init bool `json:"init,omitempty"`
	// Provisional is set while the replica rests on a prediction of its bootstrap data, and is the digest of what was
	// rendered from that. A provisional replica does not become a voter, so no client has seen it and it can be discarded.
	Provisional string `json:"provisional,omitempty"`
	// RestoredFromBackup is true in the phase Restored.
	RestoredFromBackup bool `json:"seeded,omitempty"`
	// Voter is true in the phases Voter, Serving and Drained.
	Voter bool `json:"joined,omitempty"`
	// NodeRegistered is true once the tenant has kubeadm's objects and the Node.
	NodeRegistered bool `json:"registered,omitempty"`
	// Serving is true in the phase Serving.
	Serving bool `json:"serving,omitempty"`
	// Orphaned is true once the NestedMachine was deleted. A replica can be orphaned in any phase.
	Orphaned bool `json:"released,omitempty"`
	// KeepVolume is true of a member that a quorum recovery gave up, although it may hold writes that the survivor lacks.
	KeepVolume bool `json:"keepVolume,omitempty"`
	// SidecarsUnordered is true once a sidecar has kept a voter's pod from starting. The pod no longer waits for its sidecars.
	SidecarsUnordered bool `json:"sidecarsUnordered,omitempty"`

	// RenewAt is when the first certificate is due for renewal, and ExpiresAt when the first one expires.
	RenewAt   time.Time `json:"renewAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// DrainedAt and RemovedAt are when the replica entered those phases.
	DrainedAt time.Time `json:"drainedAt,omitzero"`
	RemovedAt time.Time `json:"removedAt,omitzero"`

	// EtcdState and EtcdPeers are etcd's initial-cluster-state and initial-cluster, which count only on an empty
	// volume. They are empty in the phase Rendered.
	EtcdState string `json:"-"`
	EtcdPeers string `json:"-"`
	// Access is what the replica's agent allows the tenant's administrators.
	Access infrav1.TenantAccess `json:"-"`
}

// The values of State.EtcdState.
const (
	EtcdNew      = "new"
	EtcdExisting = "existing"
)

// Phase derives the replica's phase.
func (s State) Phase() Phase {
	switch {
	case !s.RemovedAt.IsZero():
		return PhaseRemoved
	case s.Serving:
		return PhaseServing
	case s.Voter && !s.DrainedAt.IsZero():
		return PhaseDrained
	case s.Voter:
		return PhaseVoter
	case s.RestoredFromBackup:
		return PhaseRestored
	case s.EtcdState == EtcdNew:
		return PhaseBootstrapping
	case s.EtcdMayHaveRun():
		return PhaseLearner
	}
	return PhaseRendered
}

// EtcdMayHaveRun reports whether the replica has left the phase Rendered for one in which etcd runs. Unlike Phase, it
// also answers for a replica that was removed since.
func (s State) EtcdMayHaveRun() bool { return s.EtcdState != "" }

// MarkConfirmed records that a provisional replica was rendered as it should have been.
func (r *Replica) MarkConfirmed(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.Provisional = "" })
}

// MarkBootstrapping lets the replica's etcd start empty, as a cluster of one.
func (r *Replica) MarkBootstrapping(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.EtcdState, s.EtcdPeers = EtcdNew, r.Member().InitialClusterEntry() })
}

// MarkRestored lets the replica's etcd start on the data that a restore has put on its volume.
func (r *Replica) MarkRestored(ctx context.Context) error {
	return r.update(ctx, func(s *State) {
		s.RestoredFromBackup, s.EtcdState, s.EtcdPeers = true, EtcdExisting, r.Member().InitialClusterEntry()
	})
}

// MarkLearner lets the replica's etcd start and copy from the peers, which are in the format of etcd's initial-cluster.
func (r *Replica) MarkLearner(ctx context.Context, peers string) error {
	return r.update(ctx, func(s *State) { s.EtcdState, s.EtcdPeers = EtcdExisting, peers })
}

// MarkVoter records that the volume holds a voting member's data.
func (r *Replica) MarkVoter(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.setVoter(r.Member()) })
}

// setVoter leaves etcd no way to start on an empty volume: it must join an existing cluster, and knows of no peer.
// A member that came back empty under its old ID could vote away writes that it had acknowledged.
func (s *State) setVoter(self member.Member) {
	s.Voter, s.RestoredFromBackup, s.EtcdState, s.EtcdPeers = true, false, EtcdExisting, self.InitialClusterEntry()
}

// MarkServing lets the API server into the endpoint.
func (r *Replica) MarkServing(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.Serving = true })
}

// MarkRegistered is MarkServing that also records that the tenant has kubeadm's objects and the replica's Node.
func (r *Replica) MarkRegistered(ctx context.Context) error {
	return r.update(ctx, (*State).setRegistered)
}

func (s *State) setRegistered() { s.NodeRegistered, s.Serving = true, true }

// markDrained keeps the API server out of the endpoint from now on.
func (r *Replica) markDrained(ctx context.Context, now time.Time) error {
	return r.update(ctx, func(s *State) { s.Serving, s.DrainedAt = false, now })
}

// MarkRemoved records that the tenant does without the replica's data. Only then does Delete accept the replica.
func (r *Replica) MarkRemoved(ctx context.Context, now time.Time) error {
	return r.update(ctx, func(s *State) { s.Voter, s.Serving, s.RemovedAt = false, false, now.UTC() })
}

// markRendered takes a replica that never became a voter back to its first phase.
func (r *Replica) markRendered(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.RestoredFromBackup, s.EtcdState, s.EtcdPeers = false, "", "" })
}

// MarkOrphaned records that the replica has no NestedMachine, so that the NestedCluster's controller looks after it.
func (r *Replica) MarkOrphaned(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.Orphaned = true })
}

// MarkOwned records that the replica has a NestedMachine, which may have been created again under the same name.
// A removed replica can never run again, so it counts as orphaned whatever owns it.
func (r *Replica) MarkOwned(ctx context.Context) error {
	return r.update(ctx, func(s *State) { s.Orphaned = s.Phase() == PhaseRemoved })
}

// SetKeepVolume says whether Delete leaves the volume.
func (r *Replica) SetKeepVolume(ctx context.Context, keep bool) error {
	return r.update(ctx, func(s *State) { s.KeepVolume = keep })
}

// SetAccess tells the replica's agent what the tenant's administrators may do in the pods.
func (r *Replica) SetAccess(ctx context.Context, access infrav1.TenantAccess) error {
	return r.update(ctx, func(s *State) { s.Access = access })
}

// SetCertificateTimes records when the first of the replica's certificates is due for renewal, and when the first expires.
func (r *Replica) SetCertificateTimes(ctx context.Context, renewAt, expiresAt time.Time) error {
	return r.update(ctx, func(s *State) { s.RenewAt, s.ExpiresAt = renewAt.UTC(), expiresAt })
}

// update stores a change, provided that the record is still as it was read. Only one write of a transition can
// succeed, so logging it here logs it once.
func (r *Replica) update(ctx context.Context, change func(*State)) error {
	state, record := r.State, r.record.DeepCopy()
	change(&state)
	var encodeErr error
	err := r.patch(ctx, record, func() { encodeErr = state.store(record) })
	if err := errors.Join(encodeErr, err); err != nil {
		return err
	}
	log := klog.FromContext(ctx).WithValues("replica", klog.KRef(r.Namespace, r.NodeName()))
	if state.Phase() != r.Phase() {
		log.Info("The replica has changed its phase", "from", r.Phase(), "to", state.Phase())
	}
	if state.Orphaned != r.Orphaned {
		log.Info("The replica has lost or regained its NestedMachine", "orphaned", state.Orphaned)
	}
	r.State, r.record = state, record
	return nil
}

func (s State) store(record *corev1.ConfigMap) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	record.Data[stateKey] = string(text)
	record.Data[podrender.EtcdStateKey] = s.EtcdState
	record.Data[podrender.EtcdPeersKey] = s.EtcdPeers
	delete(record.Data, podrender.EtcdVotesKey)
	if s.Voter || s.RestoredFromBackup || s.EtcdState == EtcdNew {
		record.Data[podrender.EtcdVotesKey] = "true"
	}
	record.Data[agentconfig.AccessKey] = string(s.Access)
	return nil
}

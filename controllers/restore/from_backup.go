package restore

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capn-provider/capn/controllers/internal/operation"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/etcd/datadir"
	"github.com/capn-provider/capn/internal/host"
)

// fillFirstVolume puts the backup on the volume of a new tenant's first machine, and on that of its replacement if it
// never comes up. It returns nil once that machine has started.
func fillFirstVolume(ctx context.Context, s *restoreScope) error {
	if s.EtcdBootstrapped() {
		return nil
	}
	replicas, err := s.Host().Replicas(ctx, s.Super.APIReader)
	if err != nil {
		return err
	}
	filled := inProgress("The data is in place. Waiting for the first machine to start")
	if slices.ContainsFunc(replicas, (*host.Replica).EtcdMayHaveRun) {
		if err := stopRestorePods(ctx, s); err != nil {
			return err
		}
		return filled
	}
	i := slices.IndexFunc(replicas, func(r *host.Replica) bool { return r.Init && !r.Orphaned })
	if i < 0 {
		return inProgress("The backup is verified. Waiting for the first machine")
	}
	first := replicas[i : i+1]
	if err := fillVolumes(ctx, s, first, first, true); err != nil {
		return err
	}
	if err := replicas[i].MarkRestored(ctx); err != nil {
		return err
	}
	return filled
}

// stageIfUnshared makes up for what could not be done while etcd ran. The request can still be given up at this point.
func stageIfUnshared(ctx context.Context, s *restoreScope) error {
	if !s.progress.Unshared {
		return nil
	}
	return stageBesideData(ctx, s)
}

// stageBesideData unpacks the backup beside the data of each member. Done while etcd runs, that keeps the stop short, and
// finds a full volume, or a snapshot that etcd refuses, before the stop.
func stageBesideData(ctx context.Context, s *restoreScope) error {
	members, err := operation.Members(ctx, s.Tenant, s.Super.APIReader)
	if err != nil {
		return err
	}
	var intact []*host.Replica // a claim that is being deleted goes only with its pod
	for _, r := range members {
		if ok, err := r.VolumeIntact(ctx); err != nil {
			return err
		} else if ok {
			intact = append(intact, r)
		}
	}
	return fillVolumes(ctx, s, members, intact, false)
}

// replaceData swaps the backup in on every member's volume. It stages on all of them before it swaps on any.
func replaceData(ctx context.Context, s *restoreScope) error {
	members, err := operation.Members(ctx, s.Tenant, s.Super.APIReader)
	if err != nil || s.progress.Written {
		return err
	}
	if !s.progress.Swapping {
		if err := fillVolumes(ctx, s, members, members, false); err != nil {
			return err
		}
		next := s.progress
		next.Swapping = true
		if err := saveProgress(ctx, s, next); err != nil {
			return err
		}
	}
	if err := fillVolumes(ctx, s, members, members, true); err != nil {
		return err
	}
	return markWritten(ctx, s)
}

// markWritten records that the volumes have their new data, so that later passes do not start the pods that they are to stop.
func markWritten(ctx context.Context, s *restoreScope) error {
	next := s.progress
	next.Written = true
	return saveProgress(ctx, s, next)
}

// fillVolumes stages the backup, for a cluster of the members, on each of the chosen. With swap, it then puts all in place.
func fillVolumes(ctx context.Context, s *restoreScope, members, chosen []*host.Replica, swap bool) error {
	volumes, err := openVolumes(ctx, s, chosen)
	if err != nil {
		return err
	}
	var peers []string
	for _, r := range members {
		peers = append(peers, r.Member().InitialClusterEntry())
	}
	slices.Sort(peers)
	id := operation.ShortHash(fmt.Sprint(s.progress.Source, s.progress.Bump, peers))
	plan := func(r *host.Replica) datadir.Plan {
		return datadir.Plan{ID: id, Name: r.NodeName(), PeerURL: r.PeerURL(), Peers: strings.Join(peers, ","), Bump: s.progress.Bump, Bytes: s.progress.Bytes}
	}
	for i, r := range chosen {
		if err := stage(ctx, s, volumes[i], plan(r)); err != nil {
			return volumeFinding(r, err)
		}
		if i == 0 { // all volumes get the same data
			if err := checkDecryptable(ctx, s, members, volumes[i], plan(r)); err != nil {
				return err
			}
		}
	}
	for i := 0; swap && i < len(chosen); i++ {
		if _, err := volumes[i].Do(ctx, datadir.Swap, plan(chosen[i]), nil); err != nil {
			return volumeFinding(chosen[i], err)
		}
	}
	return nil
}

// stage has a job stream the backup to one volume and unpack it there. It returns nil once that has been done.
func stage(ctx context.Context, s *restoreScope, volume datadir.Remote, plan datadir.Plan) error {
	if staged, err := volume.Do(ctx, datadir.Staged, plan, nil); staged || err != nil {
		return err
	}
	doing := "Unpacking the backup on the volume of " + plan.Name
	_, err := awaitBackup(ctx, s, doing, func(ctx context.Context, store *backup.Store, object string) (backup.Header, error) {
		return store.Read(ctx, object, func(ctx context.Context, snapshot io.Reader) error {
			_, err := volume.Do(ctx, datadir.Stage, plan, snapshot)
			return err
		})
	})
	if err != nil {
		return err
	}
	s.pass.Cancel() // only the volume says that it has the data: it, or the plan, may have changed since the job began
	return inProgress("%s", doing)
}

package backup

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/operation"
	"github.com/capn-provider/capn/internal/host/health"
)

// maxUnpruned is how many NestedBackups beyond spec.keep stay while pruning fails. The objects of older ones stay in the
// store, where pruning finds them once it works.
const maxUnpruned = 10

// prune deletes the backups beyond spec.keep, once for each new one. It goes by what is in the store, so it also finds
// the backups from before a move.
func prune(ctx context.Context, s *scheduleScope) error {
	complete := slices.DeleteFunc(slices.Clone(s.backups), func(b infrav1.NestedBackup) bool { return b.Status.Object == "" })
	if len(complete) == 0 || complete[len(complete)-1].Name == s.schedule.Status.LastBackup {
		return nil
	}
	newest := complete[len(complete)-1]
	s.schedule.Status.LastBackupAt = newest.Status.TakenAt
	complete = slices.DeleteFunc(complete, func(b infrav1.NestedBackup) bool { return b.Spec.Store != newest.Spec.Store })
	needed, err := neededByRestores(ctx, s)
	if err != nil {
		return err
	}
	if excess := len(complete) - int(s.schedule.Spec.Keep) - maxUnpruned; excess > 0 {
		if err := deleteBackups(ctx, s, complete[:excess], needed); err != nil {
			return err
		}
	}
	kept, err := pruneStore(ctx, s, newest, needed)
	if err != nil {
		return err
	}
	if err := deleteBackups(ctx, s, complete, kept); err != nil {
		return err
	}
	s.schedule.Status.LastBackup = newest.Name
	return nil
}

// pruneStore waits for a job to remove the old objects, and returns those that are left.
func pruneStore(ctx context.Context, s *scheduleScope, newest infrav1.NestedBackup, needed []string) ([]string, error) {
	store, err := operation.OpenStore(ctx, s.Tenant, "spec.store", newest.Spec.Store)
	if err != nil {
		return nil, err
	}
	object, keep := newest.Status.Object, int(s.schedule.Spec.Keep)
	kept, err := operation.Await(s.pass, operation.Transfer[[]string]{
		ID: fmt.Sprintf("%s %d %q", newest.UID, keep, needed), Reason: infrav1.PruningReason, Doing: "Removing old backups", Store: store,
		Work: func(ctx context.Context) ([]string, error) {
			kept, err := store.Prune(ctx, object, keep, needed...)
			return kept, operation.StoreFinding(err)
		},
	})
	if finding := health.AsFinding(err); finding != nil && (finding.Reason == infrav1.PruningReason || finding.Reason == infrav1.WaitingForTurnReason) {
		finding.Succeeded = true // the schedule stays Ready, since it has its backup
	}
	return kept, err
}

// deleteBackups deletes the NestedBackups whose objects are not among the spared. That leaves the store as it is.
func deleteBackups(ctx context.Context, s *scheduleScope, backups []infrav1.NestedBackup, spared []string) error {
	for _, old := range backups {
		if !slices.Contains(spared, old.Status.Object) {
			if err := s.Client.Delete(ctx, &old); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// neededByRestores returns the objects that the namespace's unfinished NestedRestores name, for this Cluster or a new one.
func neededByRestores(ctx context.Context, s *scheduleScope) (objects []string, _ error) {
	var requests infrav1.NestedRestoreList
	err := s.APIReader.List(ctx, &requests, client.InNamespace(s.schedule.Namespace))
	for _, request := range requests.Items {
		if operation.RestoreEnded(&request) {
			continue
		}
		if stored := request.Spec.Stored; stored != nil {
			objects = append(objects, stored.Object)
		} else if i := slices.IndexFunc(s.backups, func(b infrav1.NestedBackup) bool { return b.Name == request.Spec.BackupName }); i >= 0 {
			objects = append(objects, s.backups[i].Status.Object)
		}
	}
	return objects, err
}

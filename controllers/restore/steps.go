package restore

import (
	"context"
	"fmt"
	"slices"

	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
)

// step is one stored step of a restore. Its work is done in order, and each part can be repeated after a crash.
type step struct {
	name host.RestoreStep
	work work
}

type work []func(context.Context, *restoreScope) error

// The steps of the three jobs. Before the first, begin checks the request and touches no data.
var (
	// newTenantSteps fill the first machine of a Cluster whose NestedCluster names the request in spec.initialRestore.
	newTenantSteps = []step{
		{host.RestoreSeeding, work{fillFirstVolume, stopRestorePods}},
		startFromBackup,
	}

	// inPlaceSteps give every member of a running tenant the data of a backup.
	inPlaceSteps = []step{
		{host.RestorePreparing, work{ifShared(stageBesideData)}},
		{host.RestoreStopping, work{noteStop, awaitStop, stageIfUnshared}},
		{host.RestoreWriting, work{awaitStop, stopOtherRecoveries, replaceData, resetJoiners, stopRestorePods}},
		startFromBackup,
	}

	// startFromBackup ends both of those.
	startFromBackup = step{host.RestoreStarting, work{replaceCredentials, updateNodesAndConfig, reportClaims}}

	// quorumRecoverySteps let the member in spec.survivor carry on alone. The logs are compared again once the tenant
	// has stopped, because one may have grown until then.
	quorumRecoverySteps = []step{
		{host.RestorePreparing, work{ifShared(checkSurvivor), checkQuorumLost}},
		{host.RestoreStopping, work{noteStop, forceDeleteLostPods, awaitStop, checkSurvivor}},
		{host.RestoreWriting, work{forceDeleteLostPods, awaitStop, stopOtherRecoveries, forceSurvivor, resetJoiners, stopRestorePods}},
		{host.RestoreStarting, work{replaceCredentials, registerSurvivor, reportClaims}},
	}
)

// stepsOf returns the steps of the request's job. A restore from a backup ends alike for a new tenant and in place.
func stepsOf(s *restoreScope) []step {
	switch {
	case s.isQuorumRecovery():
		return quorumRecoverySteps
	case s.progress.Step == host.RestoreSeeding:
		return newTenantSteps
	}
	return inPlaceSteps
}

// takeStep does the work of the stored step, and then stores the next one. It returns nil after the last.
func takeStep(ctx context.Context, s *restoreScope) error {
	steps := stepsOf(s)
	i := slices.IndexFunc(steps, func(step step) bool { return step.name == s.progress.Step })
	if i < 0 {
		return fmt.Errorf("the restore is at the unknown step %q; upgrade the provider", s.progress.Step)
	}
	if err := scope.Run(ctx, s, steps[i].work...); err != nil {
		return err
	}
	if i == len(steps)-1 {
		return saveProgress(ctx, s, host.Restore{})
	}
	next := s.progress
	if next.Step = steps[i+1].name; next.Step == host.RestoreStarting { // the data is replaced, which must never be repeated
		if err := markHandled(ctx, s, s.request.Name); err != nil {
			return err
		}
	}
	if err := saveProgress(ctx, s, next); err != nil {
		return err
	}
	return inProgress("Going on to the step %s", next.Step)
}

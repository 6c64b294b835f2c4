package move

import (
	"context"
	"errors"
	"time"

	"github.com/capn-provider/capn/internal/host"
)

const (
	// LeaseLifetime is how long a move Lease lasts unless it is acquired, and how long its token is valid.
	LeaseLifetime = time.Hour
	// StopLimit is how long the source keeps a tenant stopped for a target that does not complete the move.
	StopLimit = 2 * time.Minute
)

// ReconcileSource does the source's part of the step that the move Lease is at. It runs the pods that send the volumes,
// from image, and stops the tenant once the Lease is acquired.
func ReconcileSource(ctx context.Context, lease *host.MoveLease, image string) error {
	return reconcileSource(ctx, lease, image, true)
}

// reconcileSource is also how a target does that part for a source of the first release, with current false.
func reconcileSource(ctx context.Context, lease *host.MoveLease, image string, current bool) error {
	if step := lease.Step(); step == host.MoveOffered || step == host.MoveComplete {
		return nil
	}
	replicas, err := lease.Replicas(ctx, lease.APIReader)
	if err != nil {
		return err
	}
	for _, r := range replicas {
		if r.HasEtcd() {
			if err := lease.EnsureSenderPod(ctx, r, image, current); err != nil {
				return err
			}
		}
	}
	if lease.Step() != host.MoveAcquired {
		return nil
	}
	if stopped, err := stopTenant(ctx, replicas); !stopped {
		return err
	}
	if err := lease.DropTunnels(ctx); err != nil {
		return err
	}
	return lease.Advance(ctx, host.MoveStopped)
}

// stopTenant deletes the replicas' pods, and reports whether every api pod is gone.
func stopTenant(ctx context.Context, replicas []*host.Replica) (bool, error) {
	stopped := true
	var errs []error
	for _, r := range replicas {
		pods, err := r.Pods(ctx, r.APIReader)
		errs = append(errs, err)
		for _, pod := range pods.Existing() {
			errs = append(errs, r.StopPod(ctx, pod))
		}
		stopped = stopped && pods.API == nil
	}
	err := errors.Join(errs...)
	return stopped && err == nil, err
}

// Expiry returns when the source revokes a move Lease that is not complete.
func Expiry(ctx context.Context, lease *host.MoveLease, now time.Time) (time.Time, error) {
	if lease.Holder() == "" {
		return lease.CreatedAt().Add(LeaseLifetime), nil
	}
	acquired, err := lease.EnsureAcquiredAt(ctx, now)
	return acquired.Add(StopLimit), err
}

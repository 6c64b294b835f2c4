package nestedcluster

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/replica"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
)

// reconcileReplicas keeps the PodDisruptionBudget of the tenant's replicas, and looks after those that are orphaned.
func reconcileReplicas(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	replicas, err := s.Host().Replicas(ctx, s.Super.Client)
	if err != nil {
		return ctrl.Result{}, err
	}
	// A machine that never came up is left out, or a stuck rollout of a single replica would block drains.
	members := 0
	for _, r := range replicas {
		if r.Voter && r.NodeRegistered {
			members++
		}
	}
	errs := []error{s.Host().EnsureBudget(ctx, members)}

	hasSuccessor := slices.ContainsFunc(replicas, func(r *host.Replica) bool { return r.Serving && !r.Orphaned })
	if hasSuccessor { // any adoption is complete
		errs = append(errs, s.Host().Annotate(ctx, s.Namespace, map[string]string{infrav1.RetainedAnnotation: ""}))
	}
	var result ctrl.Result
	for _, r := range replicas {
		if !r.Orphaned {
			continue
		}
		result.RequeueAfter = requeue.ForUser
		err := reconcileOrphan(ctx, s, r, hasSuccessor)
		if requeue.IsWait(err) {
			ctrl.LoggerFrom(ctx).V(2).Info("Waiting to remove an orphaned replica", "machine", r.NodeName(), "reason", err)
			result.RequeueAfter = requeue.ForProgress
		} else {
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

// reconcileOrphan keeps an orphaned replica running until a successor serves, and then removes it. The last replica is
// orphaned after all Machines were deleted, and every replica after an adoption: new machines join them like any other.
func reconcileOrphan(ctx context.Context, s *scope.Tenant, r *host.Replica, hasSuccessor bool) error {
	volume, err := r.FindVolume(ctx)
	if err != nil {
		return err
	}
	// A member without data would only make etcd refuse the successor.
	if worthKeeping := r.Voter && (volume != nil || !r.HasEtcd()); worthKeeping && !hasSuccessor {
		return keepOrphanRunning(ctx, s, r)
	}
	if removing, err := machineIsRemoving(ctx, s, r); err != nil {
		return err
	} else if removing {
		return requeue.ErrTryAgain
	}
	if err := replica.Remove(ctx, s, r); !errors.Is(err, replica.ErrLastMember) {
		if err == nil {
			s.Recorder.Eventf(s.NestedCluster, nil, corev1.EventTypeNormal, infrav1.RetiredReason, "Retire"+r.Name(), "Machine %s is no longer needed and was removed", r.NodeName())
		}
		return err
	}
	return keepOrphanRunning(ctx, s, r)
}

// machineIsRemoving reports whether the deletion of the replica's NestedMachine is still at work on the replica. A second
// removal would compete with it for the membership lock, and could keep the NestedMachine from saying what it waits for.
func machineIsRemoving(ctx context.Context, s *scope.Tenant, r *host.Replica) (bool, error) {
	machines, err := s.NestedMachines(ctx, s.Client)
	return slices.ContainsFunc(machines, func(nested infrav1.NestedMachine) bool {
		return scope.MachineName(&nested) == r.NodeName() && !nested.DeletionTimestamp.IsZero() &&
			controllerutil.ContainsFinalizer(&nested, infrav1.NestedMachineFinalizer) && !annotations.HasPaused(&nested)
	}), err
}

// keepOrphanRunning keeps the replica's pods. It reports a fault in an event, since no NestedMachine is left to show it.
func keepOrphanRunning(ctx context.Context, s *scope.Tenant, r *host.Replica) error {
	if err := replica.KeepRunning(ctx, s, r); err != nil {
		return err
	}
	fault, err := replica.Fault(ctx, s, r)
	if fault != nil {
		report.Warn(s.Recorder, s.NestedCluster, fault.Reason, "Keep"+r.Name(), fault.Message)
	}
	return err
}

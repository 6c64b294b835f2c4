package nestedcluster

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/replica"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
)

// reconcilePaused does the three things that go on in a pause: either side's part of a clusterctl move, the kubelet's job
// of keeping static pods running, and the operator's limits. etcd's membership does not change, and no member's data is deleted.
func reconcilePaused(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	nested := s.NestedCluster
	deleting := !nested.DeletionTimestamp.IsZero()
	if s.Cluster != nil && !deleting && isMoveTarget(s) {
		receive := receiveMove
		if s.Remote() {
			receive = reachMovedTenant
		}
		return report.PatchAfter(ctx, s.Client, nested, func() (ctrl.Result, error) {
			result, err := report.Ready(s.Recorder, nested, receive(ctx, s))
			return util.LowestNonZeroResult(result, ctrl.Result{RequeueAfter: requeue.ForUser}), err
		})
	}
	s.Transfers.Forget(s.Owner())
	if s.Cluster == nil || !s.InCharge() {
		return ctrl.Result{}, nil
	}
	return report.PatchAfter(ctx, s.Client, nested, func() (ctrl.Result, error) {
		if deleting {
			return keepLimits(ctx, s)
		}
		if !s.ClusterPaused() {
			blockErr := blockMove(ctx, s)
			result, err := keepLimits(ctx, s)
			return result, errors.Join(blockErr, err)
		}
		result, moveErr := reconcileMoveSource(ctx, s)
		repair, repairErr := requeue.For(repairWhilePaused(ctx, s))
		limits, limitsErr := keepLimits(ctx, s)
		return util.LowestNonZeroResult(result, util.LowestNonZeroResult(repair, limits)), errors.Join(moveErr, repairErr, limitsErr)
	})
}

// reconcileMoveSource takes the source's two parts of a move, for any tenant whose Cluster is paused.
func reconcileMoveSource(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	if outcome := offerMove(ctx, s); outcome != nil {
		return requeue.For(outcome)
	}
	result, outcome := serveMove(ctx, s)
	if outcome != nil {
		return requeue.For(outcome)
	}
	return result, nil
}

// blockMove undoes what a pause of the Cluster began, for a NestedCluster that is still paused while its Cluster is not.
func blockMove(ctx context.Context, s *scope.Tenant) error {
	if !metav1.HasAnnotation(s.NestedCluster.ObjectMeta, clusterctlv1.BlockMoveAnnotation) {
		metav1.SetMetaDataAnnotation(&s.NestedCluster.ObjectMeta, clusterctlv1.BlockMoveAnnotation, "true")
		return nil
	}
	if s.Remote() {
		return nil
	}
	if err := scope.Run(ctx, s, scope.Connect, scope.FindNamespace); err != nil || s.Namespace == nil {
		return err
	}
	return callOffMove(ctx, s)
}

// repairWhilePaused gives the control plane its lost pods back, unless the tenant is stopped or is another cluster's.
func repairWhilePaused(ctx context.Context, s *scope.Tenant) error {
	if runs, err := runsHere(ctx, s); !runs {
		return err
	}
	return requeue.Gravest(keepReplicas(ctx, s), s.Host().FollowSidecars(ctx))
}

// runsHere connects to the super cluster, and reports whether this manager may run the tenant's pods.
func runsHere(ctx context.Context, s *scope.Tenant) (bool, error) {
	if s.Super == nil {
		if err := scope.Run(ctx, s, scope.Connect, scope.FindNamespace); err != nil {
			return false, err
		}
	}
	if s.Namespace == nil || !s.Namespace.DeletionTimestamp.IsZero() {
		return false, nil
	}
	err := scope.CheckMayRunPods(s)
	return err == nil, err
}

// keepReplicas keeps the pods of every voter, except one whose NestedMachine is itself paused. It also finishes deleting a
// replica that etcd has removed. A rollout ends before that, and a move would wait for it for ever.
func keepReplicas(ctx context.Context, s *scope.Tenant) error {
	replicas, recordsErr := s.Host().Replicas(ctx, s.Super.Client)
	machines, machinesErr := s.NestedMachines(ctx, s.Client)
	if err := errors.Join(recordsErr, machinesErr); err != nil {
		return err
	}
	held := func(r *host.Replica) bool {
		return slices.ContainsFunc(machines, func(nested infrav1.NestedMachine) bool {
			return scope.MachineName(&nested) == r.NodeName() && annotations.HasPaused(&nested)
		})
	}
	var errs []error
	for _, r := range replicas {
		switch {
		case held(r):
		case r.Voter:
			errs = append(errs, replica.KeepRunning(ctx, s, r))
		case r.Phase() == host.PhaseRemoved && r.Orphaned:
			errs = append(errs, replica.Remove(ctx, s, r))
		}
	}
	return requeue.Gravest(errs...)
}

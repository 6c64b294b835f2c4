package nestedmachine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/replica"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

// prepareToLeave drains the replica of a deleting Machine, and then removes the hook that keeps KubeadmControlPlane from
// removing its etcd member. The pods stay, because KubeadmControlPlane reaches the member through them.
func prepareToLeave(ctx context.Context, s *scope.Machine) error {
	if err := findReplica(ctx, s); err != nil {
		return err
	}
	status := health.Waiting(infrav1.DeletingReason, "The Machine is being deleted")
	var podsErr error
	if s.Replica != nil && s.Replica.Voter && s.Namespace.DeletionTimestamp.IsZero() {
		// A pod that the super cluster refuses may be why the Machine is being replaced, so that holds nothing up.
		podsErr = replica.KeepRunning(ctx, s.Tenant, s.Replica)
		machines, err := s.ControlPlaneMachines(ctx)
		if err != nil {
			return err
		}
		deleting := machines.Filter(collections.HasDeletionTimestamp)
		// KubeadmControlPlane counts deleting Machines as unhealthy, and releases one only if the rest have a quorum.
		if staying, quorum := len(machines)-len(deleting), (len(machines)-1)/2+1; len(deleting) > 1 && staying < quorum {
			status = health.Fault(infrav1.DeletingReason, "Too many control plane Machines are being deleted at once, so KubeadmControlPlane lets none go, and the tenant keeps serving. "+
				"To replace the Machines and keep the data, run: kubectl annotate machines -n %s %s %s-",
				s.Cluster.Namespace, strings.Join(slices.Sorted(maps.Keys(deleting)), " "), controlplanev1.PreTerminateHookCleanupAnnotation)
		} else if err := drainInTurn(ctx, s, deleting.OldestDeletionTimestamp()); err != nil {
			if podsErr != nil && !requeue.IsWait(podsErr) { // returning it would slow the drain down by a backoff
				ctrl.LoggerFrom(ctx).Error(podsErr, "Keeping a deleting machine's pods")
			}
			return err
		}
	}
	return requeue.Gravest(removeHook(ctx, s), status.After(requeue.ForUser), podsErr)
}

// drainInTurn drains the replica if its Machine is the next that KubeadmControlPlane deletes, so that no API server
// stops sooner than it must.
func drainInTurn(ctx context.Context, s *scope.Machine, next *clusterv1.Machine) error {
	if next != nil && next.Name != s.Machine.Name {
		return health.Waiting(infrav1.DeletingReason, "Waiting for Machine %s to be deleted first", next.Name).After(requeue.ForProgress)
	}
	err := replica.Drain(ctx, s.Tenant, s.Replica)
	if errors.Is(err, replica.ErrNoMember) {
		return nil // the last API server stays in the endpoint
	}
	return err
}

func removeHook(ctx context.Context, s *scope.Machine) error {
	if s.Machine == nil {
		return nil
	}
	return client.IgnoreNotFound(s.Annotate(ctx, s.Machine, map[string]string{infrav1.DrainHookAnnotation: ""}))
}

// reconcileDelete returns nil when the NestedMachine may go. A replica that is not gone by then stays as an orphan, for the
// NestedCluster's controller.
func reconcileDelete(ctx context.Context, s *scope.Machine) error {
	if err := scope.Run(ctx, s, removeHook, findReplica); err != nil {
		return err
	} else if s.Replica == nil {
		return removeWorker(ctx, s)
	}
	if !s.Namespace.DeletionTimestamp.IsZero() {
		return nil
	}
	if err := s.Replica.MarkOrphaned(ctx); err != nil || s.Machine == nil {
		return err
	}
	err := replica.Remove(ctx, s.Tenant, s.Replica)
	if s.Replica.Phase() == host.PhaseRemoved && requeue.IsWait(err) {
		if err := replica.ReleaseNode(ctx, s.Tenant, s.Replica); err != nil { // the Node is then removed after the pods
			ctrl.LoggerFrom(ctx).Error(err, "Releasing the Node for Cluster API to delete")
		}
		return nil // the tenant does without it, so the rollout need not wait for its pods to stop
	}
	if errors.Is(err, replica.ErrLastMember) {
		s.Recorder.Eventf(s.NestedCluster, s.NestedMachine, corev1.EventTypeNormal, infrav1.LastMemberKeptReason, "Delete",
			"Machine %s holds the only copy of the tenant, so it keeps running until a new machine has joined", s.Replica.NodeName())
		return nil
	}
	if errors.Is(err, requeue.ErrTryAgain) && s.Replica.Voter { // whoever holds the membership lock may need this member for a quorum
		return requeue.Gravest(err, replica.KeepRunning(ctx, s.Tenant, s.Replica))
	}
	return err
}

package controllers

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/health"
	"github.com/capn-provider/capn/internal/host"
)

// prepareToLeave moves a deleting Machine's clients away before KubeadmControlPlane removes its etcd member.
// The pods stay, because KubeadmControlPlane reaches the member through them.
func (s *machineScope) prepareToLeave(ctx context.Context) error {
	if err := s.findRecord(ctx); err != nil {
		return err
	}
	if s.record != nil && s.record.Joined && !s.ending() && s.namespace.DeletionTimestamp.IsZero() {
		// A pod that the super cluster refuses may be why the Machine is being replaced.
		if err := s.keepRunning(ctx, s.record); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Keeping a deleting machine's pods")
		}
		if err := s.awaitTurn(ctx); err != nil {
			return err
		}
		err := s.exclusively(ctx, s.record, func(others []*host.Machine) error { return s.drain(ctx, s.record, others) })
		if err != nil {
			return err
		}
	}
	if err := s.removeHook(ctx); err != nil {
		return err
	}
	return health.Waiting(infrav1.DeletingReason, "The Machine is being deleted").After(slowly)
}

// awaitTurn follows KubeadmControlPlane's order, so that the machine whose member it keeps is still serving.
func (s *machineScope) awaitTurn(ctx context.Context) error {
	var machines clusterv1.MachineList
	err := s.Client.List(ctx, &machines, client.InNamespace(s.cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: s.cluster.Name}, client.HasLabels{clusterv1.MachineControlPlaneLabel})
	if err != nil {
		return fmt.Errorf("listing Machines: %w", err)
	}
	next := collections.FromMachineList(&machines).Filter(collections.HasDeletionTimestamp).OldestDeletionTimestamp()
	if next != nil && next.Name != s.machine.Name {
		return health.Waiting(infrav1.DeletingReason, "Waiting for Machine %s to be deleted first", next.Name).After(2 * soon)
	}
	return nil
}

func (s *machineScope) removeHook(ctx context.Context) error {
	if s.machine == nil {
		return nil
	}
	return client.IgnoreNotFound(s.annotate(ctx, s.machine, map[string]string{infrav1.DrainHookAnnotation: ""}))
}

// tearDown returns nil when the NestedMachine may go. What it does not remove falls to the NestedCluster.
func (s *machineScope) tearDown(ctx context.Context) error {
	if err := run(ctx, s.removeHook, s.findRecord); err != nil || s.record == nil {
		return err
	}
	if s.ending() || !s.namespace.DeletionTimestamp.IsZero() {
		return nil
	}
	if err := release(ctx, s.record); err != nil || s.machine == nil {
		return err
	}
	err := s.retire(ctx, s.record)
	if errors.Is(err, errLastMember) {
		s.Recorder.Eventf(s.nestedCluster, s.nested, corev1.EventTypeNormal, "LastMemberKept", "Delete",
			"Machine %s holds the only copy of the tenant, so it runs on until a new machine has joined", s.record.NodeName())
		return nil
	}
	return err
}

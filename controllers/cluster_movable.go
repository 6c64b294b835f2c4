package controllers

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func (s *clusterScope) setMovable(ctx context.Context) error {
	reason, message, err := s.movability(ctx)
	if err != nil {
		return err
	}
	condition := metav1.Condition{Type: infrav1.MovableCondition, Status: metav1.ConditionTrue, Reason: reason, Message: message}
	if reason != infrav1.PodsStayReason && reason != infrav1.TenantFollowsReason {
		condition.Status = metav1.ConditionFalse
		condition.Message += " clusterctl move waits for some minutes and gives up before it has deleted anything. " +
			"It leaves every Cluster of the namespace paused: set their spec.paused to false."
	}
	conditions.Set(s.nestedCluster, condition)
	return nil
}

func (s *clusterScope) movability(ctx context.Context) (reason, message string, _ error) {
	// clusterctl would create a deleting Machine as a live one, without the etcd member that it has lost.
	if ptr.Deref(s.cluster.Spec.Paused, false) {
		if machines, err := s.controlPlaneMachines(ctx); err != nil || len(machines.Filter(collections.HasDeletionTimestamp)) > 0 {
			return infrav1.TenantNotSettledReason, "The tenant cannot be moved while a machine is leaving.", err
		}
	}
	if restoring, err := s.restoring(ctx); restoring || err != nil {
		return infrav1.TenantNotSettledReason, "The tenant cannot be moved during a restore.", err
	}
	if s.remote() {
		return infrav1.PodsStayReason, "In a move the pods keep running in their super cluster, under the new manager.", nil
	}
	if s.virtualWorkers() {
		return infrav1.WorkloadsBoundReason, "The tenant's workloads and their addresses belong to this cluster, so it cannot follow a move.", nil
	}
	address := s.nestedCluster.Spec.ControlPlaneEndpoint.Host
	assigned, err := s.host().LoadBalancerAddress(ctx)
	switch {
	case err != nil:
		return "", "", err
	case isIP(address) || address == assigned:
		return infrav1.EndpointBoundReason, "The endpoint " + address + " is an address of this cluster, so the tenant cannot follow a move.", nil
	case s.MoveSourceURL == "":
		return infrav1.NoMoveSourceURLReason, "The tenant can follow a move once this manager has --move-source-url.", nil
	}
	if why, err := s.unsettled(ctx); why != "" || err != nil {
		return infrav1.TenantNotSettledReason, "The tenant cannot follow a move while " + why + ".", err
	}
	message = "In a move the tenant is stopped briefly, and follows with its data."
	if address != names.ServiceDNS(names.EndpointService, s.namespace.Name) {
		message += " You must then make " + address + " lead to the target."
	}
	return infrav1.TenantFollowsReason, message, nil
}

// restoring goes by the requests, since a remote super cluster need not be reachable for a move.
func (s *clusterScope) restoring(ctx context.Context) (bool, error) {
	var requests infrav1.NestedRestoreList
	err := s.Client.List(ctx, &requests, client.InNamespace(s.cluster.Namespace))
	return slices.ContainsFunc(requests.Items, func(r infrav1.NestedRestore) bool {
		return r.Spec.ClusterName == s.cluster.Name && controllerutil.ContainsFinalizer(&r, infrav1.NestedRestoreFinalizer)
	}), err
}

// unsettled says why the volumes here are not exactly those of the Machines that would move.
func (s *clusterScope) unsettled(ctx context.Context) (string, error) {
	if s.namespace == nil || s.arrival() != "" {
		return "its data is not all here", nil
	}
	// Only a pause decides anything, and is worth requests past the cache.
	reader := client.Reader(s.super.Client)
	if ptr.Deref(s.cluster.Spec.Paused, false) {
		reader = s.super.Live
		if carrier, err := s.findSecret(ctx, names.Carrier(s.nestedCluster.Spec.TenantID)); carrier == nil {
			return "it has no carrier Secret, which is made when the Cluster is not paused", err
		}
	}
	records, recordsErr := s.host().Machines(ctx, reader)
	machines, machinesErr := s.controlPlaneMachines(ctx)
	if err := errors.Join(recordsErr, machinesErr); err != nil {
		return "", err
	}
	changing := slices.ContainsFunc(records, func(m *host.Machine) bool {
		return !m.Serving || m.Released || machines[m.NodeName()] == nil
	})
	if changing || len(records) == 0 || len(records) != len(machines) {
		return "a machine is joining or leaving", nil
	}
	for _, m := range records {
		pods, err := m.Pods(ctx, reader)
		if err != nil || !host.PodReady(pods.API) {
			return "machine " + m.NodeName() + " is not running", err
		}
	}
	return "", nil
}

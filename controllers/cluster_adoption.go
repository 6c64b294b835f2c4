package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/health"
)

// recoveryPatience is how long an adoption waits for the last Machines, once a majority has recovered. After that it
// is for MachineHealthCheck to replace them.
const recoveryPatience = 5 * time.Minute

// adopt takes over a tenant that this NestedCluster did not found, before Cluster API is told to go on.
func (s *clusterScope) adopt(ctx context.Context) error {
	mine := map[string]string{infrav1.ManagerAnnotation: s.Local.ID}
	if s.provisioned() || !s.founded() {
		return s.host().Mark(ctx, s.namespace, mine)
	}
	machines, err := s.nestedMachines(ctx, s.Live)
	switch {
	case err != nil:
		return err
	case len(machines) == 0:
		err = run(ctx, s.setAside, s.restoreKeys)
	default: // it was moved or restored, with its machines and keys
		if err = s.matchMachines(ctx, machines); err == nil {
			err = s.annotate(ctx, s.nestedCluster, map[string]string{infrav1.AdoptingAnnotation: s.Clock.Now().UTC().Format(time.RFC3339)})
		}
	}
	if err == nil {
		err = s.host().Mark(ctx, s.namespace, mine)
	}
	if err != nil || len(machines) == 0 {
		return err
	}
	s.nestedCluster.Status.Initialization.Provisioned = new(true)
	return health.Waiting(infrav1.AdoptingReason, "Waiting for Cluster API to reach the tenant").After(2 * soon)
}

// matchMachines keeps an old backup away from KubeadmControlPlane, which would remove the members that it does not know.
func (s *clusterScope) matchMachines(ctx context.Context, machines []infrav1.NestedMachine) error {
	records, err := s.host().Machines(ctx, s.super.Live)
	if err != nil {
		return err
	}
	claimed, known, recorded, running := sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string]()
	for _, nested := range machines {
		if isWorker(&nested) { // it has no record, and is made again from its spec
			continue
		}
		if known.Insert(machineName(&nested)); nested.Spec.ProviderID != "" && nested.DeletionTimestamp.IsZero() {
			claimed.Insert(machineName(&nested))
		}
	}
	for _, record := range records {
		if recorded.Insert(record.NodeName()); !record.Released {
			running.Insert(record.NodeName())
		}
	}
	if recorded.IsSuperset(claimed) && known.IsSuperset(running) {
		return nil
	}
	return health.Fault(infrav1.MachinesMismatchReason, "The tenant runs the machines %v, and these objects describe %v, so they are older than its last rollout. "+
		"Delete the Cluster, which leaves the tenant as it is. Then create it again from its manifests, with tenantID %s and hostNamespace %s.",
		sets.List(running), sets.List(known), s.nestedCluster.Spec.TenantID, s.namespace.Name).After(slowly)
}

// awaitRecovery keeps MachineHealthCheck silent while KubeadmControlPlane would remediate without its safety checks.
func (s *clusterScope) awaitRecovery(ctx context.Context) error {
	since, adopting := s.nestedCluster.Annotations[infrav1.AdoptingAnnotation]
	if !adopting && s.arrival() == "" {
		return nil
	}
	machines, err := s.controlPlaneMachines(ctx)
	if err != nil {
		return err
	}
	ailing := machines.Filter(collections.ActiveMachines, func(m *clusterv1.Machine) bool { return !conditions.IsTrue(m, clusterv1.MachineReadyCondition) }).Names()
	slices.Sort(ailing)
	began, _ := time.Parse(time.RFC3339, since)
	enough := len(ailing) == 0 || 2*len(ailing) < len(machines) && s.Clock.Since(began) > recoveryPatience
	if !ptr.Deref(s.cluster.Status.Initialization.ControlPlaneInitialized, false) {
		return health.Waiting(infrav1.AdoptingReason, "Waiting for Cluster API to reach the tenant at %s, which must lead to namespace %s of the super cluster",
			s.nestedCluster.Spec.ControlPlaneEndpoint.String(), s.namespace.Name).After(2 * soon)
	} else if !enough {
		return health.Waiting(infrav1.AdoptingReason, "Waiting for the Machines %v to be Ready", ailing).After(2 * soon)
	}
	if err := s.completeArrival(ctx); err != nil {
		return err
	}
	delete(s.nestedCluster.Annotations, infrav1.AdoptingAnnotation)
	return nil
}

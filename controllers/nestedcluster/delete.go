package nestedcluster

import (
	"context"
	"errors"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

// reconcileDelete returns nil when the NestedCluster may go. It needs nothing from the tenant's API.
func reconcileDelete(ctx context.Context, s *scope.Tenant) error {
	if !s.Transfers.Forget(s.Owner()) {
		return requeue.ErrTryAgain
	}
	if err := awaitOverlookedMachines(ctx, s); err != nil {
		return err
	}
	if err := workerInfrastructureOf(s).delete(ctx); err != nil {
		return err
	}
	// One of these annotations is written before anything is created in a remote super cluster. A team's own kubeconfig may
	// be gone once the tenant is cleaned up.
	annotations := s.NestedCluster.Annotations
	untouched := s.Remote() && annotations[infrav1.HeldSecretAnnotation] == "" && annotations[infrav1.SuperClusterIDAnnotation] == "" && !s.InCharge()
	if !untouched && !unplaced(s) && annotations[infrav1.CleanedUpAnnotation] == "" {
		if err := connectAndCleanUp(ctx, s); err != nil {
			return err
		}
	}
	return releaseKubeconfig(ctx, s)
}

// connectAndCleanUp passes over a super cluster that this manager may not use, or that it has never known, as in the
// target of a move that failed. A tenant that has run here waits for its NestedSuperCluster.
func connectAndCleanUp(ctx context.Context, s *scope.Tenant) error {
	err := scope.Connect(ctx, s)
	switch finding := health.AsFinding(err); {
	case err == nil:
		return cleanUp(ctx, s)
	case finding != nil && (finding.Reason == infrav1.SuperClusterNotAllowedReason || finding.Reason == infrav1.SuperClusterNotRegisteredReason && !s.InCharge()):
		report.Warn(s.Recorder, s.NestedCluster, infrav1.LeftRunningReason, "Delete",
			"This manager has no access to the super cluster, so any namespace "+s.NestedCluster.Spec.HostNamespace+" there was left as it is")
		return nil
	}
	return err
}

// cleanUp carries out what deletionAction decides.
func cleanUp(ctx context.Context, s *scope.Tenant) error {
	if err := scope.FindNamespace(ctx, s); errors.Is(err, host.ErrForeignNamespace) {
		return nil
	} else if err != nil {
		return err
	}
	facts, machinesErr := observeDeletion(ctx, s)
	decision := deletionAction(facts)
	if decision.action == leave {
		reportLeft(s, decision.why)
		return nil
	}
	// This fails if the target of a move has changed the Lease since the facts were read.
	if err := callOffMove(ctx, s); err != nil {
		return err
	}
	switch decision.action {
	case awaitClusterDeletion:
		_, err := keepLimits(ctx, s)
		return requeue.Gravest(stillInUse(s).After(requeue.ForUser), err)
	case awaitMachineDeletion:
		if machinesErr != nil {
			return machinesErr
		}
		return machinesRemain()
	case retain:
		return retainTenant(ctx, s)
	case retainUntilPurge:
		return scope.Run(ctx, s, schedulePurge, retainTenant)
	case destroy:
		return scope.Run(ctx, s, deleteWorkloadNamespace, deleteHostNamespace)
	case destroyWorkloads:
		return deleteWorkloadNamespace(ctx, s)
	}
	return nil
}

// observeDeletion gathers the facts for deletionAction. If it cannot list the NestedMachines, it counts them as existing,
// and also returns that error.
func observeDeletion(ctx context.Context, s *scope.Tenant) (deletionFacts, error) {
	facts := deletionFacts{
		policy: s.NestedCluster.Spec.DeletionPolicy, provisioned: s.InCharge(),
		clusterExists: s.Cluster != nil, clusterDeleting: s.Cluster != nil && s.ClusterDeleting(), namespaceExists: s.Namespace != nil,
	}
	if !facts.clusterExists || !facts.namespaceExists {
		return facts, nil
	}
	machines, err := s.NestedMachines(ctx, s.Client)
	facts.machinesExist, facts.mayBelongToMove = len(machines) > 0 || err != nil, deletionMayBelongToMove(s.Cluster, s.NestedCluster)
	facts.namespaceDeleting, facts.hasData = !s.Namespace.DeletionTimestamp.IsZero(), s.EtcdBootstrapped()
	facts.retained = s.Namespace.Annotations[infrav1.RetainedAnnotation] != ""
	facts.otherManager, facts.movedAway = s.HasOtherManager(), s.MoveCompleted()
	facts.adopting, facts.copying, facts.copied = s.Adopting(), s.Copying(), s.MovingIn() && !s.Copying()
	return facts, err
}

func reportLeft(s *scope.Tenant, why string) {
	report.Warn(s.Recorder, s.NestedCluster, infrav1.LeftRunningReason, "Delete", why+", so namespace "+s.Namespace.Name+" was left as it is")
}

// stillInUse explains why a NestedCluster that was deleted without its Cluster stays.
func stillInUse(s *scope.Tenant) *health.Finding {
	first := ""
	if s.OwnKubeconfig() && !s.Policy.SuperClusters.OwnKubeconfigs {
		first = "The policy would not let the new object use its kubeconfig, so first ask the operator to set superClusters.ownKubeconfigs. "
	}
	return health.Fault(infrav1.DeletingReason, "Cluster %[1]s still uses this object, so the tenant keeps running. If this object was deleted by accident, save it, "+
		"remove its finalizers and create it again, which restarts nothing. %[5]sRun:\n"+
		"kubectl get nestedcluster -n %[2]s %[3]s -o yaml > %[3]s.yaml && kubectl patch nestedcluster -n %[2]s %[3]s --type merge -p '{\"metadata\":{\"finalizers\":null}}' && "+
		"kubectl create -f %[3]s.yaml\nDelete the Cluster only if you mean to delete the tenant, whose deletionPolicy is %[4]s.",
		s.Cluster.Name, s.NestedCluster.Namespace, s.NestedCluster.Name, s.NestedCluster.Spec.DeletionPolicy, first)
}

// deleteHostNamespace stops the tenant and deletes its etcd data. It keeps waiting until the namespace is gone.
func deleteHostNamespace(ctx context.Context, s *scope.Tenant) error {
	pods, err := s.Host().Stop(ctx)
	errs := []error{err, s.Host().DeleteNamespace(ctx, s.Namespace)}
	for _, pod := range pods {
		errs = append(errs, s.Host().ForceDeleteIfNodeLost(ctx, &pod))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return health.Waiting(infrav1.DeletingReason, "Waiting for namespace %s to be deleted", s.Namespace.Name).After(requeue.ForUser)
}

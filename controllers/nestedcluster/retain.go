package nestedcluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

// retainTenant stops the tenant, and leaves its volumes and keys for a later NestedCluster to adopt.
func retainTenant(ctx context.Context, s *scope.Tenant) error {
	if err := scope.Run(ctx, s, dropUnwrittenRestore, markRetained); err != nil {
		return err
	}
	if _, err := shutDownWorkloads(ctx, s, infrav1.DeletingReason); err != nil {
		return err
	}
	// A pod on a lost node is left to its kubelet: it keeps its name, so an adopter cannot start a second one.
	pods, err := s.Host().Stop(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if lost, err := s.Host().NodeLost(ctx, &pod); err != nil {
			return err
		} else if !lost {
			return health.Waiting(infrav1.DeletingReason, "Waiting for the pods in namespace %s to stop", s.Namespace.Name).After(requeue.ForUser)
		}
	}
	if s.Copying() {
		reportLeft(s, "The tenant's copy is incomplete and cannot be adopted")
		return nil
	}
	until := ""
	if at := s.Namespace.Annotations[infrav1.PurgeAtAnnotation]; at != "" {
		until = " until " + at + ", because this deletion may be part of a move"
		if s.OwnKubeconfig() {
			until += ". If no manager has a tenant in that super cluster by then, you must delete the namespace yourself"
		}
	}
	s.Recorder.Eventf(s.NestedCluster, nil, corev1.EventTypeNormal, infrav1.RetainedReason, "Delete",
		"The volumes and keys stay in namespace %s%s. To adopt them, create this NestedCluster again with that hostNamespace and tenantID %s",
		s.Namespace.Name, until, s.NestedCluster.Spec.TenantID)
	return nil
}

// markRetained marks the tenant's data as retained, and its replicas as orphaned.
func markRetained(ctx context.Context, s *scope.Tenant) error {
	replicas, err := s.Host().Replicas(ctx, s.Super.APIReader)
	errs := []error{err, s.Host().Annotate(ctx, s.Namespace, map[string]string{infrav1.RetainedAnnotation: "true"})}
	for _, r := range replicas {
		errs = append(errs, r.MarkOrphaned(ctx))
	}
	return errors.Join(errs...)
}

// dropUnwrittenRestore gives up a restore that has not begun to write. Its NestedRestore is deleted with the Cluster,
// and so cannot do that itself.
func dropUnwrittenRestore(ctx context.Context, s *scope.Tenant) error {
	restore, err := host.ReadRestore(s.Namespace)
	if err != nil || restore.Step != host.RestorePreparing && restore.Step != host.RestoreStopping {
		return err
	}
	return s.Host().AnnotateWithLock(ctx, s.Namespace, map[string]string{infrav1.RestoreAnnotation: ""})
}

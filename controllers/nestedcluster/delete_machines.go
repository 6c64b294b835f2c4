package nestedcluster

import (
	"context"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/objects"
)

// awaitOverlookedMachines keeps a deleting Cluster until its control plane Machines have gone, if its KubeadmControlPlane does not.
//
// A KubeadmControlPlane overlooks its Machines until the Cluster's infrastructure is provisioned, as in an early start, an
// undone move or a refused adoption. It then goes without waiting for them, and leaves its hook on them. The garbage
// collector deletes those Machines, but they cannot go while they have that hook, or once their Cluster has gone.
func awaitOverlookedMachines(ctx context.Context, s *scope.Tenant) error {
	if s.Cluster == nil || !s.ClusterDeleting() {
		return nil
	}
	machines, err := s.Machines(ctx, func(machine *clusterv1.Machine) bool {
		return util.HasOwner(machine.OwnerReferences, controlplanev1.GroupVersion.String(), []string{"KubeadmControlPlane"})
	})
	if err != nil || len(machines) == 0 {
		return err
	}
	key := client.ObjectKey{Namespace: s.Cluster.Namespace, Name: s.Cluster.Spec.ControlPlaneRef.Name}
	controlPlane, err := objects.Find(ctx, &controlplanev1.KubeadmControlPlane{}, key, s.Client)
	switch {
	case err != nil:
		return err
	case hasFinished(controlPlane):
		// The drain hook goes too, since nothing else removes it from a Machine that a move created without its NestedMachine.
		noHooks := map[string]string{controlplanev1.PreTerminateHookCleanupAnnotation: "", infrav1.DrainHookAnnotation: ""}
		for _, machine := range machines {
			if err := s.Annotate(ctx, machine, noHooks); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	case s.InfrastructureProvisioned():
		return nil
	}
	return machinesRemain()
}

// hasFinished reports whether a KubeadmControlPlane is done with its deletion. After a foreground deletion the object
// still exists then, because it waits for its Machines.
func hasFinished(controlPlane *controlplanev1.KubeadmControlPlane) bool {
	return controlPlane == nil ||
		!controlPlane.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(controlPlane, controlplanev1.KubeadmControlPlaneFinalizer)
}

func machinesRemain() error {
	return health.Waiting(infrav1.DeletingReason, "Waiting for the NestedMachines and their Machines to be deleted").After(requeue.ForProgress)
}

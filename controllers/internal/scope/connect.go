package scope

import (
	"context"
	"errors"

	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/supercluster"
)

// Connect finds the tenant's policy and its super cluster. It reads a team's own kubeconfig each time, so new credentials take effect.
func Connect(ctx context.Context, s *Tenant) error {
	if err := FindPolicy(ctx, s); err != nil {
		return err
	}
	switch name := s.NestedCluster.Spec.SuperCluster.Name; {
	case !s.Remote():
		s.Super = s.Local
		return nil
	case s.OwnKubeconfig():
		return connectWithOwnKubeconfig(ctx, s)
	case name == "":
		return health.Waiting(infrav1.WaitingForSuperClusterReason, "Waiting for NestedCluster %s to be given a super cluster", s.NestedCluster.Name).After(requeue.ForUser)
	default:
		return ConnectTo(ctx, s, name)
	}
}

// ReuseConnection is like Connect, and costs no request for the kubeconfig if the tenant is connected already.
func ReuseConnection(ctx context.Context, s *Tenant) error {
	if err := FindPolicy(ctx, s); err != nil {
		return err
	}
	if s.OwnKubeconfig() {
		if err := acquireOwnSlot(s); err != nil || s.Super != nil {
			return err
		}
	}
	return Connect(ctx, s)
}

// ConnectTo makes the cluster of a NestedSuperCluster the tenant's super cluster for this reconciliation.
func ConnectTo(ctx context.Context, s *Tenant, name string) (err error) {
	s.Remotes.Forget(client.ObjectKeyFromObject(s.NestedCluster)) // it may have had a kubeconfig of its own
	if s.Registration, err = objects.Find(ctx, &infrav1.NestedSuperCluster{}, client.ObjectKey{Name: name}, s.Client); err != nil {
		return err
	} else if s.Registration == nil {
		return health.Fault(infrav1.SuperClusterNotRegisteredReason, "spec.superCluster.name: this management cluster has no NestedSuperCluster %s; "+
			"ask the operator to register the tenant's super cluster under that name", name).AsUnknown().After(requeue.ForUser)
	}
	// The cause stays on the NestedSuperCluster, since it may have addresses that are not the team's to know.
	unreachable := health.Fault(infrav1.SuperClusterUnreachableReason, "The super cluster cannot be used, so its pods are neither seen nor repaired. "+
		"The Ready condition of NestedSuperCluster %s tells the operator why.", name).AsUnknown().After(requeue.ForUser)
	switch err := acquireSlot(s, supercluster.Registration(name)); {
	case errors.Is(err, supercluster.ErrWait):
		return requeue.ErrTryAgain
	case err != nil || s.Super == nil && conditions.IsFalse(s.Registration, infrav1.ReadyCondition):
		return unreachable
	case s.Super == nil:
		return requeue.ErrTryAgain
	}
	return checkSameCluster(s, "NestedSuperCluster "+name)
}

// acquireSlot takes one of the slots that limit how many reconciliations use remote super clusters at once.
func acquireSlot(s *Tenant, user client.ObjectKey) (err error) {
	s.Disconnect()
	s.Super, s.releaseSlot, err = s.Remotes.Acquire(user, s.controller)
	return err
}

// checkSameCluster refuses a connection that leads to another cluster than the tenant's. The host namespace would seem
// to be gone, so a deletion would pass over it, and a tenant without data would start a second time.
func checkSameCluster(s *Tenant, way string) error {
	id := s.NestedCluster.Annotations[infrav1.SuperClusterIDAnnotation]
	if id == "" || s.Super == nil || id == s.Super.ID {
		return nil
	}
	s.Super = nil
	return health.Fault(infrav1.SuperClusterChangedReason, "%s leads to another cluster than the one that has this tenant, whose namespace kube-system has the UID %.64s. "+
		"Make it lead there. If that cluster was rebuilt with the tenant's namespace, remove the annotation %s from NestedCluster %s.",
		way, id, infrav1.SuperClusterIDAnnotation, s.NestedCluster.Name).AsUnknown().After(requeue.ForUser)
}

// Disconnect gives back the slot of a remote super cluster. It can be repeated.
func (s *Tenant) Disconnect() {
	if s.releaseSlot != nil {
		s.releaseSlot()
		s.releaseSlot = nil
	}
}

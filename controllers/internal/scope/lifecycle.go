package scope

import (
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
)

// Lifecycle is the state of a tenant as a whole. It is not stored. It is derived from annotations, the move Lease, and
// what the statuses of the Cluster and the NestedCluster say of their initialization.
type Lifecycle string

// The states of a tenant. If several would apply, the first one counts.
const (
	// ManagedElsewhere means that another management cluster has adopted the tenant since this one did.
	ManagedElsewhere Lifecycle = "ManagedElsewhere"
	// Copying means that the tenant is moving into this cluster, and that its volumes are not complete.
	Copying Lifecycle = "Copying"
	// Stopped means that no machine may run, because of a hibernation or a restore.
	Stopped Lifecycle = "Stopped"
	// MovedAway means that the target of a move has all the data. The copy here must not start.
	MovedAway Lifecycle = "MovedAway"
	// MovingOut means that the Cluster was paused, and that the target of a move may take the tenant.
	MovingOut Lifecycle = "MovingOut"
	// AwaitingAdoption means that the tenant has data, and that this NestedCluster has not taken it over yet.
	AwaitingAdoption Lifecycle = "AwaitingAdoption"
	// Recovering means that the tenant runs again after an adoption or a stop, and that its Machines are not all Ready yet.
	Recovering Lifecycle = "Recovering"
	// StartingEarly means that the manager has created the first Machine, and that Cluster API has not been told to go on yet.
	StartingEarly Lifecycle = "StartingEarly"
	// New means that the tenant has never had data.
	New Lifecycle = "New"
	// Running is the ordinary state.
	Running Lifecycle = "Running"
)

// Lifecycle derives the tenant's state. It needs the Cluster, and FindNamespace must have run.
func (s *Tenant) Lifecycle() Lifecycle {
	switch {
	case s.HasOtherManager() && s.InCharge():
		return ManagedElsewhere
	case s.Copying():
		return Copying
	case s.Stopped():
		return Stopped
	case s.MoveCompleted():
		return MovedAway
	case s.MoveLease != nil:
		return MovingOut
	case s.NeedsAdoption():
		return AwaitingAdoption
	case s.Adopting() || s.NestedCluster.Annotations[infrav1.WakingAnnotation] != "":
		return Recovering
	case s.StartedEarly() && !s.Provisioned():
		return StartingEarly
	case !s.EtcdBootstrapped():
		return New
	}
	return Running
}

// The facts below can hold in more than one state.

// EtcdBootstrapped reports whether the tenant has ever had data. It asks three signs, because each can be lost alone.
func (s *Tenant) EtcdBootstrapped() bool {
	return ControlPlaneInitialized(s.Cluster) ||
		s.NestedCluster.Annotations[infrav1.EtcdBootstrappedByAnnotation] != "" ||
		s.namespaceAnnotation(infrav1.EtcdBootstrappedByAnnotation) != ""
}

// Provisioned reports whether this NestedCluster has told Cluster API to go on.
func (s *Tenant) Provisioned() bool { return s.NestedCluster.Status.Initialization.Provisioned != nil }

// StartedEarly is true in the state StartingEarly, and afterwards until Cluster API has seen the NestedCluster provisioned.
func (s *Tenant) StartedEarly() bool { return !s.NestedCluster.Status.EarlyStartAt.IsZero() }

// InCharge reports whether this NestedCluster has started the tenant or adopted it.
func (s *Tenant) InCharge() bool { return s.NestedCluster.InCharge() }

// InfrastructureProvisioned reports whether Cluster API has seen the NestedCluster provisioned.
func (s *Tenant) InfrastructureProvisioned() bool {
	return ptr.Deref(s.Cluster.Status.Initialization.InfrastructureProvisioned, false)
}

// NeedsAdoption reports whether the tenant has data that this NestedCluster has not taken over.
func (s *Tenant) NeedsAdoption() bool { return s.EtcdBootstrapped() && !s.InCharge() }

// Adopting reports whether the tenant came here with its Machines, by a move or from saved objects, and has yet to recover.
func (s *Tenant) Adopting() bool {
	return s.NestedCluster.Annotations[infrav1.AdoptingAnnotation] != "" || s.MovingIn()
}

// MovingIn reports whether the host namespace is the target of a move that has not finished.
func (s *Tenant) MovingIn() bool { return s.namespaceAnnotation(infrav1.MoveTargetAnnotation) != "" }

// Copying reports whether that move has yet to complete the volumes.
func (s *Tenant) Copying() bool {
	return s.namespaceAnnotation(infrav1.MoveTargetAnnotation) == infrav1.MoveTargetCopying
}

// MoveCompleted reports whether the target of a move out of this cluster has all the data.
func (s *Tenant) MoveCompleted() bool {
	return s.MoveLease != nil && s.MoveLease.Step() == host.MoveComplete
}

// Hibernated reports whether the NestedCluster asks for a hibernation.
func (s *Tenant) Hibernated() bool { return ptr.Deref(s.NestedCluster.Spec.Hibernated, false) }

// Stopped reports whether the host namespace forbids every machine to start.
func (s *Tenant) Stopped() bool { return s.namespaceAnnotation(infrav1.StoppedAnnotation) != "" }

// HasOtherManager reports whether the last management cluster to adopt the tenant was another one.
func (s *Tenant) HasOtherManager() bool {
	manager := s.namespaceAnnotation(infrav1.ManagerAnnotation)
	return manager != "" && manager != s.Local.ID
}

// ClusterPaused reports whether the Cluster's spec.paused is set, which is how clusterctl begins a move.
func (s *Tenant) ClusterPaused() bool { return ptr.Deref(s.Cluster.Spec.Paused, false) }

// ClusterDeleting reports whether the whole tenant is being deleted.
func (s *Tenant) ClusterDeleting() bool { return !s.Cluster.DeletionTimestamp.IsZero() }

// ControlPlaneInitialized reports whether Cluster API has reached the Cluster's API.
func ControlPlaneInitialized(cluster *clusterv1.Cluster) bool {
	return ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false)
}

func (s *Tenant) namespaceAnnotation(key string) string {
	if s.Namespace == nil {
		return ""
	}
	return s.Namespace.Annotations[key]
}

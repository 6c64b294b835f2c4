package scope

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/supercluster"
	"github.com/capn-provider/capn/internal/undecodable"
)

// Tenant is one tenant during one reconciliation. A field is nil until it has been looked up, and if its object does not exist.
type Tenant struct {
	*Provider
	Cluster       *clusterv1.Cluster
	NestedCluster *infrav1.NestedCluster
	// Policy has the operator's rules for the tenant. FindPolicy sets it, and so does Connect.
	Policy policy.Policy
	// Super is the cluster that runs the tenant's pods, and either Registration or the team's own Kubeconfig leads to it
	// if it is remote. Connect sets them.
	Super        *supercluster.Cluster
	Registration *infrav1.NestedSuperCluster
	Kubeconfig   *corev1.Secret
	// Namespace is the host namespace, and MoveLease the Lease that it has during a move. FindNamespace sets them.
	Namespace *corev1.Namespace
	MoveLease *host.MoveLease
	// FoundIn is the state in which FindNamespace found the tenant, before this reconciliation changed anything.
	FoundIn Lifecycle

	// releaseSlot gives back the reconciliation's share of a remote super cluster. Each controller has its own shares.
	releaseSlot func()
	controller  string
}

// Host returns the tenant's host namespace, through which its objects in the super cluster are read and written.
func (s *Tenant) Host() host.Tenant {
	tenant := host.Tenant{
		Client:    s.Super.Client,
		APIReader: s.Super.APIReader,
		ID:        s.NestedCluster.Spec.TenantID,
		Namespace: s.NestedCluster.Spec.HostNamespace,
		Owner:     s.Owner(),
		Identity:  host.IdentityIn(s.Namespace),
	}
	tenant.StartingEarly = s.StartedEarly() && !s.Provisioned()
	if s.Cluster != nil {
		tenant.Cluster = client.ObjectKeyFromObject(s.Cluster)
	}
	for i := range operatorPullSecrets(s) {
		tenant.PullSecrets = append(tenant.PullSecrets, names.OperatorPullSecret(i))
	}
	return tenant
}

// Owner returns the "namespace/name" of the NestedCluster.
func (s *Tenant) Owner() string { return client.ObjectKeyFromObject(s.NestedCluster).String() }

// Workloads is like Host, for the namespace in which the pods of virtual workers run.
func (s *Tenant) Workloads() host.Workloads { return s.Host().Workloads(s.Policy.Workloads) }

// Remote reports whether the super cluster is reached with a kubeconfig, even one that leads to the management cluster.
func (s *Tenant) Remote() bool { return s.NestedCluster.Spec.SuperCluster != infrav1.SuperCluster{} }

// VirtualWorkers reports whether the tenant's pods run in the super cluster.
func (s *Tenant) VirtualWorkers() bool {
	return s.NestedCluster.Spec.Workers.Type == infrav1.WorkersVirtual
}

// FindCluster looks up the Cluster and its NestedCluster.
func FindCluster(ctx context.Context, s *Tenant, namespace, name string) (err error) {
	if s.Cluster, err = util.GetClusterByName(ctx, s.Client, namespace, name); err != nil {
		return client.IgnoreNotFound(err)
	}
	ref := s.Cluster.Spec.InfrastructureRef
	if ref.Kind != "NestedCluster" {
		return nil
	}
	nestedCluster := &infrav1.NestedCluster{}
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, nestedCluster); err != nil {
		return client.IgnoreNotFound(err)
	}
	s.NestedCluster = nestedCluster
	return nil
}

// FindOwnerCluster looks up the Cluster that owns the NestedCluster. Cluster API takes two seconds to make a Cluster the
// owner, so for a new tenant, the one Cluster that names the NestedCluster counts as well.
func FindOwnerCluster(ctx context.Context, s *Tenant) (err error) {
	nested := s.NestedCluster
	if s.OwnedByCluster() {
		s.Cluster, err = util.GetOwnerCluster(ctx, s.Client, nested.ObjectMeta)
		return client.IgnoreNotFound(err)
	}
	if nested.Spec.TenantID != "" && nested.Annotations[infrav1.NewTenantAnnotation] != string(nested.UID) {
		return nil
	}
	var clusters clusterv1.ClusterList
	err = s.Client.List(ctx, &clusters, client.InNamespace(nested.Namespace), client.MatchingFields{watch.ByInfrastructure: nested.Name}, undecodable.Skip)
	// Without its finalizer, a Cluster could vanish and leave the tenant running.
	if len(clusters.Items) == 1 && controllerutil.ContainsFinalizer(&clusters.Items[0], clusterv1.ClusterFinalizer) {
		s.Cluster = &clusters.Items[0]
	}
	return err
}

// OwnedByCluster reports whether Cluster API has made a Cluster the owner of the NestedCluster.
func (s *Tenant) OwnedByCluster() bool {
	return util.HasOwner(s.NestedCluster.OwnerReferences, clusterv1.GroupVersion.String(), []string{"Cluster"})
}

// FindNamespace looks up the host namespace and its move Lease. It returns host.ErrForeignNamespace if the namespace is
// another tenant's.
func FindNamespace(ctx context.Context, s *Tenant) error {
	return findNamespace(ctx, s, s.Super.Client, s.Super.APIReader)
}

// FindNamespaceUncached is FindNamespace for a caller that acts on the namespace's annotations, and has just written them.
func FindNamespaceUncached(ctx context.Context, s *Tenant) error {
	return findNamespace(ctx, s, s.Super.APIReader)
}

func findNamespace(ctx context.Context, s *Tenant, readers ...client.Reader) (err error) {
	if spec := s.NestedCluster.Spec; spec.TenantID == "" || spec.HostNamespace == "" {
		return nil
	}
	if s.Namespace, err = s.Host().FindNamespace(ctx, readers...); err != nil {
		return err
	}
	if s.Namespace != nil {
		if s.MoveLease, err = s.Host().FindMoveLease(ctx, s.Super.Client); err != nil {
			return err
		}
	}
	if s.Cluster != nil {
		s.FoundIn = s.Lifecycle()
	}
	return nil
}

// SuperServiceRanges returns the super cluster's ranges of Service addresses, or nil for a tenant that has ranges of its own.
func SuperServiceRanges(ctx context.Context, s *Tenant) ([]string, error) {
	if !s.VirtualWorkers() {
		return nil, nil
	}
	return s.Host().ServiceRanges(ctx)
}

// APIAddresses returns the addresses at which the pods of virtual workers reach the tenant's API.
func APIAddresses(ctx context.Context, s *Tenant) ([]string, error) {
	if !s.VirtualWorkers() {
		return nil, nil
	}
	endpoint, err := s.Host().FindEndpoint(ctx)
	if err != nil {
		return nil, err
	} else if endpoint == nil {
		return nil, requeue.ErrTryAgain
	}
	return endpoint.Spec.ClusterIPs, nil
}

// CheckWorkersType refuses a replica that was made for another type of workers than the NestedCluster asks for.
// What workers need is written into the tenant when its etcd is bootstrapped.
func CheckWorkersType(s *Tenant, r *host.Replica) error {
	if had := r.Rendered.WorkersType(); had != s.NestedCluster.Spec.Workers.Type {
		return health.Fault(infrav1.InvalidConfigurationReason, "spec.workers.type: the tenant was made with %s; delete the Cluster, which keeps the data, and create it with that type", had)
	}
	return nil
}

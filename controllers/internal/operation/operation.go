// Package operation has what the controllers of NestedBackups, NestedBackupSchedules and NestedRestores share. An
// operation is such an object: it names a Cluster, and acts on that tenant's etcd data.
package operation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/paused"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

const (
	// passTimeout ends a command on a volume that hangs. A sound one may have to rewrite a whole database.
	passTimeout = time.Hour
	// RetryTransfer is the pause after a failure, which may have cost a whole snapshot's traffic.
	RetryTransfer = 30 * time.Second
)

// Reconcile calls work unless the Cluster is paused, and reports the outcome in the object's Ready condition.
func Reconcile(ctx context.Context, s *scope.Tenant, pass *Pass, object paused.ConditionSetter, clusterName string, work func(context.Context) error) (ctrl.Result, error) {
	pass.uid, pass.cluster = object.GetUID(), clusterName
	return scope.Frame[*scope.Tenant]{
		FindOwners: func(ctx context.Context, s *scope.Tenant) error {
			return scope.FindCluster(ctx, s, object.GetNamespace(), clusterName)
		},
		WhilePaused: func(context.Context, *scope.Tenant) (ctrl.Result, error) {
			return ctrl.Result{RequeueAfter: requeue.ForUser}, nil // these controllers watch a Cluster only during a transfer
		},
		Reconcile: func(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
			ctx, cancel := context.WithTimeout(ctx, passTimeout)
			defer cancel()
			pass.outcome = work(ctx)
			return report.Ready(s.Recorder, object, pass.outcome)
		},
	}.Run(ctx, s, object)
}

// AwaitCluster returns nil if the named Cluster is one of this provider's, and is not being deleted.
func AwaitCluster(s *scope.Tenant, name string) error {
	if s.NestedCluster == nil || s.ClusterDeleting() {
		return health.Waiting(infrav1.WaitingForClusterReason, "spec.clusterName: waiting for a Cluster %s whose infrastructure is a NestedCluster", name).After(requeue.ForController)
	}
	return nil
}

// FindUsableNamespace connects to the super cluster and reads the host namespace past the cache. It returns nil if the
// tenant's data is this manager's, is all here, and is not being moved.
func FindUsableNamespace(ctx context.Context, s *scope.Tenant) error {
	waiting := health.Waiting(infrav1.WaitingForClusterInfrastructureReason, "Waiting for the tenant; see NestedCluster %s", s.NestedCluster.Name).After(requeue.ForController)
	if s.NestedCluster.Spec.HostNamespace == "" {
		return waiting
	}
	if err := scope.Run(ctx, s, scope.ReuseConnection, scope.FindNamespaceUncached); err != nil && !errors.Is(err, host.ErrForeignNamespace) {
		return err
	}
	if s.Namespace == nil || s.MovingIn() || s.MoveLease != nil {
		return waiting
	}
	// A tenant that was retained in the middle of a restore can be adopted only after that restore.
	if s.NeedsAdoption() && s.Namespace.Annotations[infrav1.RestoreAnnotation] == "" {
		return waiting
	}
	return scope.CheckManager(s)
}

// SetClusterAsOwner makes the object move, and be deleted, with the Cluster.
func SetClusterAsOwner(s *scope.Tenant, object client.Object) error {
	return controllerutil.SetOwnerReference(s.Cluster, object, s.Client.Scheme())
}

// Members returns the replicas whose volumes hold the tenant's data.
func Members(ctx context.Context, s *scope.Tenant, reader client.Reader) ([]*host.Replica, error) {
	replicas, err := s.Host().Replicas(ctx, reader)
	if slices.ContainsFunc(replicas, func(r *host.Replica) bool { return !r.HasEtcd() }) {
		return nil, ErrExternalEtcd
	}
	return slices.DeleteFunc(replicas, func(r *host.Replica) bool { return !r.Voter }), err
}

// ErrExternalEtcd refuses an operation on a tenant whose etcd this provider does not run.
var ErrExternalEtcd = health.Fault(infrav1.UnsupportedReason, "spec.clusterName: the tenant's etcd is external, and may hold other tenants; back it up and restore it with its own tools")

// MinorVersion returns the minor number of a Kubernetes version, or zero if the text is none.
func MinorVersion(text string) uint64 {
	version, _ := semver.ParseTolerant(text)
	return version.Minor
}

// ByVersion orders replicas by their minor version of Kubernetes.
func ByVersion(a, b *host.Replica) int {
	return cmp.Compare(MinorVersion(a.Rendered.Agent.Node.Version), MinorVersion(b.Rendered.Agent.Node.Version))
}

// ShortHash returns a digest of the text that is short enough for a name or an annotation.
func ShortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// HandledRestores returns the ShortHash of the name of each NestedRestore that must not run again. The list is kept on
// the NestedCluster, which moves, and on the host namespace, which is retained.
func HandledRestores(s *scope.Tenant) sets.Set[string] {
	return sets.New(strings.Fields(s.Namespace.Annotations[infrav1.HandledRestoresAnnotation] + " " + s.NestedCluster.Annotations[infrav1.HandledRestoresAnnotation])...)
}

// RestoreEnded reports whether a NestedRestore will do nothing more.
func RestoreEnded(request *infrav1.NestedRestore) bool {
	reason := conditions.GetReason(request, infrav1.ReadyCondition)
	return conditions.IsTrue(request, infrav1.ReadyCondition) || reason == infrav1.QuorumIntactReason || reason == infrav1.ExpiredReason
}

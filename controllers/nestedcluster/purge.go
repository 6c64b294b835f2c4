package nestedcluster

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
)

const (
	// moveGrace is how long after a move a deletion may be part of that move, and how long the data is then kept.
	moveGrace = 24 * time.Hour
	// purgePeriod is how often the manager looks for data whose grace has run out.
	purgePeriod = 15 * time.Second
)

// deletionMayBelongToMove reports whether the Cluster may have been deleted to call a move off, or to make way for
// objects that clusterctl move --to-directory saved. Those adopt a tenant in a remote super cluster.
func deletionMayBelongToMove(cluster *clusterv1.Cluster, nested *infrav1.NestedCluster) bool {
	// clusterctl saves objects in a pause that can be too short to see. It leaves two generations, beside those of the
	// Cluster's creation and deletion.
	const pausedOnce = 4
	if nested.Spec.SuperCluster != (infrav1.SuperCluster{}) && cluster.Generation >= pausedOnce {
		return true
	}
	at, err := time.Parse(time.RFC3339, nested.Annotations[infrav1.MovedAtAnnotation])
	return err == nil && nested.DeletionTimestamp.Sub(at) < moveGrace
}

// schedulePurge sets the time at which retained data is deleted. Until then the tenant can be adopted.
func schedulePurge(ctx context.Context, s *scope.Tenant) error {
	return s.Host().AnnotateWithLock(ctx, s.Namespace, map[string]string{infrav1.PurgeAtAnnotation: scope.Timestamp(s.Clock.Now().Add(moveGrace))})
}

// cancelPurge keeps the data of a deleted tenant that has a NestedCluster again.
func cancelPurge(ctx context.Context, s *scope.Tenant) error {
	return s.Host().AnnotateWithLock(ctx, s.Namespace, map[string]string{infrav1.PurgeAtAnnotation: ""})
}

// purge deletes the data whose time has come, in every super cluster that the manager is connected to, until ctx ends.
func purge(ctx context.Context, p *scope.Provider) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, cluster := range append(p.Remotes.Clusters(), p.Local) {
			ctx, cancel := context.WithTimeout(ctx, purgePeriod) // a slow cluster must not keep the others waiting
			if err := host.Purge(ctx, cluster.Client, cluster.APIReader, p.Clock.Now()); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Deleting the namespaces of deleted tenants")
			}
			cancel()
		}
	}, purgePeriod)
	return nil
}

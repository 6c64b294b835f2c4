// Package scope holds what the controllers know of one tenant during one reconciliation, and derives the tenant's
// lifecycle state from it. A tenant is a Cluster whose control plane this provider runs.
package scope

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/fairlock"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/starts"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/move"
	"github.com/capn-provider/capn/internal/offer"
	"github.com/capn-provider/capn/internal/supercluster"
)

// Provider is what all reconciliations share.
type Provider struct {
	// Client reads from the management cluster's cache, and APIReader from its API server.
	Client     client.Client
	APIReader  client.Reader
	Recorder   events.EventRecorder
	Clock      clock.PassiveClock
	LookupHost func(ctx context.Context, host string) ([]string, error)
	// Handshake returns nil if a server at the address has a certificate from one of these CAs.
	Handshake func(ctx context.Context, address string, caPEM []byte) error
	// Local is the management cluster as a super cluster, and Remotes are the other super clusters.
	Local   *supercluster.Cluster
	Remotes *supercluster.Pool

	// ManagerNamespace is where the manager runs, and where the kubeconfigs of NestedSuperClusters are.
	ManagerNamespace string
	// AgentImage is the vn-agent's image for new machines.
	AgentImage  string
	ImageMirror string
	// PullSecrets are the operator's registry credentials, for every tenant in the management cluster or a registered one.
	PullSecrets []client.ObjectKey
	// PlatformIdentity is the manager's own, for the backup stores that a policy lends it for.
	PlatformIdentity backup.PlatformIdentity
	// MoveSourceURL is where another cluster's manager can reach this cluster's API. If it is empty, the cluster's own
	// account of its address is used.
	MoveSourceURL string
	WatchFilter   string
	// StartsPerNode is how many control plane machines start at once for each usable node of a super cluster. Zero means no limit.
	StartsPerNode int

	// Transfers copy the volumes of the tenants that are moving into this cluster.
	Transfers move.Jobs
	// Offers holds what the policies offer to tenants with virtual workers.
	Offers offer.Watcher
	// NestedClusterQueue asks for a NestedCluster's reconciliation when a transfer, a connection or an offer has news.
	NestedClusterQueue watch.Trigger
	// MembershipLocks has one lock for each tenant, which guards changes to its etcd members. The locks keep their callers
	// in order, because a holder may wait long for etcd and then ask again at once.
	MembershipLocks fairlock.Locks

	locks  sync.Map
	grants grants
	starts starts.Queue
}

// WithLock calls work unless another reconciliation holds the named lock. It does not wait, and returns requeue.ErrTryAgain instead.
// It keeps no order among its callers, so it is only for work that is short.
func (p *Provider) WithLock(name string, work func() error) error {
	if _, held := p.locks.LoadOrStore(name, true); held {
		return requeue.ErrTryAgain
	}
	defer p.locks.Delete(name)
	return work()
}

// Watches reports whether --watch-filter leaves the object to this manager.
func (p *Provider) Watches(object client.Object) bool {
	return p.WatchFilter == "" || object.GetLabels()[clusterv1.WatchLabel] == p.WatchFilter
}

// Annotate sets annotations of an object in the management cluster at once. An empty value removes one.
func (p *Provider) Annotate(ctx context.Context, object client.Object, annotations map[string]string) error {
	return host.Annotate(ctx, p.Client, object, annotations)
}

// Timestamp formats a time as annotations hold it.
func Timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// Package controllers sets up the provider's controllers. Objects of the management cluster go in; a tenant's objects
// in the super cluster, and conditions, come out. Each controller has a package below this one, and what they share
// is in internal.
package controllers

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capn-provider/capn/controllers/backup"
	"github.com/capn-provider/capn/controllers/etcdmaintenance"
	"github.com/capn-provider/capn/controllers/internal/operation"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/controllers/machinetemplate"
	"github.com/capn-provider/capn/controllers/nestedcluster"
	"github.com/capn-provider/capn/controllers/nestedmachine"
	"github.com/capn-provider/capn/controllers/nestedsupercluster"
	"github.com/capn-provider/capn/controllers/repair"
	"github.com/capn-provider/capn/controllers/restore"
	"github.com/capn-provider/capn/controllers/summary"
	"github.com/capn-provider/capn/internal/metrics"
	"github.com/capn-provider/capn/internal/supercluster"
)

// Provider is what the controllers work with.
type Provider = scope.Provider

// Options say how the controllers run.
type Options struct {
	// ClusterWorkers and MachineWorkers are how many NestedClusters and NestedMachines are reconciled at once.
	// DataWorkers is that number for backups, for schedules, for restores and for etcd's maintenance.
	ClusterWorkers, MachineWorkers, DataWorkers int
	// MinBackoff and MaxBackoff bound the pause after a reconciliation that has failed.
	MinBackoff, MaxBackoff time.Duration
	// MaintenancePeriod lies between two looks at an etcd that is far from its quota.
	MaintenancePeriod time.Duration
	// Metrics gets the tenants' series once the manager leads, so that no series is reported twice.
	Metrics prometheus.Registerer
}

// Setup adds every controller to a manager that was made with ManagerOptions.
func Setup(ctx context.Context, mgr ctrl.Manager, provider *Provider, options Options) error {
	superClusters, sizes := &watch.SuperClusters{}, &metrics.Etcd{}
	provider.Remotes.Options, provider.Remotes.Watch = superClusterOptions, superClusters.WatchRemote
	registrations := &watch.Trigger{}
	provider.Remotes.Changed = func(user client.ObjectKey) {
		if user == supercluster.Registration(user.Name) {
			registrations.Reconcile(user)
		} else {
			provider.NestedClusterQueue.Reconcile(user)
		}
	}
	backupTurns := operation.NewTurns(options.DataWorkers) // pruning takes the same turns as backups
	return errors.Join(
		watch.AddIndexes(ctx, mgr.GetFieldIndexer()),
		nestedcluster.Setup(ctx, mgr, provider, superClusters, options.with(options.ClusterWorkers)),
		nestedsupercluster.Setup(mgr, provider, superClusters, registrations, options.with(1)),
		nestedmachine.Setup(mgr, provider, superClusters, options.with(options.MachineWorkers)),
		machinetemplate.Setup(mgr, provider),
		summary.Setup(mgr, provider),
		backup.Setup(mgr, provider, backupTurns, options.with(options.DataWorkers)),
		backup.SetupSchedules(mgr, provider, backupTurns, options.with(options.DataWorkers)),
		restore.Setup(mgr, provider, options.with(options.DataWorkers)),
		etcdmaintenance.Reconciler{Provider: provider, Period: options.MaintenancePeriod, Sizes: sizes}.Setup(mgr, options.with(options.DataWorkers)),
		repair.Setup(mgr, provider, options.ClusterWorkers),
		mgr.Add(manager.RunnableFunc(func(context.Context) error {
			return options.Metrics.Register(metrics.Collector{Cache: mgr.GetClient(), Etcd: sizes, WatchFilter: provider.WatchFilter})
		})),
		cacheFromTheStart(ctx, mgr.GetCache()),
	)
}

// with returns the options of one controller, which has a backoff of its own.
func (o Options) with(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](o.MinBackoff, o.MaxBackoff),
	}
}

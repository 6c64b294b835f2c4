package nestedcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/syncer/translate"
	"github.com/capn-provider/capn/internal/undecodable"
)

// checkServiceRanges refuses a new tenant with virtual workers whose Service ranges conflict with the super cluster's.
// Later, a conflict stops only new machines.
func checkServiceRanges(ctx context.Context, s *scope.Tenant) error {
	if s.InCharge() || !s.VirtualWorkers() {
		return nil
	}
	ranges, err := scope.SuperServiceRanges(ctx, s)
	if err != nil {
		return err
	}
	if err := podrender.CheckServiceRanges(s.Cluster, ranges); err != nil {
		return health.Fault(infrav1.InvalidConfigurationReason, "%s", err)
	}
	return nil
}

// reconcileSyncer runs the syncer of a tenant with virtual workers, and sets the condition SyncerReady.
func reconcileSyncer(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	if !s.VirtualWorkers() {
		return ctrl.Result{}, nil
	}
	var due time.Duration
	probing := reconcileProbe(ctx, s) // it runs while the control plane starts
	rendered, err := renderSyncer(ctx, s)
	var offers ctrl.Result
	var offersErr error
	if err == nil {
		offers, offersErr = reconcileOffers(ctx, s)
		err = checkNetwork(ctx, s, probing)
	}
	if err == nil {
		err = s.Workloads().EnsureSyncerRights(ctx)
	}
	if err == nil && !annotations.IsPaused(s.Cluster, s.NestedCluster) { // a move deletes the schedules, which must not delete data
		err = keepDeletedVolumes(ctx, s)
	}
	if err == nil {
		due, err = ensureDeployment(ctx, s, rendered)
	}
	result, err := report.Auxiliary(s.NestedCluster, infrav1.SyncerReadyCondition, err, due)
	next, probeErr := requeue.For(probing)
	return util.LowestNonZeroResult(util.LowestNonZeroResult(result, next), offers), cmp.Or(err, probeErr, offersErr)
}

// renderSyncer ensures the workload namespace, and returns the syncer for it.
func renderSyncer(ctx context.Context, s *scope.Tenant) (*podrender.Auxiliary, error) {
	namespace, err := ensureWorkloadNamespace(ctx, s)
	if err != nil {
		return nil, err
	}
	r, err := awaitServingReplica(ctx, s)
	if err != nil {
		return nil, err
	}
	addresses, addressErr := scope.APIAddresses(ctx, s)
	classes, classesErr := s.Workloads().StorageClasses(ctx)
	replicas, machinesErr := s.Host().Replicas(ctx, s.Super.Client)
	helper, helperErr := scope.EnsureHelperImage(ctx, s)
	if err := errors.Join(addressErr, classesErr, machinesErr, helperErr); err != nil {
		return nil, err
	}
	nested := s.NestedCluster
	if err := scope.CheckWorkersType(s, r); err != nil {
		return nil, err
	}
	dns := *r.Rendered.DNS
	dns.User = host.IdentityIn(namespace).User
	for _, other := range replicas { // only the machine that ran kubeadm init knows whether CoreDNS is wanted
		if known := other.Rendered.DNS; known != nil && known.Image != "" {
			dns.Image = known.Image
		}
	}
	rendered, err := podrender.Syncer(nested, translate.Config{
		TenantID: nested.Spec.TenantID, Namespace: namespace.Name, NamespaceUID: namespace.UID, HostNamespace: s.Namespace.Name, APIAddress: addresses[0],
		DNS: dns, Helper: helper, StorageClasses: classes, Policy: s.Policy.ForSyncer(nested.Spec.TenantID, nested.Namespace, nested.Name),
	}, r.Rendered.ControllersPod, s.AgentImage)
	if err != nil {
		return nil, health.Fault(infrav1.InvalidConfigurationReason, "%s", err)
	}
	return rendered, nil
}

// keepDeletedVolumes has the syncer keep the data of deleted claims while the Cluster has a backup schedule.
// A suspended one counts, since its backups can still be restored.
func keepDeletedVolumes(ctx context.Context, s *scope.Tenant) error {
	var schedules infrav1.NestedBackupScheduleList
	if err := s.Client.List(ctx, &schedules, client.InNamespace(s.Cluster.Namespace), client.UnsafeDisableDeepCopy, undecodable.Include); err != nil {
		return fmt.Errorf("listing NestedBackupSchedules: %w", err)
	}
	var keep time.Duration
	if slices.ContainsFunc(schedules.Items, func(schedule infrav1.NestedBackupSchedule) bool { return schedule.Spec.ClusterName == s.Cluster.Name }) {
		keep = s.Policy.Workloads.KeepDeletedVolumes.Duration
	}
	return s.Workloads().KeepDeletedVolumes(ctx, keep)
}

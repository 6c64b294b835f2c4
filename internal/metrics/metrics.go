// Package metrics tells Prometheus of the tenants. The manager's cache goes in at each scrape, so no series outlives its object.
package metrics

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("capn_"+name, help, append([]string{"cluster_namespace", "cluster"}, labels...), nil)
}

var (
	available    = describe("tenant_available", "1 if KubeadmControlPlane calls the control plane available and one of its machines is ready.")
	hibernated   = describe("tenant_hibernated", "1 if the tenant is meant to be stopped.")
	provisioning = describe("tenant_provisioning_seconds", "Time from the Cluster's creation until its control plane was initialized.")
	etcdFull     = describe("etcd_quota_full", "1 if etcd refuses writes for lack of room.")
	machineReady = describe("machine_ready", "1 if all of a NestedMachine's containers are ready.", "machine")
	leafExpiry   = describe("certificate_expiry_timestamp_seconds", "When the first of a machine's certificates expires, its CAs included.", "machine")
	backupTime   = describe("backup_last_success_timestamp_seconds", "When the newest complete backup was taken. 0 if there is a schedule and no backup.")
	backupFails  = describe("backups_failing", "How many of the tenant's NestedBackups failed at their last attempt.")
)

// Collector has the series of every tenant.
type Collector struct {
	Cache client.Reader
	Etcd  *Etcd
}

// Describe leaves the collector unchecked, which spares a registration from waiting for the cache.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c Collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var clusters clusterv1.ClusterList
	err := c.Cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy)
	for _, cluster := range clusters.Items {
		if cluster.Spec.InfrastructureRef.Kind == "NestedCluster" {
			t := tenant{Collector: c, cluster: &cluster, out: out}
			err = errors.Join(err, t.collectHealth(ctx), t.collectBackups(ctx))
		}
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(available, err)
	}
}

type tenant struct {
	Collector
	cluster *clusterv1.Cluster
	out     chan<- prometheus.Metric
}

func (t tenant) emit(desc *prometheus.Desc, value float64, labels ...string) {
	t.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{t.cluster.Namespace, t.cluster.Name}, labels...)...)
}

func (t tenant) emitIf(desc *prometheus.Desc, yes bool, labels ...string) {
	t.emit(desc, map[bool]float64{true: 1}[yes], labels...)
}

func (t tenant) collectHealth(ctx context.Context) error {
	var nested infrav1.NestedCluster
	var machines infrav1.NestedMachineList
	key := client.ObjectKey{Namespace: t.cluster.Namespace, Name: t.cluster.Spec.InfrastructureRef.Name}
	err := errors.Join(client.IgnoreNotFound(t.Cache.Get(ctx, key, &nested)), t.Cache.List(ctx, &machines,
		client.InNamespace(key.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: t.cluster.Name}, client.UnsafeDisableDeepCopy))
	var serving bool // KubeadmControlPlane takes minutes to give up on an API that has gone
	for _, machine := range machines.Items {
		ready := conditions.IsTrue(&machine, infrav1.ReadyCondition)
		_, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
		serving = serving || ready && controlPlane
		t.emitIf(machineReady, ready, machine.Name)
		if expiry := machine.Status.CertificatesExpireAt; !expiry.IsZero() {
			t.emit(leafExpiry, float64(expiry.Unix()), machine.Name)
		}
	}
	t.emitIf(available, serving && conditions.IsTrue(t.cluster, clusterv1.ClusterControlPlaneAvailableCondition))
	t.emitIf(hibernated, ptr.Deref(nested.Spec.Hibernated, false))
	if initialized := conditions.Get(t.cluster, clusterv1.ClusterControlPlaneInitializedCondition); conditions.IsTrue(t.cluster, clusterv1.ClusterControlPlaneInitializedCondition) {
		t.emit(provisioning, initialized.LastTransitionTime.Sub(t.cluster.CreationTimestamp.Time).Seconds())
	}
	if room := conditions.Get(&nested, infrav1.EtcdHasRoomCondition); room != nil && room.Reason != infrav1.EtcdUnreachableReason {
		t.emitIf(etcdFull, room.Reason == infrav1.QuotaFullReason)
	}
	t.Etcd.collect(key, t.emit)
	return err
}

func (t tenant) collectBackups(ctx context.Context) error {
	var backups infrav1.NestedBackupList
	var schedules infrav1.NestedBackupScheduleList
	beside := []client.ListOption{client.InNamespace(t.cluster.Namespace), client.UnsafeDisableDeepCopy}
	err := errors.Join(t.Cache.List(ctx, &backups, beside...), t.Cache.List(ctx, &schedules, beside...))
	wanted := slices.ContainsFunc(schedules.Items, func(s infrav1.NestedBackupSchedule) bool { return s.Spec.ClusterName == t.cluster.Name })
	var newest, failing int64
	for _, backup := range backups.Items {
		if backup.Spec.ClusterName != t.cluster.Name {
			continue
		}
		if wanted = true; backup.Failing() {
			failing++
		} else if taken := backup.Status.TakenAt; taken.After(t.cluster.CreationTimestamp.Time) { // not of an earlier Cluster of the name
			newest = max(newest, taken.Unix())
		}
	}
	if wanted {
		t.emit(backupTime, float64(newest))
		t.emit(backupFails, float64(failing))
	}
	return err
}

package alerts

import (
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/etcd/maintenance"
	"github.com/capn-provider/capn/internal/metrics"
)

const rulesFile = "../../config/monitoring/alerts.yaml"

type tenant struct {
	cluster  clusterv1.Cluster
	nested   infrav1.NestedCluster
	machine  infrav1.NestedMachine
	backup   infrav1.NestedBackup
	schedule infrav1.NestedBackupSchedule
	member   maintenance.Member
}

func set(object conditions.Setter, name string, status metav1.ConditionStatus, reason string) {
	conditions.Set(object, metav1.Condition{Type: name, Status: status, Reason: reason})
}

func healthy(name string) *tenant {
	meta := metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: name, clusterv1.MachineControlPlaneLabel: "", clusterv1.WatchLabel: "ours"}}
	n := &tenant{member: maintenance.Member{Name: name, Size: 10, Quota: 100}}
	n.cluster.ObjectMeta, n.nested.ObjectMeta, n.machine.ObjectMeta, n.backup.ObjectMeta = meta, meta, meta, meta
	n.cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{Kind: "NestedCluster", Name: name}
	set(&n.cluster, clusterv1.ClusterControlPlaneInitializedCondition, metav1.ConditionTrue, "Initialized")
	set(&n.cluster, clusterv1.ClusterControlPlaneAvailableCondition, metav1.ConditionTrue, "Available")
	set(&n.nested, infrav1.EtcdHasRoomCondition, metav1.ConditionTrue, infrav1.ReadyReason)
	set(&n.machine, infrav1.ReadyCondition, metav1.ConditionTrue, infrav1.ReadyReason)
	n.machine.Status.CertificatesExpireAt = metav1.NewTime(time.Now().AddDate(0, 2, 0))
	n.backup.Spec.ClusterName, n.backup.Status.TakenAt = name, metav1.Now()
	n.schedule.ObjectMeta, n.schedule.Spec.ClusterName = meta, name
	return n
}

func down(n *tenant) {
	set(&n.machine, infrav1.ReadyCondition, metav1.ConditionFalse, infrav1.VolumeLostReason)
}

// watchFleet starts a Prometheus that scrapes a tenant for each fault. It returns the alerts that those should raise.
func watchFleet(t *testing.T) (server promv1.API, want []string) {
	want = []string{"ManagerDown "} // the collector alone has no leader
	cache, sizes := fake.NewClientBuilder().WithScheme(controllers.Scheme()), &metrics.Etcd{}
	for name, fault := range map[string]struct {
		alerts string
		cause  func(*tenant)
	}{
		"healthy": {"", func(*tenant) {}},
		"asleep": {"", func(n *tenant) {
			down(n)
			n.nested.Spec.Hibernated, n.backup.Status.TakenAt = new(true), metav1.Unix(1, 0)
		}},
		"down":    {"TenantUnavailable MachineNotReady", down},
		"new":     {"TenantNotProvisioned", func(n *tenant) { n.cluster.Status.Conditions = nil }},
		"crowded": {"EtcdNearQuota", func(n *tenant) { n.member.Size = 81 }},
		"full": {"EtcdQuotaFull", func(n *tenant) {
			set(&n.nested, infrav1.EtcdHasRoomCondition, metav1.ConditionFalse, infrav1.QuotaFullReason)
		}},
		"failing": {"BackupFailing BackupTooOld", func(n *tenant) {
			set(&n.backup, infrav1.ReadyCondition, metav1.ConditionFalse, infrav1.StoreFailedReason)
		}},
		"stale":       {"BackupTooOld", func(n *tenant) { n.backup.Status.TakenAt = metav1.NewTime(time.Now().Add(-27 * time.Hour)) }},
		"unscheduled": {"", func(n *tenant) { n.schedule.Spec.ClusterName, n.backup.Status.TakenAt = "gone", metav1.Unix(1, 0) }},
		"foreign": {"", func(n *tenant) {
			down(n)
			n.cluster.Labels = nil
		}},
		"ageing": {"CertificateExpiring", func(n *tenant) { n.machine.Status.CertificatesExpireAt = metav1.NewTime(time.Now().AddDate(0, 0, 13)) }},
	} {
		n := healthy(name)
		fault.cause(n)
		cache.WithObjects(&n.cluster, &n.nested, &n.machine, &n.backup, &n.schedule)
		sizes.Observe(client.ObjectKeyFromObject(&n.nested), []maintenance.Member{n.member})
		for alert := range strings.FieldsSeq(fault.alerts) {
			want = append(want, alert+" "+name)
		}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Collector{Cache: cache.Build(), Etcd: sizes, WatchFilter: "ours"})
	manager := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(manager.Close)
	return startPrometheus(t, manager.Listener.Addr().String()), want
}

func TestEachFaultRaisesItsAlertsAndNoOthers(t *testing.T) {
	server, want := watchFleet(t)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		answer, err := server.Alerts(t.Context())
		require.NoError(c, err)
		var got []string
		for _, alert := range answer.Alerts {
			got = append(got, string(alert.Labels["alertname"]+" "+alert.Labels["cluster"]))
		}
		require.ElementsMatch(c, want, got)
	}, time.Minute, 500*time.Millisecond)
	for _, name := range alertNames(t) {
		assert.Contains(t, strings.Join(want, " "), name, "no fault here raises it")
	}
}

func startPrometheus(t *testing.T, target string) promv1.API {
	cache, cacheErr := tools.NewCache("../..", log.New(t.Output(), "", 0))
	rules, err := filepath.Abs(rulesFile)
	require.NoError(t, errors.Join(cacheErr, err))
	return story.StartPrometheus(t, cache, "127.0.13.1:9090", fmt.Sprintf(`{global: {scrape_interval: 1s, evaluation_interval: 1s}, rule_files: [%q],
  scrape_configs: [{job_name: capn, static_configs: [{targets: [%q]}]}]}`, rules, target))
}

func alertNames(t *testing.T) (names []string) {
	rules, err := os.ReadFile(rulesFile)
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(string(rules), -1) {
		require.Contains(t, string(rules), "runbook: docs/monitoring.md#"+strings.ToLower(match[1])+"\n")
		names = append(names, match[1])
	}
	require.NotEmpty(t, names)
	return names
}

func TestEachAlertHasARunbook(t *testing.T) {
	page, err := os.ReadFile("../../docs/monitoring.md")
	require.NoError(t, err)
	for _, name := range alertNames(t) {
		assert.Contains(t, string(page), "\n### "+name+"\n")
	}
}

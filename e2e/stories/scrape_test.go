//go:build slow

package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

func TestScraping(t *testing.T) {
	t.Parallel()
	m := story.Connect(t)
	tenant := m.NewTenant(t, "scraped", 1)
	m.SetPolicy(t, tenant.Namespace, infrav1.PolicyRules{HostNamespace: infrav1.HostNamespacePolicy{MetricsFrom: m.Outside()}})
	machine := tenant.Start(t, 1).Converge(t)[0]

	prometheus := startExampleJobs(t, m)

	ofMachine := fmt.Sprintf("host_namespace=%q, machine=%q", tenant.HostNamespace(), machine)
	for _, query := range []string{
		`etcd_server_has_leader{job="capn-etcd", ` + ofMachine + `} == 1`,
		`apiserver_request_total{job="capn-kube-apiserver", ` + ofMachine + `}`,
		`workqueue_adds_total{job="capn-kube-controller-manager", ` + ofMachine + `}`,
		`scheduler_pending_pods{job="capn-kube-scheduler", ` + ofMachine + `}`,
		`capn_tenant_available{cluster="scraped"} == 1`,
		`capn_tenant_provisioning_seconds{cluster="scraped"} >= 10`,
		`capn_certificate_expiry_timestamp_seconds{cluster="scraped"} > time()`,
		`sum(leader_election_master_status{job="capn-manager", name="capn-manager"}) == 1`,
		`min(up{job="capn-manager"}) == 1`,
	} {
		story.Eventually(t, "Prometheus has "+query, func(c *assert.CollectT) {
			answer, _, err := prometheus.Query(t.Context(), query, time.Time{})
			require.NoError(c, err)
			require.NotEmpty(c, answer)
		})
	}
}

// startExampleJobs runs Prometheus with the shipped jobs. It is not in a pod, so it gets a kubeconfig and a token by file.
func startExampleJobs(t *testing.T, m story.Management) promv1.API {
	jobs, err := os.ReadFile("config/monitoring/scrape.yaml")
	require.NoError(t, err)
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte(m.ScraperToken(t)), 0o600))
	outside := strings.NewReplacer("/var/run/secrets/kubernetes.io/serviceaccount/token", token,
		"[{role: pod, namespaces:", fmt.Sprintf("[{kubeconfig_file: %q, role: pod, namespaces:", m.KubeconfigFile()),
		"[{role: pod, selectors:", fmt.Sprintf("[{kubeconfig_file: %q, role: pod, selectors:", m.KubeconfigFile()))
	return story.StartPrometheus(t, story.Tools(t), "127.0.13.2:9090", outside.Replace(string(jobs))+"global: {scrape_interval: 10s}\n")
}

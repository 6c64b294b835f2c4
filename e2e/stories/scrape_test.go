//go:build slow

package stories

import (
	"net"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

func TestScraping(t *testing.T) {
	t.Parallel()
	m := story.Connect(t)
	tenant := m.NewTenant(t, "scraped", 1)
	m.SetPolicy(t, tenant.Namespace, infrav1.PolicyRules{HostNamespace: infrav1.HostNamespacePolicy{MetricsFrom: m.Outside()}})
	tenant.Start(t, 1)

	agent := net.JoinHostPort(tenant.Pod(t, tenant.Converge(t)[0], names.ControllersPod).Status.PodIP, "10249")
	for component, series := range map[string]string{
		names.Etcd: "etcd_server_has_leader 1", names.APIServer: "apiserver_request_total", names.ControllerManager: "workqueue_adds_total", names.Scheduler: "scheduler_pending_pods",
	} {
		assert.Contains(t, get(t, agent+"/metrics/"+component), series, component)
	}
	manager := m.Metrics(t)
	for _, series := range []string{
		`capn_tenant_available\{cluster="scraped".*\} 1`, `capn_tenant_provisioning_seconds\{cluster="scraped".*\} \d\d`,
		`capn_certificate_expiry_timestamp_seconds\{cluster="scraped"`, `leader_election_master_status\{name="capn-manager"\} 1`,
	} {
		assert.True(t, regexp.MustCompile(series).MatchString(manager), series)
	}
}

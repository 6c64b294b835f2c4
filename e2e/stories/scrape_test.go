//go:build slow

package stories

import (
	"net"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// TestScraping is not parallel, because it changes the manager's policy.
func TestScraping(t *testing.T) {
	m := story.Connect(t)
	policy := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "capn-system", Name: "capn-policy"},
		Data:       map[string]string{"policy.yaml": "hostNamespace: {metricsFrom: [{namespaceSelector: {}}]}"},
	}
	require.NoError(t, m.Create(t.Context(), policy))
	m.EditManager(t, func(spec *appsv1.DeploymentSpec) { spec.Template.Annotations = map[string]string{"policy": "new"} })
	require.NoError(t, m.Delete(t.Context(), policy)) // it was read at the start
	tenant := m.NewTenant(t, "scraped", 1).Start(t, 1)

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

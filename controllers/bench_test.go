//go:build bench

package controllers_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/paused"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/testenv"
)

var benchTenants = flag.Int("bench.tenants", 1000, "how many tenants the manager ends with")

func init() { ownManager = true }

const diagnostics = "127.0.14.1:8080"

// startProgram runs bin/capn with the Deployment's account and GOGC. There is no etcd for etcd maintenance to look at.
func startProgram(t *testing.T) (pid int, stop func()) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"": {Server: super.config.Host, CertificateAuthorityData: super.config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"": {
			ClientCertificateData: super.config.CertData, ClientKeyData: super.config.KeyData, Impersonate: "system:serviceaccount:capn-system:capn-manager",
		}},
	}, kubeconfig))
	manifest, err := os.ReadFile(testenv.Path("config/manager/manager.yaml"))
	require.NoError(t, err)
	cmd := exec.Command(testenv.Path("bin/capn"), "manager", "--kubeconfig", kubeconfig, "--agent-image=example.com/capn:v1", "--etcd-upkeep-period=24h",
		"--starts-per-node=0", "--health-addr=0", "--insecure-diagnostics", "--diagnostics-address="+diagnostics, "--profiler-address=127.0.14.1:6060")
	cmd.Env = []string{"GOGC=" + string(regexp.MustCompile(`GOGC, value: "(\d+)"`).FindSubmatch(manifest)[1])}
	require.NoError(t, cmd.Start(), "run make build first")
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	return cmd.Process.Pid, stop
}

// work is what the manager has counted since its start.
type work struct{ passes, requests, writes, cpu float64 }

func measure(t require.TestingT) work {
	response, err := http.Get("http://" + diagnostics + "/metrics")
	require.NoError(t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, errors.Join(err, response.Body.Close()))
	sum := func(series string) (total float64) {
		for _, match := range regexp.MustCompile(`(?m)^`+series+` (\S+)$`).FindAllSubmatch(text, -1) {
			value, _ := strconv.ParseFloat(string(match[1]), 64)
			total += value
		}
		return total
	}
	return work{
		passes: sum(`controller_runtime_reconcile_total\S+`), requests: sum(`rest_client_requests_total\S+`),
		writes: sum(`rest_client_requests_total\S+method="(?:POST|PUT|PATCH|DELETE)"\S+`), cpu: sum("process_cpu_seconds_total"),
	}
}

// atRest waits until the manager has made no pass for five seconds.
func atRest(t *testing.T) (last work) {
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		before := last
		last = measure(c)
		require.True(c, last.passes > 0 && last.passes == before.passes)
	}, 20*time.Minute, 5*time.Second)
	return last
}

// memory returns the anonymous memory in MiB, and a description that adds the mapped program.
func memory(t *testing.T, pid int) (anonymous int, text string) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	mebibytes := func(field string) int {
		kibibytes, _ := strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]))
		return kibibytes >> 10
	}
	anonymous = mebibytes("RssAnon")
	return anonymous, fmt.Sprintf("%d MiB anonymous; with the mapped program %d MiB, and at most %d MiB", anonymous, mebibytes("VmRSS"), mebibytes("VmHWM"))
}

// addConditions gives the objects about as many as Cluster API would, since the manager caches them.
func addConditions(t *testing.T, objects ...paused.ConditionSetter) {
	for _, object := range objects {
		editStatus(t, object, func() {
			for i := range 16 {
				conditions.Set(object, metav1.Condition{Type: fmt.Sprint("SimulatedCondition", i), Status: metav1.ConditionTrue, Reason: "Simulated"})
			}
		})
	}
}

// TestBenchManyTenants has a real API server and the real manager. Cluster API and the pods' status are SIMULATED, and
// the machines come as members already, since there is no etcd to join. All tenants share one namespace.
func TestBenchManyTenants(t *testing.T) {
	const (
		batch = 100
		// maxGrowth compares the work for a late tenant with that for an early one.
		maxGrowth    = 1.2
		maxMebibytes = 200
	)
	pid, stop := startProgram(t)
	namespace, count := newNamespace(t), 0
	growTo := func(total int) work {
		var group errgroup.Group
		group.SetLimit(4)
		for ; count < total; count++ {
			name := fmt.Sprint("t", count)
			group.Go(func() error {
				f := newCluster(t, namespace, name, infrav1.NestedClusterSpec{})
				controlPlane := f.addControlPlane(t, infrav1.Placement{})
				f.provision(t)
				for range 3 {
					addConditions(t, f.addMember(t).machine)
				}
				addConditions(t, f.cluster, controlPlane)
				return nil
			})
		}
		require.NoError(t, group.Wait())
		return atRest(t)
	}
	// The first batch also pays for the manager's start.
	warm, early, before, all := growTo(batch), growTo(2*batch), growTo(*benchTenants-batch), growTo(*benchTenants)
	_, used := memory(t, pid)
	t.Logf("%d tenants of 3 machines, with simulated pod status: %s", count, used)
	compare := func(what string, second, last float64) {
		t.Logf("%s per tenant: %.2f for the second %d, %.2f for the last; %.2f times (target %.1f)", what, second/batch, batch, last/batch, last/second, maxGrowth)
		assert.Positive(t, second, "%s were not measured", what)
		assert.LessOrEqual(t, last, second*maxGrowth, "%s per tenant grow with the number of tenants", what)
	}
	compare("passes", early.passes-warm.passes, all.passes-before.passes)
	compare("requests", early.requests-warm.requests, all.requests-before.requests)
	compare("CPU seconds", early.cpu-warm.cpu, all.cpu-before.cpu)

	stop()
	pid, _ = startProgram(t)
	again := atRest(t)
	anonymous, used := memory(t, pid)
	t.Logf("a new manager looks at them all with %.0f passes, %.0f requests, %.0f writes (target 0) and %.0f s of CPU: %s (target %d anonymous)",
		again.passes, again.requests, again.writes, again.cpu, used, maxMebibytes)
	assert.Zero(t, again.writes)
	assert.LessOrEqual(t, anonymous, maxMebibytes, "MiB of anonymous memory")
}

//go:build conformance

package stories

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capn-provider/capn/e2e/conformance"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
	"github.com/capn-provider/capn/e2e/story"
)

var (
	conformanceWorkers   = flag.String("conformance.workers", "virtual", "where the suite's pods run: virtual, external or sandbox")
	conformanceFocus     = flag.String("conformance.focus", "", "run only the tests whose names match this regular expression")
	conformanceProcesses = flag.Int("conformance.processes", 10, "how many tests run at once")
)

func TestConformance(t *testing.T) {
	programs, err := story.Tools(t).Conformance(t.Context())
	require.NoError(t, err)
	images, err := sandbox.ConformanceImages(t.Context(), story.Tools(t))
	require.NoError(t, err)
	dir, err := filepath.Abs(filepath.Join("bin", "conformance", *conformanceWorkers))
	require.NoError(t, err)
	suite := conformance.Suite{Programs: programs, Focus: *conformanceFocus, Processes: *conformanceProcesses, Dir: dir, Progress: func(line string) { t.Log(line) }}

	var exceptions []string
	switch *conformanceWorkers {
	case "virtual":
		page, err := os.ReadFile("docs/conformance.md")
		require.NoError(t, err)
		suite.Kubeconfig, exceptions = tenantWithVirtualWorkers(t, images), conformance.Exceptions(page)
	case "external":
		suite.Kubeconfig = tenantWithExternalWorkers(t, images)
	case "sandbox":
		m := story.Connect(t)
		require.NoError(t, m.Sandbox.ImportImages(t.Context(), images...))
		suite.Kubeconfig = m.KubeconfigFile()
	default:
		require.Fail(t, "WORKERS is one of virtual, external and sandbox")
	}
	results, err := suite.Run(t.Context())
	require.NoError(t, err)

	t.Logf("%d tests passed and %d failed. The log and the JUnit report are in %s.", len(results.Passed), len(results.Failed), dir)
	failed, passed := results.Unexpected(exceptions)
	assert.Empty(t, failed, "these tests failed")
	assert.Empty(t, passed, "these tests passed, so take them out of docs/conformance.md")
	if ran := len(results.Passed) + len(results.Failed); *conformanceFocus == "" {
		assert.Equal(t, conformance.Total, ran, "the number of tests that ran")
	} else {
		assert.Positive(t, ran, "no test's name matches")
	}
}

// tenantWithVirtualWorkers returns the kubeconfig of a tenant under the built-in policy.
func tenantWithVirtualWorkers(t *testing.T, images []string) string {
	tenant := story.NewTenant(t, "conformance", 3).WithWorkers(t, 2, story.Version)
	require.NoError(t, tenant.Sandbox.ImportImages(t.Context(), images...))
	// One test fills most of each Node's CPU, so a worker may offer no more than one of the sandbox's nodes has free.
	tenant.Workers.Template.Spec.Template.Spec.Capacity[corev1.ResourceCPU] = resource.MustParse("1500m")
	tenant.Start(t, 1).ConvergeWorkers(t)
	return tenant.Kubeconfig
}

// tenantWithExternalWorkers returns the kubeconfig of a tenant that two workers have joined with kubeadm.
func tenantWithExternalWorkers(t *testing.T, images []string) string {
	tenant := story.NewTenant(t, "conformance", 1).WithExternalWorkers(t, story.Version).Start(t, 1)
	tenant.AwaitWorkersCanJoin(t)
	tenant.FitKubeProxy(t)
	workers := []*sandbox.Worker{tenant.BootWorker(t, tools.Current, images...), tenant.BootWorker(t, tools.Current, images...)}
	for _, worker := range workers {
		tenant.JoinByHand(t, worker)
	}
	tenant.ConnectWorkers(t, workers...)
	tenant.Await(t, "2/2", "get", "deployment", "-n", "kube-system", "coredns")
	return tenant.Kubeconfig
}

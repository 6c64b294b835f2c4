//go:build slow

package stories

import (
	_ "embed"
	"strings"
	"testing"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

//go:embed testdata/metrics-server.yaml
var metricsServer string

func TestTopAndAutoscaling(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "metered", 2).WithWorkers(t, 1, story.Version)
	tenant.Import(t, "bin/metrics-server")
	inSuper := strings.ReplaceAll(metricsServer, "NODES", "")
	story.Run(t, inSuper, "kubectl", "apply", "-f", "-")
	t.Cleanup(func() { story.Run(t, inSuper, "kubectl", "delete", "-f", "-") })
	startWeb(t, tenant, "hello")

	tenant.Apply(t, strings.ReplaceAll(metricsServer, "NODES", infrav1.WorkerLabel))
	tenant.Kubectl(t, "set", "resources", "deployment", "web", "--requests=memory=1Ki")
	tenant.Kubectl(t, "autoscale", "deployment", "web", "--max=3", "--memory=50%")

	tenant.Await(t, `metrics-server +[1-9]\d*m +[1-9]\d*Mi`, "top", "pods", "-n", "kube-system")
	tenant.Await(t, `workers-\S+ +[1-9]\d*m`, "top", "nodes")
	tenant.Await(t, "^3$", "get", "deployment", "web", "-o", "jsonpath={.status.readyReplicas}")
}

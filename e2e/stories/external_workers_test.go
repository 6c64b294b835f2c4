//go:build slow

package stories

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

var (
	//go:embed testdata/other-provider.yaml
	otherProviderManifests string
	//go:embed testdata/worker-machine.yaml
	workerMachineManifests string
	//go:embed testdata/on-host.yaml
	onHostManifests string
)

// runCloudInit writes the files and runs the command of a Machine's bootstrap data. INSTANCE stands for the worker's name there.
func runCloudInit(ctx context.Context, tenant *story.Tenant, worker *sandbox.Worker, secretName string) error {
	secret := &corev1.Secret{}
	if err := tenant.Get(ctx, client.ObjectKey{Namespace: tenant.Namespace, Name: secretName}, secret); err != nil {
		return err
	}
	var config struct {
		Files    []struct{ Path, Content string } `json:"write_files"`
		Commands []string                         `json:"runcmd"`
	}
	if err := yaml.Unmarshal(secret.Data["value"], &config); err != nil {
		return err
	}
	for _, file := range config.Files {
		if err := worker.Shell(ctx, fmt.Sprintf("mkdir -p %s; cat >%s", filepath.Dir(file.Path), file.Path), strings.ReplaceAll(file.Content, "INSTANCE", worker.Name)); err != nil {
			return err
		}
	}
	return worker.Shell(ctx, config.Commands[0], "")
}

// throughEveryReplica runs kubectl against each API server in turn.
func throughEveryReplica(t *testing.T, tenant *story.Tenant, pattern string, args ...string) {
	for _, machine := range tenant.Machines(t) {
		server := "https://" + net.JoinHostPort(names.ServiceDNS(names.Host(machine.Name), tenant.HostNamespace()), "6443")
		assert.Regexp(t, pattern, tenant.Kubectl(t, append([]string{"--server", server}, args...)...))
	}
}

func TestExternalWorkers(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "real", 5).WithExternalWorkers(t, story.OldVersion).Start(t, 3)
	require.True(t, conditions.IsTrue(tenant.NestedCluster, infrav1.WorkersCanJoinCondition))
	worker := tenant.BootWorker(t, tools.Releases[1], story.Archive(t, filepath.Join(tenant.Sandbox.Dir(), "bin", "kubectl")), story.Archive(t, buildCommand(t, "operator")))
	tenant.FitKubeProxy(t)

	story.Run(t, otherProviderManifests, "kubectl", "apply", "-f", "-")
	story.Eventually(t, "the worker's Machine exists", func(c *assert.CollectT) {
		story.Run(c, workerMachineManifests, "kubectl", "apply", "-n", tenant.Namespace, "-f", "-")
	})
	story.Eventually(t, "the worker has bootstrap data", func(c *assert.CollectT) {
		require.NotNil(c, tenant.Machine(c, "worker").Spec.Bootstrap.DataSecretName)
	})
	require.NoError(t, runCloudInit(t.Context(), tenant, worker, "worker"))
	version := []string{"exec", "on-host", "--", "/kubectl", "get", "--raw=/version"}
	rolledOut := []string{"get", "daemonset", "-n", "kube-system", "kube-proxy", "-o",
		"jsonpath={.spec.template.spec.containers[0].image} {.status.desiredNumberScheduled} {.status.updatedNumberScheduled} {.status.numberAvailable}"}

	require.True(t, t.Run("a pod reaches the API before there is a pod network", func(t *testing.T) {
		tenant.Apply(t, onHostManifests)
		tenant.Await(t, "1/1", "get", "pod", "on-host")
		assert.Regexp(t, worker.Name+" +NotReady", tenant.Kubectl(t, "get", "node", worker.Name))
		tenant.Await(t, `"minor": "33"`, version...)
		_, err := net.DialTimeout("tcp", net.JoinHostPort(worker.IP, "10250"), 2*time.Second)
		require.ErrorContains(t, err, "timeout", "the worker can be dialled")
	}))
	tenant.ConnectWorkers(t, worker)
	story.Eventually(t, "the worker's Machine is Ready", func(c *assert.CollectT) {
		require.True(c, conditions.IsTrue(tenant.Machine(c, "worker"), clusterv1.MachineReadyCondition))
	})
	t.Run("it runs an application", func(t *testing.T) {
		tenant.Apply(t, strings.ReplaceAll(webManifests, "GREETING", "hello"))
		tenant.Await(t, "2/2", "get", "deployment", "web")
		awaitPage(t, tenant, "web/greeting", "hello")
		throughEveryReplica(t, tenant, "I am default/client", "logs", "client")
		throughEveryReplica(t, tenant, "^client", "exec", "client", "--", "hostname")
		tenant.Await(t, "kube-proxy:"+story.OldVersion+" 1 1 1", rolledOut...)
	})
	t.Run("the API servers reach its webhook and its API", func(t *testing.T) { useOperator(t, tenant) })
	t.Run("an upgrade keeps it Ready and reachable", func(t *testing.T) {
		readySince := []string{"get", "node", worker.Name, "-o", `jsonpath={.status.conditions[?(@.type=="Ready")].lastTransitionTime}`}
		before, writer := tenant.Kubectl(t, readySince...), tenant.Write(t)
		upgrading, upgraded := context.WithCancel(t.Context())
		defer upgraded()
		calls := make(chan int, 1)
		go func() {
			count := 0
			for ; upgrading.Err() == nil; count++ {
				out, err := story.Try("", tenant.KubectlCommand(version...)...)
				assert.NoError(t, err, out)
				time.Sleep(time.Second)
			}
			calls <- count
		}()
		tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })
		tenant.Converge(t)
		tenant.Await(t, "kube-proxy:"+story.Version+" 1 1 1", rolledOut...)
		upgraded()
		t.Logf("%d calls of kubectl exec, each of which asked the API from inside", <-calls)
		writer.RequireNoneFailedButAtHandover(t)
		assert.Equal(t, before, tenant.Kubectl(t, readySince...))
		throughEveryReplica(t, tenant, `"minor": "34"`, version...)
	})
	t.Run("KCP's checks work with every worker down", func(t *testing.T) {
		require.NoError(t, worker.Remove(t.Context()))
		tenant.Scale(t, 1)
		assert.Len(t, tenant.Members(t, tenant.Converge(t)[0]), 1)
		// Until konnectivity's keepalive has dropped the dead agent, the message is that it could not connect.
		story.Eventually(t, "kubectl logs says why it fails", func(c *assert.CollectT) {
			out, _ := story.Try("", tenant.KubectlCommand("logs", "client")...)
			require.Contains(c, out, "no worker's konnectivity agent is connected")
		})
	})
}

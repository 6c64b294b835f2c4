package story

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// WithExternalWorkers resets the manifests to the flavor external-workers, with a NodePort for an endpoint.
func (n *Tenant) WithExternalWorkers(t *testing.T, version string) *Tenant {
	t.Helper()
	command := n.Command("clusterctl", "generate", "cluster", n.Name, "-i", "nested", "-n", n.Namespace, "--flavor=external-workers", "--kubernetes-version="+version)
	n.decode(t, Run(t, "", append([]string{"env", "ENDPOINT_TYPE=NodePort", "ENDPOINT_HOST=" + n.Sandbox.NodeIP()}, command...)...), nil)
	return n
}

// AwaitWorkersCanJoin waits until the tenant has all that a worker needs.
func (n *Tenant) AwaitWorkersCanJoin(t *testing.T) {
	t.Helper()
	Eventually(t, "workers can join", func(c *assert.CollectT) {
		require.NoError(c, n.Get(t.Context(), client.ObjectKeyFromObject(n.NestedCluster), n.NestedCluster))
		requireTrue(c, n.NestedCluster, infrav1.WorkersCanJoinCondition)
	})
}

// FitKubeProxy makes the tenant's kube-proxy fit a sandbox's worker. The conntrack limit is the whole machine's, and the
// sandbox may lack the right to lower an OOM score.
func (n *Tenant) FitKubeProxy(t *testing.T) {
	t.Helper()
	configs := n.API.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	config, err := configs.Get(t.Context(), "kube-proxy", metav1.GetOptions{})
	require.NoError(t, err)
	config.Data["config.conf"] = strings.NewReplacer("maxPerCore: null", "maxPerCore: 0", "oomScoreAdj: null", "oomScoreAdj: 0").Replace(config.Data["config.conf"])
	require.Contains(t, config.Data["config.conf"], "maxPerCore: 0")
	_, err = configs.Update(t.Context(), config, metav1.UpdateOptions{})
	require.NoError(t, err)
}

// BootWorker starts a worker of the sandbox until the story ends.
func (m Management) BootWorker(t *testing.T, release tools.Release, archives ...string) *sandbox.Worker {
	t.Helper()
	worker, err := m.Sandbox.BootWorker(t.Context(), Tools(t), release, archives...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, worker.Remove(context.Background())) })
	return worker
}

// JoinByHand joins a worker with the command that kubeadm prints.
func (n *Tenant) JoinByHand(t *testing.T, worker *sandbox.Worker) {
	t.Helper()
	printed := Run(t, "", "kubeadm", "token", "create", "--kubeconfig", n.Kubeconfig, "--print-join-command")
	join := regexp.MustCompile(`kubeadm join .*`).FindString(printed) // there may be warnings too
	require.NoError(t, worker.Shell(t.Context(), join+" --ignore-preflight-errors=SystemVerification,Swap", ""))
}

// ConnectWorkers gives workers that have joined a pod network, and waits until their Nodes are Ready.
func (n *Tenant) ConnectWorkers(t *testing.T, workers ...*sandbox.Worker) {
	t.Helper()
	for _, worker := range workers {
		podRange := []string{"get", "node", worker.Name, "-o", "jsonpath={.spec.podCIDR}"}
		n.Await(t, `/\d+$`, podRange...)
		require.NoError(t, worker.InstallNetwork(t.Context(), n.Kubectl(t, podRange...)))
		for _, other := range workers {
			if other != worker {
				require.NoError(t, other.RouteTo(t.Context(), worker, n.Kubectl(t, podRange...)))
			}
		}
	}
	for _, worker := range workers {
		n.Await(t, " Ready ", "get", "node", worker.Name)
	}
}

//go:build slow

package stories

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// whoReachesWhom lists, for each caller, all the servers that it may reach. Each server is in some row, which shows that it
// listens. Those without "other" or "super" in their names are one tenant's.
var whoReachesWhom = map[string]string{
	"workload":       "api worker workload",
	"other-workload": "other-workload",
	"api-pod":        "agent api etcd metrics syncer worker workload",
	"agent":          "agent api etcd metrics super-api syncer worker",
	"syncer":         "agent api etcd metrics super-api syncer worker",
	"super-pod":      "api super-api super-pod",
	"outside":        "api super-api super-pod",
}

// A network has the command that runs a script as each caller, and the "HOST PORT" of each server.
type network struct {
	callers map[string][]string
	servers map[string]string
}

func (n network) observe() map[string]string {
	var script strings.Builder
	for name, address := range n.servers {
		fmt.Fprintf(&script, "(busybox nc -w 3 %s -e /bin/true 2>/dev/null && echo %s) &\n", address, name)
	}
	reached := map[string]string{}
	var calls sync.WaitGroup
	var lock sync.Mutex
	for caller, command := range n.callers {
		calls.Go(func() {
			out, err := story.Try("", append(slices.Clone(command), "busybox", "sh", "-c", script.String()+"wait")...)
			if out = strings.Join(slices.Sorted(strings.FieldsSeq(out)), " "); err != nil { // the way to a caller depends on the policies too
				out = "exec has failed: " + err.Error()
			}
			lock.Lock()
			defer lock.Unlock()
			reached[caller] = out
		})
	}
	calls.Wait()
	return reached
}

// This story stops the manager, so it does not run beside others.
func TestWhoReachesWhom(t *testing.T) {
	ours, theirs := story.NewTenant(t, "ours", 4).WithWorkers(t, 1, story.Version), story.NewTenant(t, "theirs", 0).WithWorkers(t, 1, story.Version)
	scraper := []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "192.0.2.0/24"}}} // without one, no metrics are served
	ours.SetPolicy(t, ours.Namespace, infrav1.PolicyRules{HostNamespace: infrav1.HostNamespacePolicy{MetricsFrom: scraper}})
	ours.Create(t)
	theirs.Create(t)
	for _, tenant := range []*story.Tenant{ours, theirs} {
		tenant.Converge(t)
		tenant.Login(t)
		tenant.ConvergeWorkers(t)
		deployWeb(t, tenant, "hello")
	}
	net := survey(t, ours, theirs)
	awaitTable := func() {
		story.Eventually(t, "the table holds", func(c *assert.CollectT) { require.Equal(c, whoReachesWhom, net.observe()) })
	}

	awaitTable()

	ours.EditManager(t, func(spec *appsv1.DeploymentSpec) { spec.Replicas = new(int32(0)) })
	var policies networkingv1.NetworkPolicyList
	require.NoError(t, ours.List(t.Context(), &policies, client.MatchingLabels{infrav1.TenantLabel: ours.NestedCluster.Spec.TenantID}))
	require.Len(t, policies.Items, 9)
	for _, policy := range policies.Items {
		require.NoError(t, ours.Delete(t.Context(), &policy))
		story.Eventually(t, "the table fails without "+policy.Namespace+"/"+policy.Name, func(c *assert.CollectT) {
			for range 2 { // one call that fails by chance proves nothing
				require.False(c, maps.Equal(whoReachesWhom, net.observe()))
			}
		})
		policy.ResourceVersion = ""
		require.NoError(t, ours.Client.Create(context.Background(), &policy))
		awaitTable()
	}
}

// survey finds the servers, and gives each caller a shell.
func survey(t *testing.T, ours, theirs *story.Tenant) network {
	kubectl := func(args ...string) string { return story.Run(t, "", append([]string{"kubectl"}, args...)...) }
	const idle = "trap exit TERM; sleep 3600 & wait"
	kubectl("run", "-n", ours.Namespace, "neighbour", "--image", sandbox.BusyboxImage, "--", "sh", "-c", "httpd -p 8080; "+idle)
	kubectl("wait", "-n", ours.Namespace, "pod/neighbour", "--for=condition=Ready", "--timeout=5m")
	machine := ours.Machines(t)[0].Name
	api, agent := ours.Pod(t, machine, names.APIPod), ours.Pod(t, machine, names.ControllersPod)
	syncer, worker := hostPods(t, ours, names.Syncer)[0], hostPods(t, ours, names.WorkerPod)[0]
	inHostPod := func(pod string) []string {
		kubectl("debug", "-n", ours.HostNamespace(), pod, "-c", "shell", "--profile=restricted", "--image", sandbox.BusyboxImage, "--", "sh", "-c", idle)
		command := []string{"kubectl", "exec", "-n", ours.HostNamespace(), pod, "-c", "shell", "--"}
		story.Eventually(t, pod+" has a shell", func(c *assert.CollectT) { story.Run(c, "", append(command, "true")...) })
		return command
	}
	web := func(tenant *story.Tenant) string {
		return tenant.Kubectl(t, "get", "pods", "-l", "app=web", "-o", "jsonpath={.items[0].status.podIP}") + " 8080"
	}
	at := func(ip string, port int) string { return fmt.Sprint(ip, " ", port) }
	return network{
		callers: map[string][]string{
			"workload": ours.KubectlCommand("exec", "client", "--"), "other-workload": theirs.KubectlCommand("exec", "client", "--"),
			"api-pod": {"kubectl", "exec", "-n", api.Namespace, api.Name, "-c", names.Etcd, "--"}, "agent": inHostPod(agent.Name), "syncer": inHostPod(syncer.Name),
			"super-pod": {"kubectl", "exec", "-n", ours.Namespace, "neighbour", "--"}, "outside": {"env"},
		},
		servers: map[string]string{
			"workload": web(ours), "other-workload": web(theirs), "super-api": at(ours.Sandbox.HubIP(), 6443),
			"super-pod": kubectl("get", "pod", "-n", ours.Namespace, "neighbour", "-o", "jsonpath={.status.podIP}") + " 8080",
			"api":       at(api.Status.PodIP, 6443), "etcd": at(api.Status.PodIP, names.EtcdClientPort),
			"agent": at(agent.Status.PodIP, names.AgentPort), "metrics": at(agent.Status.PodIP, names.MetricsPort),
			"syncer": at(syncer.Status.PodIP, names.SyncerPort), "worker": at(worker.Status.PodIP, names.AgentPort),
		},
	}
}

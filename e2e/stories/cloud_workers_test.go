//go:build slow

package stories

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/controllers/nodelifecycle"
	controllersmetrics "k8s.io/component-base/metrics/prometheus/controllers"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

var (
	//go:embed testdata/cloud-provider.yaml
	cloudProviderManifests string
	//go:embed testdata/cloud-cluster.yaml
	cloudClusterManifests string
)

const cloudRights = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: capn-cloud, labels: {capn.cluster.x-k8s.io/aggregate-to-manager: "true"}}, rules: [
	{apiGroups: [infrastructure.cluster.x-k8s.io], resources: [cloudclustertemplates], verbs: [get, patch]},
	{apiGroups: [infrastructure.cluster.x-k8s.io], resources: [cloudclusters], verbs: [get, create, patch, delete]}]}`

func TestWorkersFromAnotherProvider(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "hybrid", 4)
	story.Run(t, cloudProviderManifests, "kubectl", "apply", "-f", "-")
	t.Cleanup(func() { story.Run(t, cloudRights, "kubectl", "delete", "--ignore-not-found", "-f", "-") })
	provider := startCloudProvider(t, tenant)
	story.Eventually(t, "the Cluster exists", func(c *assert.CollectT) {
		story.Run(c, cloudClusterManifests, "kubectl", "apply", "-n", tenant.Namespace, "-f", "-")
	})
	findTopology(t, tenant)
	require.NotEqual(t, tenant.Name, tenant.NestedCluster.Name)

	tenant.AwaitCondition(t, tenant.NestedCluster, infrav1.WorkersCanJoinCondition, infrav1.InvalidConfigurationReason, "aggregate-to-manager")
	tenant.Login(t)
	tenant.Await(t, "kube-proxy", "get", "configmaps", "-n", "kube-system")
	tenant.FitKubeProxy(t)
	story.Run(t, cloudRights, "kubectl", "apply", "-f", "-")
	tenant.AwaitWorkersCanJoin(t)
	story.Eventually(t, "two workers have joined", func(c *assert.CollectT) {
		workers, _ := provider.resources()
		require.Len(c, workers, 2, provider)
	})
	workers, _ := provider.resources()
	tenant.ConnectWorkers(t, workers...)
	story.Eventually(t, "the Cluster is available", func(c *assert.CollectT) {
		require.NoError(c, tenant.Get(t.Context(), client.ObjectKeyFromObject(tenant.Cluster), tenant.Cluster))
		require.True(c, conditions.IsTrue(tenant.Cluster, clusterv1.ClusterAvailableCondition))
	})

	t.Run("a pod on one worker calls a pod on the other", func(t *testing.T) {
		for i, name := range []string{"client", "server"} {
			tenant.Apply(t, fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %[1]s}}, spec: {nodeName: %s, terminationGracePeriodSeconds: 1,
	containers: [{name: main, image: BUSYBOX, command: [sh, -c, "echo -n %[2]s >/tmp/node; exec httpd -f -p 8080 -h /tmp"]}]}}`, name, workers[i].Name))
		}
		tenant.Kubectl(t, "expose", "pod", "server", "--port=80", "--target-port=8080")
		awaitPage(t, tenant, "server/node", workers[1].Name)
	})
	t.Run("clusterctl move would take the provider's objects along", func(t *testing.T) {
		plan := story.Run(t, "", tenant.Command("clusterctl", "move", "--dry-run", "-v=1", "-n", tenant.Namespace)...)
		assert.Regexp(t, `Creating CloudCluster="?`+tenant.NestedCluster.Name, plan)
		assert.Regexp(t, `Creating CloudClusterTemplate="?cloud`, plan)
	})
	t.Run("a cloud controller manager gets no control plane machine replaced", func(t *testing.T) { outlastCloudController(t, tenant) })
	t.Run("deleting the Cluster leaves nothing", func(t *testing.T) {
		tenant.DeleteCluster(t)

		workers, networks := provider.resources()
		assert.Empty(t, workers)
		assert.Zero(t, networks)
		assert.Empty(t, story.Run(t, "", "kubectl", "get", "cloudclusters,cloudmachines,machines,nestedclusters", "-n", tenant.Namespace, "-o", "name"))
		tenant.RequireNothingLeft(t)
	})
}

// cloud knows only the provider's own machines. The controller calls none of the methods that it leaves out.
type cloud struct{ cloudprovider.Interface }

type instances struct{ cloudprovider.InstancesV2 }

func (cloud) Instances() (cloudprovider.Instances, bool)     { return nil, false }
func (cloud) InstancesV2() (cloudprovider.InstancesV2, bool) { return instances{}, true }

func (instances) InstanceShutdown(context.Context, *corev1.Node) (bool, error) { return false, nil }
func (instances) InstanceExists(_ context.Context, node *corev1.Node) (bool, error) {
	return strings.HasPrefix(node.Spec.ProviderID, "cloud://"), nil
}

// outlastCloudController runs Kubernetes' own controller, with the administrator's kubeconfig, through a rollout. The new
// machine's Node is not Ready at first.
func outlastCloudController(t *testing.T, tenant *story.Tenant) {
	factory := informers.NewSharedInformerFactory(tenant.API, 0)
	controller, err := nodelifecycle.NewCloudNodeLifecycleController(factory.Core().V1().Nodes(), tenant.API, cloud{}, 100*time.Millisecond)
	require.NoError(t, err)
	factory.Core().V1().Nodes().Informer()
	factory.Start(t.Context().Done())
	go controller.Run(t.Context(), controllersmetrics.NewControllerManagerMetrics("story"))
	controlPlane := []string{"get", "nodes", "-l", "node-role.kubernetes.io/control-plane", "-o", "jsonpath={.items[*].metadata.name}"}
	old := tenant.Kubectl(t, controlPlane...)

	story.Edit(t, tenant.Client, tenant.Cluster, func() { tenant.Cluster.Spec.Topology.ControlPlane.Rollout.After = metav1.Now() })

	var refused string
	story.Eventually(t, "the deletion of the new Node is refused", func(c *assert.CollectT) {
		refused = tenant.Kubectl(c, "get", "events", "--field-selector=reason=DeletingNodeFailed,involvedObject.name!="+old, "-o", "jsonpath={.items[0].involvedObject.name}")
	})
	tenant.Await(t, "^"+refused+"$", controlPlane...)
	story.Eventually(t, "its machine is the only one, and is healthy", func(c *assert.CollectT) {
		require.Len(c, tenant.Machines(c), 1)
		require.True(c, conditions.IsTrue(tenant.Machine(c, refused), clusterv1.MachineHealthCheckSucceededCondition))
	})
}

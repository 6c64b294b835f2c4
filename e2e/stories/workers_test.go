//go:build slow

package stories

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

func TestWorkersLifeCycle(t *testing.T) {
	t.Parallel()
	// The room for both is taken at once, or two stories could each hold half of what they need.
	tenant, twin := story.NewTenant(t, "same", 4), story.NewTenant(t, "same", 0)
	startWeb(t, tenant.WithWorkers(t, 1, story.OldVersion), "first")
	token := tenant.Kubectl(t, "exec", "client", "--", "cat", "/token/token")
	startWeb(t, twin.WithWorkers(t, 1, story.Version), "second")
	workloads := tenant.WorkloadContainers(t)

	t.Run("two tenants with the same names do not see each other", func(t *testing.T) {
		for range 10 {
			assert.Equal(t, "first", tenant.Kubectl(t, fetch("web/greeting")...))
			assert.Equal(t, "second", twin.Kubectl(t, fetch("web/greeting")...))
		}
		assert.False(t, review(t, twin, token).Authenticated)

		foreign := strings.Fields(twin.Kubectl(t, "get", "pods", "-l", "app=web", "-o", "jsonpath={.items[*].status.podIP}"))[0]
		own := strings.Fields(tenant.Kubectl(t, "get", "pods", "-l", "app=web", "-o", "jsonpath={.items[*].status.podIP}"))[0]
		tenant.Apply(t, fmt.Sprintf(manualService, foreign, own))
		tenant.Await(t, `does not lead to \[`+foreign, "describe", "service", "manual")
		awaitPage(t, tenant, "manual/greeting", "first")
		for range 10 {
			assert.Equal(t, "first", tenant.Kubectl(t, fetch("manual/greeting")...))
		}
	})
	t.Run("an upgrade of the control plane restarts no workload", func(t *testing.T) {
		tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })
		tenant.Converge(t)
		tenant.ConvergeWorkers(t)
		awaitPage(t, tenant, "web/greeting", "first")
		assert.Equal(t, workloads, tenant.WorkloadContainers(t))
	})
	t.Run("nor does a restart of the agent and the syncer", func(t *testing.T) {
		for _, kind := range []string{names.WorkerPod, names.Syncer} {
			story.Run(t, "", "kubectl", "delete", "pods", "-n", tenant.HostNamespace(), "-l", infrav1.PodLabel+"="+kind)
		}
		tenant.ConvergeWorkers(t)
		awaitPage(t, tenant, "web/greeting", "first")
		assert.Equal(t, workloads, tenant.WorkloadContainers(t))
	})
	t.Run("a token of ten minutes is bound to its pod, and refreshed in time", func(t *testing.T) {
		var fresh string
		story.Eventually(t, "the file has changed", func(c *assert.CollectT) {
			fresh = tenant.Kubectl(c, "exec", "client", "--", "cat", "/token/token")
			require.NotEqual(c, sha256.Sum256([]byte(token)), sha256.Sum256([]byte(fresh)))
		})
		assert.Equal(t, authenticationv1.ExtraValue{"client"}, review(t, tenant, fresh).User.Extra["authentication.kubernetes.io/pod-name"])
		assert.Zero(t, strings.Count(fmt.Sprint(tenant.Workloads(t)), fresh))
		tenant.Kubectl(t, "delete", "pod", "client")
		story.Eventually(t, "it ends with the pod", func(c *assert.CollectT) { require.False(c, review(c, tenant, fresh).Authenticated) })
	})

	serving := func(t *testing.T, workers []string) {
		story.Eventually(t, "the Deployment runs on the present workers", func(c *assert.CollectT) {
			nodes := strings.Fields(tenant.Kubectl(c, "get", "pods", "-l", "app=web", "-o", "jsonpath={.items[*].spec.nodeName}"))
			require.Subset(c, workers, nodes)
			require.Equal(c, "2", tenant.Kubectl(c, "get", "deployment", "web", "-o", "jsonpath={.status.readyReplicas}"))
			require.Len(c, tenant.Workloads(c), 4)
		})
	}
	t.Run("workers are scaled, rolled and drained", func(t *testing.T) {
		tenant.EditWorkers(t, func(spec *clusterv1.MachineDeploymentSpec) {
			spec.Replicas, spec.Template.Spec.Version = new(int32(2)), story.Version
		})
		serving(t, tenant.ConvergeWorkers(t))
		tenant.EditWorkers(t, func(spec *clusterv1.MachineDeploymentSpec) { spec.Replicas = new(int32(1)) })
		serving(t, tenant.ConvergeWorkers(t))
		template := &tenant.Workers.Template
		require.NoError(t, tenant.Get(t.Context(), client.ObjectKeyFromObject(template), template))
		assert.Equal(t, "16", template.Status.Capacity.Cpu().String())
	})
	t.Run("a worker whose agent stays away is replaced", func(t *testing.T) {
		old, check := tenant.ConvergeWorkers(t)[0], &tenant.Workers.HealthCheck
		story.Edit(t, tenant.Client, check, func() { check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(5)) })
		agent := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.HostNamespace(), Name: names.Pod(names.Host(old), names.WorkerPod)}}
		story.Edit(t, tenant.Client, agent, func() { agent.Spec.Containers[0].Image = "capn.local/missing" })
		tenant.Kubectl(t, "wait", "--for=delete", "--timeout="+story.Patience.String(), "node/"+old)
		serving(t, tenant.ConvergeWorkers(t))
	})
	t.Run("deleting a tenant removes its workloads, and no others", func(t *testing.T) {
		others := twin.WorkloadContainers(t)
		tenant.DeleteCluster(t)
		tenant.RequireNothingLeft(t)
		assert.Empty(t, tenant.Workloads(t))
		story.Throughout(2*time.Second, func() { require.Equal(t, others, twin.WorkloadContainers(t)) })
	})
}

func TestRetainedWorkloadsComeBackWithTheirData(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "heir", 2).WithWorkers(t, 1, story.Version)
	tenant.NestedCluster.Spec.DeletionPolicy = infrav1.DeletionPolicyRetain
	tenant.Start(t, 1).ConvergeWorkers(t)
	retained, starts := tenant.NestedCluster.Spec, []string{"exec", "db-0", "--", "timeout", "5", "wget", "-qO-", "http://db-0.db:8080/starts"}
	tenant.Apply(t, dbManifests)
	tenant.Await(t, "^db-0\n$", starts...)

	tenant.DeleteCluster(t)
	story.Eventually(t, "the workloads have stopped", func(c *assert.CollectT) { require.Empty(c, tenant.Workloads(c)) })
	story.Run(t, "", "kubectl", "delete", "secrets,nestedmachinetemplates,kubeadmconfigtemplates,machinehealthchecks", "--all", "-n", tenant.Namespace)
	tenant.WithWorkers(t, 1, story.Version)
	tenant.NestedCluster.Spec.TenantID, tenant.NestedCluster.Spec.HostNamespace = retained.TenantID, retained.HostNamespace
	tenant.Start(t, 1).ConvergeWorkers(t)

	tenant.Await(t, "^db-0\ndb-0\n$", starts...)
}

const manualService = `
apiVersion: v1
kind: Service
metadata: {name: manual}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: manual, labels: {kubernetes.io/service-name: manual}}
addressType: IPv4
ports: [{name: "", port: 8080}]
endpoints: [{addresses: [%s]}, {addresses: [%s]}]
`

func review(t require.TestingT, tenant *story.Tenant, token string) authenticationv1.TokenReviewStatus {
	answer, err := tenant.API.AuthenticationV1().TokenReviews().Create(context.Background(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	require.NoError(t, err)
	return answer.Status
}

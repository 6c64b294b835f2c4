package story

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// WorkerManifests are in the order of the flavor.
type WorkerManifests struct {
	Deployment  clusterv1.MachineDeployment
	Template    infrav1.NestedMachineTemplate
	Config      bootstrapv1.KubeadmConfigTemplate
	HealthCheck clusterv1.MachineHealthCheck
}

// WithWorkers resets the manifests to the flavor virtual-workers.
func (n *Tenant) WithWorkers(t *testing.T, count int, version string) *Tenant {
	t.Helper()
	n.decode(t, n.Flavor(t, "virtual-workers", "--worker-machine-count="+strconv.Itoa(count), "--kubernetes-version="+version), &WorkerManifests{})
	return n
}

// EditWorkers changes the MachineDeployment.
func (n *Tenant) EditWorkers(t *testing.T, change func(*clusterv1.MachineDeploymentSpec)) {
	t.Helper()
	deployment := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: n.Workers.Deployment.Name}}
	Edit(t, n.Client, deployment, func() { change(&deployment.Spec) })
}

// ConvergeWorkers waits until the workers are as asked and the syncer and DNS run, and returns the Machines' names.
func (n *Tenant) ConvergeWorkers(t *testing.T) (workers []string) {
	t.Helper()
	Eventually(t, "the workers have converged", func(c *assert.CollectT) {
		var machines clusterv1.MachineList
		deployment := &clusterv1.MachineDeployment{}
		require.NoError(c, n.Get(t.Context(), client.ObjectKey{Namespace: n.Namespace, Name: n.Workers.Deployment.Name}, deployment))
		require.NoError(c, n.List(t.Context(), &machines, client.InNamespace(n.Namespace), client.HasLabels{clusterv1.MachineDeploymentNameLabel}))
		require.NoError(c, n.Get(t.Context(), client.ObjectKeyFromObject(n.NestedCluster), n.NestedCluster))
		requireTrue(c, n.NestedCluster, infrav1.SyncerReadyCondition)
		require.Len(c, machines.Items, int(*deployment.Spec.Replicas))
		workers = nil
		for _, machine := range machines.Items {
			requireTrue(c, &machine, clusterv1.MachineUpToDateCondition, clusterv1.MachineAvailableCondition)
			require.Equal(c, deployment.Spec.Template.Spec.Version, machine.Spec.Version)
			workers = append(workers, machine.Name)
		}
		require.ElementsMatch(c, workers, strings.Fields(n.Kubectl(c, "get", "nodes", "-l", infrav1.WorkerLabel, "-o", "jsonpath={.items[*].metadata.name}")))
		require.Equal(c, "2", n.Kubectl(c, "get", "deployment", "-n", "kube-system", "coredns", "-o", "jsonpath={.status.readyReplicas}"))
	})
	return workers
}

// WorkloadNamespace is known once the tenant has converged.
func (n *Tenant) WorkloadNamespace() string { return names.WorkloadNamespace(n.HostNamespace()) }

// Workloads are the super cluster's pods for the tenant's.
func (n *Tenant) Workloads(t require.TestingT) []corev1.Pod {
	var list corev1.PodList
	require.NoError(t, cmp.Or(n.Remote, n.Client).List(context.Background(), &list, client.InNamespace(n.WorkloadNamespace())))
	return list.Items
}

// WorkloadContainers identifies their containers, so that a restart shows.
func (n *Tenant) WorkloadContainers(t require.TestingT) []string { return containers(n.Workloads(t)) }

// Apply applies manifests in the tenant, with an image in place of BUSYBOX.
func (n *Tenant) Apply(t *testing.T, manifests string) {
	t.Helper()
	Run(t, strings.ReplaceAll(manifests, "BUSYBOX", Busybox), n.KubectlCommand("apply", "-f", "-")...)
}

// Await waits until what kubectl prints for the tenant matches the pattern.
func (n *Tenant) Await(t *testing.T, pattern string, args ...string) {
	t.Helper()
	Eventually(t, strings.Join(args, " "), func(c *assert.CollectT) { require.Regexp(c, pattern, n.Kubectl(c, args...)) })
}

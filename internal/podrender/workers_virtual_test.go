package podrender_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func withVirtualWorkers(in *podrender.Input) {
	in.NestedCluster.Spec.Workers.Type = infrav1.WorkersVirtual
	in.SuperServiceRanges = []string{"10.200.0.0/16"}
}

func TestVirtualWorkersShareTheSuperClustersServiceRange(t *testing.T) {
	machine := render(t, "", withVirtualWorkers)

	assert.Contains(t, container(t, machine, names.APIServer).Command, "--service-cluster-ip-range=10.200.0.0/16")
	assert.Contains(t, mounted(t, machine, names.Scheduler), "/etc/kubernetes/scheduler-virtual-workers.yaml")
	assert.Equal(t, "registry.k8s.io/coredns/coredns:v1.12.1", machine.DNS.Image)
	assert.Empty(t, render(t, "initConfiguration: {skipPhases: [addon/coredns]}", withVirtualWorkers).DNS.Image)
}

func TestSettingsThatBreakVirtualWorkersAreRefused(t *testing.T) {
	for want, options := range map[string][]option{
		"Cluster.spec.clusterNetwork.services": {withNetworks([]string{"10.96.0.0/12"}, nil, "")},
		"remove the flag":                      {withArg(names.APIServer, "service-cluster-ip-range=10.96.0.0/12")},
		"leave MutatingAdmissionWebhook on":    {withArg(names.APIServer, "disable-admission-plugins=MutatingAdmissionWebhook")},
		"plugins.multiPoint.disabled": {
			withArg(names.Scheduler, "config=/etc/s.yaml"),
			withSpec(`files: [{path: /etc/s.yaml, content: "clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}"}]`),
		},
	} {
		_, err := podrender.ControlPlane(input(t, "", append(options, withVirtualWorkers)...))

		assert.ErrorContains(t, err, want)
	}
}

func TestWorkerHasItsLabelsTaintsAndCapacity(t *testing.T) {
	in := input(t, `{preKubeadmCommands: [reboot], joinConfiguration: {nodeRegistration: {
		kubeletExtraArgs: [{name: node-labels, value: pool=a}], taints: [{key: dedicated, effect: NoSchedule}]}}}`, withVirtualWorkers)
	in.Init, in.Settings.Capacity = false, corev1.ResourceList{"example.com/gpu": resource.MustParse("2")}

	worker, err := podrender.Worker(in)

	require.NoError(t, err)
	for _, part := range []string{`"pool":"a"`, `"dedicated"`, `"example.com/gpu":"2"`, `"pods":"110"`, "node.cluster.x-k8s.io/uninitialized"} {
		assert.Contains(t, worker.Pod.Annotations["capn.cluster.x-k8s.io/config"], part)
	}
	require.Len(t, worker.Warnings, 1)
	assert.Contains(t, worker.Warnings[0], "preKubeadmCommands")

	in.Settings.Capacity[corev1.ResourcePods] = resource.MustParse("1.5")
	_, err = podrender.Worker(in)
	assert.ErrorContains(t, err, "NestedMachine.spec.capacity[pods]")
}

func TestSyncerHasAMemoryLimit(t *testing.T) {
	memory := func(quantity string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(quantity)}
	}
	for want, settings := range map[string]infrav1.Resources{"2Gi": {}, "3Gi": {Requests: memory("3Gi")}, "1Gi": {Limits: memory("1Gi")}} {
		nested := &infrav1.NestedCluster{}
		nested.Spec.Workers.Virtual.SyncerResources = settings

		syncer, err := podrender.Syncer(nested, translate.Config{}, &corev1.Pod{}, "example.com/capn")

		require.NoError(t, err)
		assert.Equal(t, want, syncer.Pod.Spec.Containers[0].Resources.Limits.Memory().String())
	}
}

package podrender_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadmtypes "sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

func TestUserTextIsNotExpanded(t *testing.T) {
	machine := render(t, "", apiArg("oidc-client-id=$(CAPN_POD_IP)$$"), withContainerPatch(names.APIServer,
		"env: [{name: A, value: $(B)}], livenessProbe: {httpGet: null, exec: {command: [$(A)]}}"))

	c := container(t, machine, names.APIServer)
	assert.Subset(t, c.Command, []string{"--oidc-client-id=$$(CAPN_POD_IP)$$$$", "--advertise-address=$(CAPN_POD_IP)"})
	assert.Contains(t, c.Env, corev1.EnvVar{Name: "A", Value: "$$(B)"})
	assert.Equal(t, []string{"$$(A)"}, c.LivenessProbe.Exec.Command)
	assert.Contains(t, machine.Agent.Components[1].Container.Command, "--oidc-client-id=$(CAPN_POD_IP)$$")
}

func TestFlagsThatArePutRight(t *testing.T) {
	machine := render(t, "", apiArg("cloud-provider=external"), apiArg("advertise-address=192.0.2.1"), apiArg("bind-address=::"),
		withArg(names.Scheduler, "bind-address=127.0.0.1"), etcdArg("client-cert-auth=true"), etcdArg("peer-auto-tls=false"),
		etcdArg("listen-metrics-urls=http://127.0.0.1:9000,http://{{ ds.meta_data.local_ipv4 }}:9000"))

	api := container(t, machine, names.APIServer).Command
	assert.NotContains(t, api, "--cloud-provider=external")
	assert.NotContains(t, api, "--advertise-address=192.0.2.1")
	assert.Contains(t, api, "--bind-address=::")
	assert.Contains(t, container(t, machine, names.Scheduler).Command, "--bind-address=0.0.0.0")
	assert.Contains(t, container(t, machine, "etcd").Command, "--listen-metrics-urls=http://0.0.0.0:9000")
	assert.Equal(t, 9000, container(t, machine, "etcd").LivenessProbe.HTTPGet.Port.IntValue())
}

func TestProbesFollowAnonymousAccess(t *testing.T) {
	authentication := func(text string) option { return apiConfig("authentication-config", "anonymous: "+text) }
	for name, tc := range map[string]struct {
		setting             option
		liveHTTP, readyHTTP bool
	}{
		"flag on":      {apiArg("anonymous-auth=true"), true, true},
		"flag off":     {apiArg("anonymous-auth=false"), false, false},
		"always allow": {apiArg("authorization-mode=Node,RBAC,AlwaysAllow"), false, false},
		"file on":      {authentication("{enabled: true}"), true, true},
		"file off":     {authentication("{enabled: false}"), false, false},
		"one path":     {authentication("{enabled: true, conditions: [{path: /livez}]}"), true, false},
	} {
		c := container(t, render(t, "", tc.setting), names.APIServer)
		assert.Equal(t, tc.liveHTTP, c.LivenessProbe.HTTPGet != nil, name)
		assert.Equal(t, tc.liveHTTP, c.StartupProbe.HTTPGet != nil, name)
		assert.Equal(t, tc.readyHTTP, c.ReadinessProbe.TCPSocket == nil, name)
	}
}

func TestOddMachineNames(t *testing.T) {
	long := strings.Repeat("a", 252)
	hosts := sets.New[string]()
	for _, name := range []string{long + "1", long + "2", "a.b", "a-b", "1st", names.EndpointService} {
		machine := render(t, "", func(in *podrender.Input) { in.Machine.Name = name })

		assert.Empty(t, validation.IsDNS1035Label(machine.Service.Name))
		assert.Empty(t, validation.IsDNS1123Label(machine.ControllersPod.Name))
		assert.Contains(t, container(t, machine, "etcd").Command, "--name="+name)
		assert.Equal(t, name, machine.Agent.Node.Name)
		assert.False(t, hosts.Has(machine.Service.Name))
		hosts.Insert(machine.Service.Name)
	}
}

func TestNetworks(t *testing.T) {
	const none = "--endpoint-reconciler-type=none"
	networks := withNetworks([]string{"fd00:96::/108", "10.128.0.0/16"}, []string{"fd00:10::/56"}, "tenant.example")
	onIPv6 := func(in *podrender.Input) { in.SuperIPFamily = corev1.IPv6Protocol }
	machine := render(t, "clusterConfiguration: {controlPlaneEndpoint: 'Old.example.com:443'}", networks, func(in *podrender.Input) {
		in.Cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "2001:db8::1", Port: 443}
	})

	assert.Subset(t, machine.Certificates.Leaves[0].SANs, []string{"fd00:96::1", "kubernetes.default.svc.tenant.example", "2001:db8::1", "old.example.com"})
	assert.Contains(t, container(t, machine, names.APIServer).Command, none)
	assert.Contains(t, container(t, render(t, "", onIPv6), names.APIServer).Command, none)
	assert.NotContains(t, container(t, render(t, "", onIPv6, networks), names.APIServer).Command, none)

	config, data, err := kubeadmtypes.UnmarshalClusterConfiguration(machine.ClusterConfiguration)
	require.NoError(t, err)
	assert.Equal(t, "[2001:db8::1]:443", config.ControlPlaneEndpoint)
	assert.Equal(t, "fd00:96::/108,10.128.0.0/16", *data.ServiceSubnet)
	all, err := yaml.Marshal(machine)
	require.NoError(t, err)
	assert.NotContains(t, string(all), "cluster.local", "neither cluster's domain is assumed")
}

func TestExternalEtcdLeavesNoLocalOne(t *testing.T) {
	machine := render(t, externalSpec, func(in *podrender.Input) { delete(in.Files, pkiDir+"etcd/ca.key") })

	assert.Nil(t, machine.Volume)
	require.Len(t, machine.APIPod.Spec.Containers, 1)
	assert.Nil(t, machine.APIPod.Spec.Containers[0].Lifecycle)
	assert.Len(t, machine.Service.Spec.Ports, 2)
	assert.Equal(t, "b", string(machine.Files[mounted(t, machine, names.APIServer)["/etc/etcd/client.key"]]))
	for _, leaf := range machine.Certificates.Leaves {
		assert.NotContains(t, leaf.Name, "etcd")
	}
}

func TestMachineSettingsReachBothPods(t *testing.T) {
	machine := render(t, "initConfiguration: {nodeRegistration: {imagePullPolicy: Always}}", func(in *podrender.Input) {
		in.Machine.Spec.FailureDomain = "zone-a"
		require.NoError(t, yaml.UnmarshalStrict([]byte(`
storage: {className: ssd, size: 1Gi}
imagePullSecrets: [{name: registry}]
placement: {nodeSelector: {a: b}, tolerations: [{key: c}], priorityClassName: high, runtimeClassName: gvisor}`), &in.Settings))
	})

	assert.Equal(t, "ssd", *machine.Volume.Spec.StorageClassName)
	assert.Equal(t, "1Gi", machine.Volume.Spec.Resources.Requests.Storage().String())
	for _, pod := range pods(machine) {
		assert.Equal(t, map[string]string{"a": "b"}, pod.Spec.NodeSelector)
		assert.Equal(t, []corev1.Toleration{{Key: "c"}}, pod.Spec.Tolerations)
		assert.Equal(t, "high", pod.Spec.PriorityClassName)
		assert.Equal(t, "gvisor", *pod.Spec.RuntimeClassName)
		assert.Equal(t, []corev1.LocalObjectReference{{Name: "demo-x7k2.pull-0"}}, pod.Spec.ImagePullSecrets)
		assert.Equal(t, corev1.PullAlways, pod.Spec.Containers[0].ImagePullPolicy)
		zone := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions[0]
		assert.Equal(t, []string{"zone-a"}, zone.Values)
	}
}

func TestSmallerSettingsAreHonoured(t *testing.T) {
	machine := render(t, `
clusterConfiguration:
  certificateValidityPeriodDays: 30
  featureGates: {PublicKeysECDSA: true}
initConfiguration:
  localAPIEndpoint: {bindPort: 443}
  timeouts: {controlPlaneComponentHealthCheckSeconds: 1200}
  nodeRegistration:
    taints: []
    kubeletExtraArgs: [{name: node-labels, value: "a=b, node.kubernetes.io/pool=c,kubernetes.io/os=linux,x.k8s.io/y=z"}]`,
		withVersion("v1.33.4+vendor.1"), apiArg("kubelet-preferred-address-types=Hostname,InternalIP"), apiArg("shutdown-delay-duration=62s"))

	api := container(t, machine, names.APIServer)
	assert.Equal(t, "registry.k8s.io/kube-apiserver:v1.33.4_vendor.1", api.Image)
	assert.EqualValues(t, 1200, api.StartupProbe.FailureThreshold)
	assert.Equal(t, []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "443"}}, machine.APIPod.Spec.SecurityContext.Sysctls)
	assert.EqualValues(t, 66, container(t, machine, "etcd").Lifecycle.PreStop.Sleep.Seconds, "etcd outlives the API server")
	assert.EqualValues(t, 90, *machine.APIPod.Spec.TerminationGracePeriodSeconds)
	assert.Equal(t, bootstrapv1.EncryptionAlgorithmECDSAP256, machine.Certificates.Algorithm)
	assert.EqualValues(t, 30, machine.Certificates.ValidityDays)
	node := machine.Agent.Node
	assert.Empty(t, node.Taints)
	assert.Equal(t, map[string]string{"a": "b", "node.kubernetes.io/pool": "c"}, node.Labels)
	assert.Equal(t, corev1.NodeHostName, node.AddressType)
	assert.Equal(t, "v1.33.4+vendor.1", node.Version)
}

func TestOneMirrorCoversEveryListedImage(t *testing.T) {
	for _, mirror := range []string{"", "mirror.example/all"} {
		listed, err := podrender.Images("v1.34.3", mirror, "example.com/capn:v1")
		require.NoError(t, err)
		in := input(t, "{}", func(in *podrender.Input) { in.ImageMirror, in.AgentImage = mirror, listed[0] }, withExternalWorkers)
		machine, err := podrender.ControlPlane(in)
		require.NoError(t, err)
		servers, agent, err := podrender.Konnectivity(in, machine.ControllersPod)
		require.NoError(t, err)

		used := []string{machine.Workers.CoreDNS.Spec.Template.Spec.Containers[0].Image, machine.Workers.KubeProxyImage, servers.Pod.Spec.Containers[0].Image, agent}
		for _, container := range append(machine.APIPod.Spec.Containers, machine.ControllersPod.Spec.Containers...) {
			used = append(used, container.Image)
			assert.True(t, strings.HasPrefix(container.Image, mirror), container.Image)
		}
		slices.Sort(used)
		assert.ElementsMatch(t, listed, slices.Compact(used))
	}
	_, err := podrender.Images("v1.12.0", "https://mirror.example", "capn")
	require.ErrorContains(t, err, "--image-mirror")
}

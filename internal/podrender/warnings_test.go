package podrender_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

func joining(in *podrender.Input) { in.Init = false }

func TestSettingsThatAreLeftOutEarnAWarning(t *testing.T) {
	node := func(text string) option { return withSpec("initConfiguration: {nodeRegistration: {" + text + "}}") }
	label := func(text string) option {
		return node("kubeletExtraArgs: [{name: node-labels, value: '" + text + "'}]")
	}
	timeout := func(name string) rule {
		return when("initConfiguration.timeouts."+name+": left out", withSpec("initConfiguration: {timeouts: {"+name+": 1}}"))
	}
	for _, r := range []rule{
		when("bootCommands: not run", withSpec("bootCommands: [a]")),
		when("preKubeadmCommands: not run", withSpec("preKubeadmCommands: [a]")),
		when("postKubeadmCommands: not run", withSpec("postKubeadmCommands: [a]")),
		when("users: left out", withSpec("users: [{name: a}]")),
		when("ntp: left out", withSpec("ntp: {enabled: true}")),
		when("diskSetup: left out", withSpec("diskSetup: {partitions: [{device: a}]}")),
		when("mounts: left out", withSpec("mounts: [[a, b]]")),
		when("ignition: left out", withSpec("ignition: {containerLinuxConfig: {strict: true}}")),
		when("verbosity: left out", withSpec("verbosity: 5")),
		when("bootstrapTokens: not created", withSpec("initConfiguration: {bootstrapTokens: [{token: abcdef.0123456789abcdef}]}")),
		when("discovery.file: left out", joining, withSpec("joinConfiguration: {discovery: {file: {kubeConfigPath: /a}}}")),
		when("discovery.tlsBootstrapToken: left out", joining, withSpec("joinConfiguration: {discovery: {tlsBootstrapToken: a}}")),
		when("caCertPath: left out", joining, withSpec("joinConfiguration: {caCertPath: /a}")),
		when("joinConfiguration.nodeRegistration.name: replaced", joining, withSpec("joinConfiguration: {nodeRegistration: {name: a}}")),
		when("criSocket: left out", node("criSocket: /a")),
		when("ignorePreflightErrors: left out", node("ignorePreflightErrors: [a]")),
		when("imagePullSerial: left out", node("imagePullSerial: true")),
		when("kubeletExtraArgs[provider-id, v]: left out", node(`kubeletExtraArgs: [{name: provider-id, value: a}, {name: v, value: "2"}]`)),
		when("node-role.kubernetes.io/master is left out, since NodeRestriction", label("node-role.kubernetes.io/master=")),
		when("kubernetes.io/os is left out, since the provider decides it", label("kubernetes.io/os=linux")),
		when("a is left out, since it is not a valid label", label("a={{ ds.meta_data.uuid }}")),
		timeout("kubeletHealthCheckSeconds"), timeout("tlsBootstrapSeconds"), timeout("kubernetesAPICallSeconds"),
		timeout("etcdAPICallSeconds"), timeout("discoverySeconds"),
		when("skipPhases[0]: has no effect", withSpec("initConfiguration: {skipPhases: [upload-config/kubelet]}")),
		when("featureGates[EtcdLearnerMode]: only recorded", withSpec("clusterConfiguration: {featureGates: {EtcdLearnerMode: false}}")),
		when("dns: only recorded", withSpec("clusterConfiguration: {dns: {imageTag: v1.12.0}}")),
		when("controlPlaneEndpoint: only added to the API server's certificate", withSpec("clusterConfiguration: {controlPlaneEndpoint: 'a.example.com:443'}")),
		when("certSANs[0]: left out", withSpec("clusterConfiguration: {apiServer: {certSANs: ['{{ ds.meta_data.local_ipv4 }}']}}")),
		when("advertiseAddress: replaced", withSpec("initConfiguration: {localAPIEndpoint: {advertiseAddress: 192.0.2.1}}")),
		when("imageTag: the tag names no etcd version", withSpec("clusterConfiguration: {etcd: {local: {imageTag: latest}}}")),
		when("extraArgs[advertise-address]: replaced", apiArg("advertise-address={{ ds.meta_data.local_ipv4 }}")),
		when("scheduler.extraArgs[bind-address]: replaced by 0.0.0.0", withArg(names.Scheduler, "bind-address=127.0.0.1")),
		when("extraArgs[listen-metrics-urls]: the address is replaced", etcdArg("listen-metrics-urls=http://127.0.0.1:2381")),
		when("extraArgs[cloud-provider]: left out", apiArg("cloud-provider=external")),
		when("extraArgs[secure-port]: KubeadmControlPlane reads the certificate's expiry at port 6443", apiArg("secure-port=8443")),
		when("extraArgs[anonymous-auth]: without anonymous access", apiArg("anonymous-auth=false")),
		when("extraArgs[audit-log-path]: /var/log is a temporary directory of at most 1000Mi", apiArg("audit-log-path=/var/log/a")),
		when("allow more than 8 GiB of logs", apiArg("audit-log-path=/var/log/a"), apiArg("audit-log-maxbackup=0")),
		when("extraArgs[log-outputs]: /var/log is a temporary directory", etcdArg("log-outputs=stderr,/var/log/etcd.log")),
		when("extraVolumes[0]: /logs is a temporary directory of at most 1Gi", withVolume("/var/log/a", "/logs")),
		when("extraVolumes[0]: left out, since a pod has no host", withVolume("/etc/localtime", "/etc/localtime")),
		when("extraArgs[v]: $(A) is passed on as text", apiArg("v=$(A)"), withSpec("clusterConfiguration: {apiServer: {extraEnvs: [{name: A}]}}")),
		when("hides the image's public CAs", withSpec("files: [{path: /etc/ssl/certs/ca-certificates.crt, append: true, content: a}]")),
		when("files[/etc/t.csv]: holds only what is appended", apiArg("token-auth-file=/etc/t.csv"), withSpec("files: [{path: /etc/t.csv, append: true, content: a}]")),
		when("imagePullPolicy: replaced by IfNotPresent", node("imagePullPolicy: Never")),
		when("files[/etc/motd]: left out", withFile("/etc/motd", "a")),
		when("kube-vip.yaml]: not run, since the cluster's Service", withFile("/etc/kubernetes/manifests/kube-vip.yaml", "a")),
		when("patches[kubeletconfiguration0.yaml]: left out", withPatch("kubeletconfiguration0.yaml", "a: b")),
		when("patches[etcd.yml]: left out, as kubeadm would", withPatch("etcd.yml", "a: b")),
		when("a probe's loopback host is replaced", withContainerPatch("etcd", "livenessProbe: {httpGet: {host: 127.0.0.1}}")),
	} {
		t.Run(r.want, func(t *testing.T) {
			assert.Contains(t, strings.Join(render(t, "", r.options...).Warnings, "\n"), r.want)
		})
	}
}

func TestWhatClusterAPIFillsInEarnsNoWarning(t *testing.T) {
	const spec = `
format: cloud-config
clusterConfiguration:
  controlPlaneEndpoint: apiserver.capn-demo.svc:6443
  featureGates: {ControlPlaneKubeletLocalMode: true}
initConfiguration:
  nodeRegistration: {imagePullPolicy: IfNotPresent}
joinConfiguration:
  controlPlane: {}
  discovery: {bootstrapToken: {token: abcdef.0123456789abcdef, apiServerEndpoint: "apiserver.capn-demo.svc:6443", caCertHashes: [a]}}`

	assert.Empty(t, render(t, spec).Warnings)
	assert.Empty(t, render(t, spec, joining).Warnings)
}

// A field that a later Cluster API adds would be dropped in silence until someone decides what to do with it.
func TestEveryFieldHasBeenConsidered(t *testing.T) {
	for typ, fields := range map[reflect.Type]int{
		reflect.TypeFor[bootstrapv1.KubeadmConfigSpec]():       14,
		reflect.TypeFor[bootstrapv1.ClusterConfiguration]():    12,
		reflect.TypeFor[bootstrapv1.InitConfiguration]():       6,
		reflect.TypeFor[bootstrapv1.JoinConfiguration]():       7,
		reflect.TypeFor[bootstrapv1.NodeRegistrationOptions](): 7,
		reflect.TypeFor[bootstrapv1.APIServer]():               4,
		reflect.TypeFor[bootstrapv1.ControllerManager]():       3,
		reflect.TypeFor[bootstrapv1.Scheduler]():               3,
		reflect.TypeFor[bootstrapv1.LocalEtcd]():               7,
		reflect.TypeFor[bootstrapv1.ExternalEtcd]():            4,
		reflect.TypeFor[bootstrapv1.Timeouts]():                6,
		reflect.TypeFor[bootstrapv1.File]():                    8,
	} {
		assert.Equal(t, fields, typ.NumField(), "%s changed: honour, warn of or refuse each new field", typ)
	}
}

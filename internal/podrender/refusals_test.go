package podrender_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/policy"
)

// rule is part of a message, and the input that earns it.
type rule struct {
	want    string
	options []option
}

func when(want string, options ...option) rule { return rule{want, options} }

func assertRefused(t *testing.T, rules ...rule) {
	t.Helper()
	for _, r := range rules {
		t.Run(r.want, func(t *testing.T) {
			machine, err := podrender.ControlPlane(input(t, "", r.options...))

			require.ErrorContains(t, err, r.want)
			assert.Nil(t, machine)
			for line := range strings.SplitSeq(err.Error(), "\n") {
				assert.Regexp(t, `^[a-zA-Z].*: .+; .+`, line, "field: problem; remedy")
			}
		})
	}
}

func apiArg(text string) option  { return withArg(names.APIServer, text) }
func etcdArg(text string) option { return withArg(names.Etcd, text) }

func apiConfig(flag, content string) option {
	return func(in *podrender.Input) {
		apiArg(flag + "=/etc/config.yaml")(in)
		withFile("/etc/config.yaml", content)(in)
	}
}

func TestEveryProblemIsListedOnItsOwnLine(t *testing.T) {
	_, err := podrender.ControlPlane(input(t, "format: ignition", withVersion("v1.30.9"), etcdArg("name=x"), apiArg("a\nb=c"), withVolume("/etc/oidc", "/etc/oidc")))

	require.EqualError(t, err, `version: "v1.30.9" is not supported; use a full Kubernetes version from v1.31.0 to v1.37.x
format: "ignition" is not supported; set kubeadmConfigSpec.format to cloud-config
clusterConfiguration.etcd.local.extraArgs[name]: would change etcd's membership or addresses, which the provider manages; remove it
clusterConfiguration.apiServer.extraArgs[a?b]: is not a flag's name; write it without leading dashes, spaces or a value
clusterConfiguration.apiServer.extraVolumes[0]: no files entry supplies /etc/oidc, and no sidecar shares it; `+
		"add a file, name Odd name/0 as the extraVolume of a mount in NestedMachine.spec.sidecars, or remove the volume")
}

func TestReservedEtcdFlagsAreRefusedByEveryRoute(t *testing.T) {
	for _, text := range []string{
		"name=x", "data-dir=/x", "wal-dir=/x", "config-file=/x", "force-new-cluster=true", "discovery=https://example.com", "discovery-srv=example.com",
		"discovery-token=x", "proxy=on", "initial-cluster-state=new", "initial-cluster-token=x", "listen-client-urls=http://0.0.0.0:2379",
		"listen-client-http-urls=http://0.0.0.0:1", "advertise-client-urls=x", "client-cert-auth=false", "peer-client-cert-auth=false",
		"auto-tls=true", "peer-auto-tls=true", "cert-file=", "trusted-ca-file=", "peer-cert-allowed-cn=x",
	} {
		name, value, _ := strings.Cut(text, "=")
		variable := "ETCD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		env := fmt.Sprintf("[{name: %s, value: %q}]", variable, value)
		assertRefused(t,
			when("etcd.local.extraArgs["+name+"]: would", etcdArg(text)),
			when("etcd.local.extraEnvs["+variable+"]: would", withSpec("clusterConfiguration: {etcd: {local: {extraEnvs: "+env+"}}}")),
			when("patches[etcd.yaml].env["+variable+"]: would", withContainerPatch("etcd", "env: "+env)),
			when("patches[etcd.yaml].command["+name+"]: would", withContainerPatch("etcd", fmt.Sprintf("args: [-%s, %q]", name, value))),
		)
	}
}

func TestEtcdRefusals(t *testing.T) {
	local := func(fields string) option { return withSpec("clusterConfiguration: {etcd: {local: {" + fields + "}}}") }
	assertRefused(t,
		when("command[data-dir]: etcd needs this flag", withContainerPatch("etcd", "command: [etcd]")),
		when("extraEnvs[ETCD_SNAPSHOT_COUNT]: etcd does not start with both", local("extraEnvs: [{name: ETCD_SNAPSHOT_COUNT, value: '1'}]")),
		when("extraEnvs[ETCD_CLIENT_CRL_FILE]: only files that a flag names", local("extraEnvs: [{name: ETCD_CLIENT_CRL_FILE, value: /x}]")),
		when("extraArgs[listen-metrics-urls]: the probes need a plain HTTP URL", etcdArg("listen-metrics-urls=https://0.0.0.0:2381")),
		when("extraArgs[listen-metrics-urls]: port 2379 is also used by etcd", etcdArg("listen-metrics-urls=http://0.0.0.0:2379")),
		when("imageTag: etcd 3.5.10 has no /livez", local("imageTag: 3.5.10-0")),
		when(`dataDir: "/var/../etc" has ".."`, local("dataDir: /var/../etc")),
		when("dataDir: overlaps the certificate directory", local("dataDir: /etc/kubernetes")),
		when("dataDir: a mount at / would hide", local("dataDir: /")),
		when("external: is set together with etcd.local", withSpec(externalSpec), etcdArg("v=1")),
		when("external.endpoints: is empty", withSpec("clusterConfiguration: {etcd: {external: {caFile: /x}}}")),
		when("external.keyFile: no files entry supplies /x", withSpec("clusterConfiguration: {etcd: {external: {endpoints: [a], keyFile: /x}}}")),
	)
}

func TestFlagRefusals(t *testing.T) {
	assertRefused(t,
		when("apiServer.extraArgs[cloud-provider]: Kubernetes has no in-tree", apiArg("cloud-provider=aws")),
		when("controllerManager.extraArgs[cloud-provider]: Kubernetes has no in-tree", withArg(names.ControllerManager, "cloud_provider=aws")),
		when("extraArgs[authorization-mode]: the vn-agent needs the Node authorizer", apiArg("authorization-mode=RBAC")),
		when("extraArgs[authorization-config]: the vn-agent needs", apiConfig("authorization-config", "authorizers: [{type: Node}]")),
		when("extraArgs[authorization-mode]: the API server does not start with both", apiConfig("authorization-config", ""), apiArg("authorization-mode=Node,RBAC")),
		when("/etc/config.yaml is not a valid configuration", apiConfig("authorization-config", "authorizers: 1")),
		when("a kms provider needs a plugin's socket", apiConfig("encryption-provider-config", "resources: [{providers: [{kms: {name: a, timeout: 3s}}]}]")),
		when("a uds transport needs", apiConfig("egress-selector-config-file", "egressSelections: [{connection: {transport: {uds: {udsName: /x}}}}]")),
		when("needs a signer's socket", apiArg("service-account-signing-endpoint=/x")),
		when("lists an unknown address type", apiArg("kubelet-preferred-address-types=IP")),
		when("extraArgs[secure-port]: is not a port", apiArg("secure-port=0")),
		when("localAPIEndpoint.bindPort: port 10250 is also used by vn-agent", withSpec("initConfiguration: {localAPIEndpoint: {bindPort: 10250}}")),
		when("scheduler.extraArgs[secure-port]: port 10257 is also used by kube-controller-manager", withArg(names.Scheduler, "secure-port=10257")),
		when("extraArgs[endpoint-reconciler-type]: the super cluster's pods are IPv4", withNetworks([]string{"fd00::/108"}, nil, ""), apiArg("endpoint-reconciler-type=lease")),
		when("extraArgs[external-hostname]: holds a cloud-init template", apiArg("external-hostname={{ ds.meta_data.hostname }}")),
		when("extraArgs[v]: holds a NUL", apiArg("v=\x00")),
		when("extraArgs[--v]: is not a flag's name", apiArg("--v=1")),
		when("apiServer: flags, variables and mounts exceed the limit of 64 KiB", apiArg("v="+strings.Repeat("1", 64<<10))),
	)
}

func TestEnvRefusals(t *testing.T) {
	env := func(text string) option {
		return withSpec("clusterConfiguration: {scheduler: {extraEnvs: [" + text + "]}}")
	}
	const fromSecret = "{name: A, valueFrom: {secretKeyRef: {name: other, key: k}}}"
	assertRefused(t,
		when("scheduler.extraEnvs[A]: valueFrom would read", env(fromSecret)),
		when("patches[kube-scheduler.yaml].env[A]: valueFrom would read", withContainerPatch(names.Scheduler, "env: ["+fromSecret+"]")),
		when("extraEnvs[CAPN_POD_IP]: names that start with CAPN_", env("{name: CAPN_POD_IP, value: x}")),
		when("extraEnvs[A=B]: is not a variable's name", env("{name: A=B}")),
	)
}

func TestFileRefusals(t *testing.T) {
	file := withFile("/etc/a/b", "x")
	many := func(in *podrender.Input) {
		for i := range 513 {
			in.Files[fmt.Sprintf("/etc/a/%d", i)] = nil
		}
	}
	assertRefused(t,
		when("extraVolumes[0]: no files entry supplies /var/run/docker.sock", withVolume("/var/run/docker.sock", "/docker.sock")),
		when("extraVolumes[0]: no files entry supplies /run/kubeadm", withVolume("/run/kubeadm", "/kubeadm")),
		when("extraArgs[oidc-ca-file]: no files entry supplies /etc/oidc.crt", apiArg("oidc-ca-file=/etc/oidc.crt")),
		when("extraArgs[tls-sni-cert-key]: no files entry supplies /k", file, apiArg("tls-sni-cert-key=/etc/a/b,/k:example.com")),
		when(`extraArgs[oidc-ca-file]: "/etc/x/../a/b" has ".."`, file, apiArg("oidc-ca-file=/etc/x/../a/b")),
		when(`extraVolumes[0].hostPath: "/etc/x/../a" has ".."`, file, withVolume("/etc/x/../a", "/a")),
		when(`extraVolumes[0].mountPath: "/a/../../b" has ".."`, file, withVolume("/etc/a", "/a/../../b")),
		when(`extraVolumes[0].mountPath: "a" is not an absolute path`, file, withVolume("/etc/a", "a")),
		when("has a control character", file, withVolume("/etc/a", "/a\nb")),
		when("a mount at /usr/local/bin/b would hide", file, withVolume("/etc/a", "/usr/local/bin")),
		when("would replace /etc/kubernetes/pki/ca.crt", file, withVolume("/etc/a/b", pkiDir+"ca.crt")),
		when("files[/etc/a/b]: kube-apiserver keeps its own data or certificates at /etc/kubernetes", file, withVolume("/etc/a/b", "/etc/kubernetes")),
		when("files[/etc/a/b]: kube-apiserver needs a directory at /x", file, withVolume("/etc/a/b", "/x"), withVolume("/etc/a", "/x")),
		when("extraVolumes[1]: has the name of an earlier volume", file,
			withSpec("clusterConfiguration: {apiServer: {extraVolumes: [{name: a, hostPath: /etc/a, mountPath: /x}, {name: a, hostPath: /etc/a, mountPath: /z}]}}")),
		when("files[/etc/kubernetes/pki/apiserver.crt]: the provider writes this file", withFile(pkiDir+"apiserver.crt", "x")),
		when("files[/etc/kubernetes/scheduler.conf]: the provider writes this file", withFile("/etc/kubernetes/scheduler.conf", "x")),
		when("etcd/ca.key is a key that etcd is not given", etcdArg("client-crl-file="+pkiDir+"etcd/ca.key")),
		when("pki/ca.key is a key that kube-apiserver is not given", apiArg("service-account-key-file="+pkiDir+"ca.key")),
		when("no files entry supplies /certs/apiserver.crt", withVolume(pkiDir, "/certs"), apiArg("tls-cert-file=/certs/apiserver.crt")),
		when("files[/etc/config.yaml]: holds a cloud-init template", apiConfig("audit-policy-file", "{{ v1.local_hostname }}")),
		when("files[/etc/config.yaml]: holds a cloud-init template", apiConfig("audit-policy-file", "{% raw %}rules: []{% endraw %}")),
		when("the file that plugins[1].path names in /etc/config.yaml", file, apiConfig("admission-control-config-file", "plugins: [{path: a/b}, {path: a/c}]")),
		when("scheduler.extraArgs[config]: no files entry supplies the file that clientConnection.kubeconfig names",
			withArg(names.Scheduler, "config=/etc/s.yaml"), withFile("/etc/s.yaml", "clientConnection: {kubeconfig: /etc/kubernetes/admin.conf}")),
		when("extraArgs[audit-log-path]: /etc/kubernetes/pki is for certificates", apiArg("audit-log-path="+pkiDir+"audit.log")),
		when("extraArgs[audit-log-path]: a mount at / would hide", apiArg("audit-log-path=/audit.log")),
		when("a machine's Secret holds 1024 KiB", apiConfig("audit-policy-file", strings.Repeat("x", 1000<<10))),
		when("apiServer: its volumes hold more than the limit of 512 files", many, withVolume("/etc/a", "/a")),
		when("Secret demo-ca: the bootstrap data has no /etc/kubernetes/pki/ca.key", func(in *podrender.Input) { delete(in.Files, pkiDir+"ca.key") }),
	)
}

func TestClusterAndNodeRefusals(t *testing.T) {
	node := func(text string) option { return withSpec("initConfiguration: {nodeRegistration: {" + text + "}}") }
	assertRefused(t,
		when(`version: "v1.38.0" is not supported`, withVersion("v1.38.0")),
		when(`version: "1.33" is not supported`, withVersion("1.33")),
		when(`services: "10.0.0.1" is not a CIDR block`, withNetworks([]string{"10.0.0.1"}, nil, "")),
		when("pods: has two blocks of one IP family", withNetworks(nil, []string{"10.0.0.0/16", "10.1.0.0/16"}, "")),
		when(`serviceDomain: "a b" is not a DNS name`, withNetworks(nil, nil, "a b")),
		when(`certSANs[1]: "example.com:6443" is not a DNS name`, withSpec("clusterConfiguration: {apiServer: {certSANs: [a, 'example.com:6443']}}")),
		when(`encryptionAlgorithm: "DSA" is unknown`, withSpec("clusterConfiguration: {encryptionAlgorithm: DSA}")),
		when(`skipPhases[1]: "mark-control-plane" is not a phase`, withSpec("initConfiguration: {skipPhases: [addon/kube-proxy, mark-control-plane]}")),
		when("taints[0]: is not a valid taint", node("taints: [{key: a}]")),
		when("taints[1]: repeats", node("taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}]")),
		when(`imagePullPolicy: "Often" is unknown`, node("imagePullPolicy: Often")),
		when("Machine.metadata.name", func(in *podrender.Input) { in.Machine.Name = "a=b,c" }),
		when("Machine.spec.failureDomain", func(in *podrender.Input) { in.Machine.Spec.FailureDomain = "a b" }),
	)
}

func TestOperatorLimits(t *testing.T) {
	limits := func(in *podrender.Input) {
		in.Policy = new(policy.New("team", infrav1.PolicyRules{
			ImageRepositories: []string{"registry.k8s.io", "example.com/ok/"}, PriorityClasses: []string{"low"}, StorageClasses: []string{"ssd"},
		}, ""))
	}
	config := func(text string) option { return withSpec("clusterConfiguration: {" + text + "}") }
	request := func(name corev1.ResourceName, quantity string) option {
		return func(in *podrender.Input) {
			in.Settings.Resources.Etcd.Requests = corev1.ResourceList{name: resource.MustParse(quantity)}
		}
	}
	render(t, "clusterConfiguration: {etcd: {local: {imageRepository: example.com/ok/deeper}}}", limits, func(in *podrender.Input) {
		in.Settings.Storage.ClassName, in.Settings.Placement.PriorityClassName = "ssd", "low"
	})
	assertRefused(t,
		when("imageRepository: NestedPolicy team does not allow the image registry.k8s.io.example.com/", limits, config("imageRepository: registry.k8s.io.example.com")),
		when("imageTag: NestedPolicy team does not allow the image example.com/okay/etcd", limits, config("etcd: {local: {imageRepository: example.com/okay}}")),
		when("dns: NestedPolicy team does not allow", limits, config("dns: {imageRepository: example.com}")),
		when("patches[kube-apiserver.yaml].image: NestedPolicy team does not allow", limits, withContainerPatch(names.APIServer, "image: busybox")),
		when("imageRepository: does not give a valid image name", limits, config("imageRepository: example.com/ok/../other")),
		when(`className: NestedPolicy team does not allow "hdd"; use ssd`, limits, func(in *podrender.Input) { in.Settings.Storage.ClassName = "hdd" }),
		when(`priorityClassName: NestedPolicy team does not allow "high"`, limits, func(in *podrender.Input) { in.Settings.Placement.PriorityClassName = "high" }),
		when("resources.etcd[memory]: the request 2Gi is above the limit 1Gi", request("memory", "2Gi"), withContainerPatch("etcd", "resources: {limits: {memory: 1Gi}}")),
		when("resources.etcd[cpu]: is negative", request("cpu", "-1")),
		when("resources[example.com/gpu]: would claim a resource", withContainerPatch("etcd", "resources: {limits: {example.com/gpu: 1}}")),
	)
}

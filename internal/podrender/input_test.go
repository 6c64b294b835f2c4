package podrender_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/bootstrapdata"
	"github.com/capn-provider/capn/internal/podrender"
)

const pkiDir = "/etc/kubernetes/pki/"

var clusterKeys = []string{"ca.crt", "ca.key", "etcd/ca.crt", "etcd/ca.key", "front-proxy-ca.crt", "front-proxy-ca.key", "sa.pub", "sa.key"}

type option func(*podrender.Input)

// input makes the first machine of a cluster from the YAML of a kubeadmConfigSpec.
func input(t *testing.T, spec string, options ...option) podrender.Input {
	t.Helper()
	in := podrender.Input{
		Cluster: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "demo"}},
		NestedCluster: &infrav1.NestedCluster{Spec: infrav1.NestedClusterSpec{
			TenantID:             "tenant01",
			HostNamespace:        "capn-demo",
			ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "apiserver.capn-demo.svc", Port: 6443},
		}},
		Machine:       &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "demo-x7k2"}, Spec: clusterv1.MachineSpec{Version: "v1.34.3"}},
		Init:          true,
		Files:         map[string][]byte{bootstrapdata.InitPath: []byte("token"), bootstrapdata.PlaceholderPath: nil},
		SuperIPFamily: corev1.IPv4Protocol,
		AgentImage:    "example.com/capn:v1",
	}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &in.Config))
	dir := pkiDir
	if custom := in.Config.ClusterConfiguration.CertificatesDir; custom != "" {
		dir = strings.TrimSuffix(custom, "/") + "/"
	}
	for _, name := range clusterKeys {
		in.Files[dir+name] = []byte("content of " + name + "\n")
	}
	for _, f := range in.Config.Files {
		in.Files[bootstrapdata.CleanPath(f.Path)] = []byte(f.Content)
	}
	for _, apply := range options {
		apply(&in)
	}
	return in
}

func render(t *testing.T, spec string, options ...option) *podrender.Machine {
	t.Helper()
	machine, err := podrender.ControlPlane(input(t, spec, options...))
	require.NoError(t, err)
	return machine
}

func withFile(name, content string) option {
	return func(in *podrender.Input) { in.Files[name] = []byte(content) }
}

func withVersion(version string) option {
	return func(in *podrender.Input) { in.Machine.Spec.Version = version }
}

func withPatch(name, content string) option {
	return func(in *podrender.Input) {
		in.Config.InitConfiguration.Patches.Directory = "/etc/patches"
		in.Files["/etc/patches/"+name] = []byte(content)
	}
}

func withNetworks(services, pods []string, domain string) option {
	return func(in *podrender.Input) {
		in.Cluster.Spec.ClusterNetwork = clusterv1.ClusterNetwork{
			Services: clusterv1.NetworkRanges{CIDRBlocks: services}, Pods: clusterv1.NetworkRanges{CIDRBlocks: pods}, ServiceDomain: domain,
		}
	}
}

func pods(m *podrender.Machine) []*corev1.Pod { return []*corev1.Pod{m.APIPod, m.ControllersPod} }

func container(t *testing.T, m *podrender.Machine, name string) corev1.Container {
	t.Helper()
	for _, pod := range pods(m) {
		for _, c := range pod.Spec.Containers {
			if c.Name == name {
				return c
			}
		}
	}
	require.FailNow(t, "no container "+name)
	return corev1.Container{}
}

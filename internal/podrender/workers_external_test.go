package podrender_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/testenv"
)

func withExternalWorkers(in *podrender.Input) {
	in.NestedCluster.Spec.Workers.Type = infrav1.WorkersExternal
	in.NestedCluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "api.example.com", Port: 7443}
}

func identify(object client.Object) string {
	return reflect.TypeOf(object).Elem().Name() + " " + client.ObjectKeyFromObject(object).String()
}

func tenantObjects(t *testing.T, m *podrender.Machine) map[string]client.Object {
	objects, err := m.Workers.Objects()
	require.NoError(t, err)
	byName := map[string]client.Object{}
	for _, object := range append(objects, phases.Essentials(m.ClusterConfiguration)...) {
		byName[identify(object)] = object
	}
	return byName
}

// kubeadmObjects has the real kubeadm print what init would create.
func kubeadmObjects(t *testing.T, in podrender.Input) (objects []client.Object) {
	dir := t.TempDir()
	in.Config.ClusterConfiguration.ControlPlaneEndpoint = in.NestedCluster.Spec.ControlPlaneEndpoint.String()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubeadm.yaml"), []byte(kubeadmConfig(t, in, dir)), 0o600))
	cmd := exec.CommandContext(t.Context(), testenv.Tool("kubeadm"), "init", "--dry-run", "--config", filepath.Join(dir, "kubeadm.yaml"),
		"--skip-phases=preflight,kubelet-start,control-plane,etcd,wait-control-plane,mark-control-plane")
	cmd.Env = []string{"KUBEADM_INIT_DRYRUN_DIR=" + dir}
	output, err := cmd.Output()
	require.NoError(t, err)
	for _, text := range regexp.MustCompile(`(?ms)^apiVersion: .*?\n\n`).FindAll(output, -1) {
		object, _, err := scheme.Codecs.UniversalDeserializer().Decode(text, nil, nil)
		require.NoError(t, err)
		if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != "Secret" && kind != "Node" {
			objects = append(objects, object.(client.Object))
		}
	}
	return objects
}

func decoded[T any](t *testing.T, text string) (value T) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func TestTenantObjectsEqualKubeadms(t *testing.T) {
	in := input(t, "clusterConfiguration: {imageRepository: registry.example.com/k8s, dns: {imageTag: v1.11.3}}",
		withExternalWorkers, withNetworks([]string{"10.128.0.0/16"}, []string{"10.244.0.0/16"}, "tenant.example"))
	machine, err := podrender.ControlPlane(in)
	require.NoError(t, err)
	ours := tenantObjects(t, machine)
	for _, want := range kubeadmObjects(t, in) {
		name := identify(want)
		got := ours[name]
		require.NotNil(t, got, name)
		delete(ours, name)
		switch want := want.(type) {
		case *corev1.ConfigMap:
			compareConfig(t, want, got.(*corev1.ConfigMap))
		case *appsv1.Deployment: // the manual lists how the pods differ
			got := got.(*appsv1.Deployment)
			assert.Equal(t, []any{want.Spec.Replicas, want.Spec.Selector, want.Spec.Template.Spec.Volumes}, []any{got.Spec.Replicas, got.Spec.Selector, got.Spec.Template.Spec.Volumes})
			theirs, own := want.Spec.Template.Spec.Containers[0], got.Spec.Template.Spec.Containers[0]
			assert.Equal(t, []any{theirs.Name, theirs.Image, theirs.Args, theirs.Resources}, []any{own.Name, own.Image, own.Args, own.Resources})
		default:
			want.SetResourceVersion("")
			got.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
			want.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
			if _, account := want.(*corev1.ServiceAccount); account {
				got.SetLabels(nil)
			}
			assert.Equal(t, plain(t, want), plain(t, got), name)
		}
	}
	// kubeadm makes the first with another client, and later versions make the second.
	delete(ours, "ClusterRoleBinding /kubeadm:cluster-admins")
	delete(ours, "ClusterRoleBinding /kubeadm:apiserver-kubelet-client")
	assert.Empty(t, ours)
}

// plain leaves out the group of a role, which the API server fills in.
func plain(t *testing.T, object client.Object) string {
	text, err := yaml.Marshal(object)
	require.NoError(t, err)
	return regexp.MustCompile(`(?m)^  apiGroup: .*\n`).ReplaceAllString(string(text), "")
}

func compareConfig(t *testing.T, want, got *corev1.ConfigMap) {
	sameKubeconfig := func(key string) {
		theirs, theirErr := clientcmd.Load([]byte(want.Data[key]))
		own, err := clientcmd.Load([]byte(got.Data[key]))
		require.NoError(t, theirErr)
		require.NoError(t, err)
		if cluster := theirs.Clusters[""]; cluster != nil {
			cluster.CertificateAuthorityData = []byte("content of ca.crt\n")
		}
		assert.Equal(t, theirs, own)
	}
	switch want.Name {
	case "cluster-info":
		sameKubeconfig("kubeconfig")
	case "kubelet-config":
		assert.Equal(t, decoded[kubeletv1beta1.KubeletConfiguration](t, want.Data["kubelet"]), decoded[kubeletv1beta1.KubeletConfiguration](t, got.Data["kubelet"]))
	case "kube-proxy":
		sameKubeconfig("kubeconfig.conf")
		assert.Equal(t, decoded[proxyv1alpha1.KubeProxyConfiguration](t, want.Data["config.conf"]), decoded[proxyv1alpha1.KubeProxyConfiguration](t, got.Data["config.conf"]))
	case "coredns":
		assert.Subset(t, strings.Fields(want.Data["Corefile"]), strings.Fields(got.Data["Corefile"]))
		assert.Contains(t, got.Data["Corefile"], "kubernetes tenant.example ")
	}
}

func TestSkippedPhasesLeaveTheirObjectsOut(t *testing.T) {
	const dns, proxy, kubelet = "Deployment kube-system/coredns", "DaemonSet kube-system/kube-proxy", "ConfigMap kube-system/kubelet-config"
	for phase, want := range map[string][]string{
		"addon/coredns": {proxy, kubelet}, "addon/kube-proxy": {dns, kubelet}, "addon": {kubelet}, "addon/all": {kubelet}, "upload-config/kubelet": {dns, proxy},
	} {
		machine := render(t, "initConfiguration: {skipPhases: ["+phase+"]}", withExternalWorkers)
		var got []string
		for _, name := range []string{dns, proxy, kubelet} {
			if tenantObjects(t, machine)[name] != nil {
				got = append(got, name)
			}
		}
		assert.Equal(t, want, got, phase)
		assert.Empty(t, machine.Warnings, phase)
	}
}

func TestCoreDNSTakesItsPatches(t *testing.T) {
	machine := render(t, "", withExternalWorkers, withPatch("corednsdeployment.yaml", "spec: {replicas: 5}\r\n---\r\n"))
	assert.EqualValues(t, 5, *machine.Workers.CoreDNS.Spec.Replicas)
	assert.Empty(t, machine.Warnings)
}

func TestSettingsThatWouldCutOffWorkersAreRefused(t *testing.T) {
	for want, change := range map[string]option{
		"extraArgs[egress-selector-config-file]: with external workers": withArg(names.APIServer, "egress-selector-config-file=/etc/egress.yaml"),
		"extraArgs[endpoint-reconciler-type]: would publish":            withArg(names.APIServer, "endpoint-reconciler-type=lease"),
		"extraArgs[service-cluster-ip-range]: the workers' DNS":         withArg(names.APIServer, "service-cluster-ip-range=172.20.0.0/16"),
		"clusterNetwork.services: 10.0.0.0/29 has no tenth address":     withNetworks([]string{"10.0.0.0/29"}, nil, ""),
		"patches[corednsdeployment.yaml]: unknown field":                withPatch("corednsdeployment.yaml", "spec: {copies: 5}"),
	} {
		_, err := podrender.ControlPlane(input(t, "", withExternalWorkers, change))
		assert.ErrorContains(t, err, want)
	}
}

func TestAPIServerReachesVirtualNodesByName(t *testing.T) {
	machine := render(t, "", withExternalWorkers, withArg(names.APIServer, "kubelet-preferred-address-types=InternalIP"))
	assert.Contains(t, container(t, machine, names.APIServer).Command, "--kubelet-preferred-address-types=InternalIP,Hostname")
	assert.True(t, machine.Agent.Node.NameOnly)
	assert.Len(t, mounted(t, machine, names.Egress), 3, "it needs a CA and its own pair")
}

func TestOperatorLimitsOnlyTheKonnectivityServersImage(t *testing.T) {
	in := input(t, "", withExternalWorkers)
	in.Policy = new(policy.BuiltIn(""))
	settings, beside := &in.NestedCluster.Spec.Workers.External.Konnectivity, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "beside"}}
	settings.AgentImage = "example.com/agent:v1"
	_, agent, err := podrender.Konnectivity(in, beside)
	require.NoError(t, err)
	assert.Equal(t, settings.AgentImage, agent)

	settings.ServerImage, settings.AgentImage = "example.com/server:v1", "https://agent"
	_, _, err = podrender.Konnectivity(in, beside)
	require.ErrorContains(t, err, "konnectivity.serverImage: the built-in policy does not allow")
	assert.ErrorContains(t, err, "konnectivity.agentImage: does not give a valid image name")
}

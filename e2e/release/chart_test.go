package release_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capn-provider/capn/e2e/release"
)

const keepAnnotation = "helm.sh/resource-policy"

func writeChart(t *testing.T, r release.Release) string {
	chart, err := r.WriteChart(t.TempDir())
	require.NoError(t, err)
	return chart
}

// helm runs Helm with these values and no cluster, and returns all that it printed.
func helm(t *testing.T, values string, args ...string) (string, error) {
	const program = "../../bin/helm"
	require.FileExists(t, program, "run make bin/helm")
	cmd := exec.CommandContext(t.Context(), program, append(args, "--values=-")...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(values)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func render(t *testing.T, chart, namespace, values string) objects {
	out, err := helm(t, values, "template", "capn", chart, "--namespace", namespace)
	require.NoError(t, err, out)
	return decode(t, out)
}

func TestChartInstallsWhatKustomizeBuilds(t *testing.T) {
	chart, want := writeChart(t, example), decode(t, writeManifests(t)("install.yaml"))
	delete(want, "Namespace/capn-system")

	got := render(t, chart, "capn-system", "")

	assert.Equal(t, "capn-0.1.7.tgz", filepath.Base(chart))
	assert.Len(t, got, len(want))
	for name, object := range want {
		require.Contains(t, got, name)
		unstructured.RemoveNestedField(got[name].Object, "metadata", "annotations", keepAnnotation)
		if len(got[name].GetAnnotations()) == 0 {
			got[name].SetAnnotations(nil)
		}
		assert.Equal(t, object, got[name], name)
	}
	out, err := helm(t, "", "lint", "--strict", chart)
	assert.NoError(t, err, out)
}

func TestUninstallRemovesOnlyTheManagerAndItsRights(t *testing.T) {
	var removed []string
	for name, object := range render(t, writeChart(t, example), "capn-system", "") {
		if object.GetAnnotations()[keepAnnotation] != "keep" {
			removed = append(removed, name)
		}
	}

	assert.ElementsMatch(t, []string{
		"Deployment/capn-manager", "ServiceAccount/capn-manager", "Role/capn-leader-election", "RoleBinding/capn-leader-election",
		"ClusterRole/capn-system-manager", "ClusterRoleBinding/capn-system-manager", "ClusterRole/capn-system-host", "ClusterRoleBinding/capn-system-host",
		"ClusterRole/capn-system-worker-infrastructure", "ClusterRoleBinding/capn-system-worker-infrastructure", "ClusterRole/capn-system-metrics-reader",
	}, removed)
}

func TestValuesConfigureTheManager(t *testing.T) {
	got := render(t, writeChart(t, example), "platform", `
image: {repository: other.example/team/fork, tag: v7}
imageMirror: mirror.example:5000/all
imagePullSecrets: [{name: registry}]
moveSourceURL: https://api.example:6443
replicas: 0
resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}
extraArgs: ["--watch-filter={{ .Release.Name }}: #'"]
`)

	deployment := as[appsv1.Deployment](t, got["Deployment/capn-manager"])
	pod := deployment.Spec.Template.Spec
	manager := pod.Containers[0]
	assert.Equal(t, "mirror.example:5000/all/fork:v7", manager.Image)
	assert.Subset(t, manager.Env, []corev1.EnvVar{{Name: "IMAGE_MIRROR", Value: "mirror.example:5000/all"}, {Name: "MOVE_SOURCE_URL", Value: "https://api.example:6443"}})
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "registry"}}, pod.ImagePullSecrets)
	assert.Equal(t, new(int32(0)), deployment.Spec.Replicas)
	requests, limits := manager.Resources.Requests, manager.Resources.Limits
	assert.Equal(t, []string{"1", "64Mi", "1Gi"}, []string{requests.Cpu().String(), requests.Memory().String(), limits.Memory().String()})
	assert.Subset(t, manager.Args, []string{"manager", "--leader-elect", "--watch-filter={{ .Release.Name }}: #'"})
	assert.Equal(t, "platform", as[rbacv1.ClusterRoleBinding](t, got["ClusterRoleBinding/capn-system-manager"]).Subjects[0].Namespace)
	for name, object := range got {
		assert.Contains(t, []string{"", "platform"}, object.GetNamespace(), name)
	}
}

func TestEachClusterctlVariableIsAValue(t *testing.T) {
	assert.Equal(t, 4, strings.Count(writeManifests(t)("infrastructure-components.yaml"), "${"),
		"the chart has imageMirror, which is used twice, imagePullSecrets and moveSourceURL; give it a value for the new variable too")
}

func TestMistakenValuesAreRefused(t *testing.T) {
	chart := writeChart(t, example)
	for values, named := range map[string]string{
		"replica: 3":        "replica",
		"replicas: two":     "replicas",
		"image: {tags: v1}": "tags",
		"image: {repository: example.com/capn:v1}": "repository",
		"imageMirror: https://mirror.example":      "imageMirror",
		"imagePullSecrets: [registry]":             "imagePullSecrets",
		"moveSourceURL: api.example":               "moveSourceURL",
		"resources: {limit: {memory: 1Gi}}":        "limit",
		"resources: {limits: {memroy: 1Gi}}":       "memroy",
		"resources: {limits: {memory: 1GB}}":       "memory",
		"extraArgs: [v=2]":                         "extraArgs",
	} {
		out, err := helm(t, values, "template", chart)

		require.Error(t, err, values)
		assert.Regexp(t, "(?s)schema.*"+named, out)
	}
}

func TestBracesInAManifestStayText(t *testing.T) {
	const text = `{{ .Values.replicas }} {{- fail "run" }} {{{`
	r := example
	r.Source = t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(r.Source, "config"), os.DirFS("../../config")))
	require.NoError(t, os.Symlink(absolute(t, "../../metadata.yaml"), filepath.Join(r.Source, "metadata.yaml")))
	file := filepath.Join(r.Source, "config", "default", "kustomization.yaml")
	kustomization, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, append(kustomization, "commonAnnotations: {note: '"+text+"'}\n"...), 0o600))

	for name, object := range render(t, writeChart(t, r), "capn-system", "") {
		assert.Equal(t, text, object.GetAnnotations()["note"], name)
	}
}

func absolute(t *testing.T, file string) string {
	file, err := filepath.Abs(file)
	require.NoError(t, err)
	return file
}

// Helm stores a release as JSON, which it compresses and then encodes.
func TestReleaseFitsInASecretWithRoomToGrow(t *testing.T) {
	record, err := helm(t, "", "install", "capn", writeChart(t, example), "--dry-run=client", "--output=json")
	require.NoError(t, err, record)
	require.Contains(t, record, `"manifests/deployment-capn-manager.yaml"`, "the record includes the chart")

	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write([]byte(record))
	require.NoError(t, err)
	require.NoError(t, writer.Close())

	size := base64.StdEncoding.EncodedLen(compressed.Len())
	t.Logf("the Secret holds %d KiB", size>>10)
	assert.Less(t, size, corev1.MaxSecretSize*3/4)
}

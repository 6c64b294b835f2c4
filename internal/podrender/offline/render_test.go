package offline_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/capn-provider/capn/internal/podrender/offline"
)

type outcome struct{ stdout, stderr, refusal string }

func run(opts offline.Options, manifests string) outcome {
	var stdout, stderr strings.Builder
	refusal := ""
	if err := offline.Render(opts, strings.NewReader(manifests), &stdout, &stderr); err != nil {
		refusal = err.Error()
	}
	return outcome{stdout.String(), stderr.String(), refusal}
}

func fixture(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/cluster.yaml")
	require.NoError(t, err)
	return string(text)
}

func controlPlane(apiVersion, config string) string {
	return fmt.Sprintf("---\napiVersion: controlplane.cluster.x-k8s.io/%s\nkind: KubeadmControlPlane\nmetadata: {name: cp}\n"+
		"spec:\n  version: v1.34.3\n  kubeadmConfigSpec:\n    %s\n", apiVersion, strings.ReplaceAll(config, "\n", "\n    "))
}

func secret(fields string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n" + fields + "\n"
}

const patchFromSecret = "initConfiguration: {patches: {directory: /p}}\nfiles: [{path: /p/etcd.yaml, contentFrom: {secret: {name: s, key: k}}}]"

func TestOtherManifestsOfTheClusterAreUsed(t *testing.T) {
	getenv := func(name string) (string, bool) { return "prod", name == "CLUSTER_NAME" }

	got := run(offline.Options{AgentImage: "example.com/capn:v1", Getenv: getenv}, fixture(t))

	require.Empty(t, got.refusal)
	assert.Empty(t, got.stderr)
	assert.Equal(t, 2, strings.Count(got.stdout, "\nkind: Pod\n"))
	for _, want := range []string{
		"--cluster-name=prod", "--service-cluster-ip-range=10.128.0.0/16", "svc.tenant.example", "namespace: tenant-demo",
		"priorityClassName: tenants", "kube-apiserver:v1.33.4", "image: example.com/capn:v1", "path: encryption.yaml",
	} {
		assert.Contains(t, got.stdout, want)
	}
	assert.NotContains(t, got.stdout, "hunter2")
	assert.Contains(t, run(offline.Options{KubernetesVersion: "1.35.1"}, fixture(t)).stdout, "kube-apiserver:v1.35.1")
}

func TestSidecarsAreShown(t *testing.T) {
	const sidecars = "sidecars: [{name: kms, image: example.com/kms:v1, mounts: [{secretName: encryption, mountPath: /credentials}]}]"

	got := run(offline.Options{}, strings.Replace(fixture(t), "placement: {priorityClassName: tenants}", sidecars, 1))

	require.Empty(t, got.refusal)
	for _, want := range []string{"initContainers:", "image: example.com/kms:v1", "mountPath: /credentials"} {
		assert.Contains(t, got.stdout, want)
	}
	assert.NotContains(t, got.stdout, "hunter2")
}

func TestHowAManifestIsSavedChangesNothing(t *testing.T) {
	text := fixture(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	want := run(offline.Options{}, text)
	require.Empty(t, want.refusal)

	for name, variant := range map[string]string{
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark":  "\ufeff---\n" + text,
		"UTF-16":           utf16,
		"comments":         "# Set ${CLUSTER_NAME} or ${\n" + strings.ReplaceAll(text, "demo}\nspec:", "demo} # not ${\nspec:"),
		"empty documents":  "---\n---\n" + strings.ReplaceAll(text, "---\n", "--- # next\n\n---\n") + "---\n",
		"no final newline": strings.TrimSpace(text),
		"other documents":  text + "---\nkind: ConfigMap\ndata: {{ .Values }\n---\n- a list\n---\n{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: 1}",
	} {
		assert.Equal(t, want, run(offline.Options{}, variant), name)
	}
}

func TestRendersWithWarnings(t *testing.T) {
	for name, tc := range map[string]struct{ manifests, stdout, stderr string }{
		"no Cluster": {controlPlane("v1beta2", "{}"), "10.96.0.0/12", "Warning: Cluster: none in the input"},
		"v1beta1": {
			controlPlane("v1beta1", "clusterConfiguration: {networking: {dnsDomain: a}, apiServer: {timeoutForControlPlane: 20m, extraArgs: {v: '2'}}}"),
			"failureThreshold: 1200", "clusterConfiguration.networking: Cluster API discards it",
		},
		"template": {
			"apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlaneTemplate\n" +
				"spec: {template: {spec: {kubeadmConfigSpec: {initConfiguration: {localAPIEndpoint: {bindPort: 8443}}}}}}",
			"--secure-port=8443", "version: not set, so v1.34.3 stands in",
		},
		"JSON list": {
			`{"kind": "List", "items": [{"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlane"}]}`,
			"kind: Pod", "NestedMachineTemplate: not in the input",
		},
		"two control planes": {fixture(t) + controlPlane("v1beta2", "verbosity: 1"), "name: cp-xxxxx-api", "Warning: KubeadmControlPlane cp: verbosity"},
		"unset variables": {
			controlPlane("v1beta2", "verbosity: ${LEVEL}\nclusterConfiguration:\n  apiServer:\n    extraArgs:\n    - name: oidc-client-id\n      value: ${ID}\n"+
				"    - name: secure-port\n      value: '${API_PORT}'\nfiles:\n- path: /a\n  encoding: base64\n  content: ${B64}"),
			"--oidc-client-id=unset-id", "variables that are not set: API_PORT, B64, ID, LEVEL",
		},
		"unset network": {
			strings.Replace(fixture(t), ":=10.128.0.0/16", "", 1), "10.96.0.0/12", "Cluster demo: stand-ins replace the variables that are not set: SERVICE_CIDR",
		},
		"shell syntax":   {controlPlane("v1beta2", "preKubeadmCommands: ['echo ${A[@]}']"), "kind: Pod", "a ${...} that clusterctl would reject"},
		"unknown field":  {controlPlane("v1beta2", "clusterConfiguration: {apiServer: {extraArg: []}}"), "kind: Pod", `unknown field "clusterConfiguration.apiServer.extraArg"`},
		"missing Secret": {controlPlane("v1beta2", patchFromSecret), "kind: Pod", "Secret s is not in the input"},
		"join side":      {controlPlane("v1beta2", "joinConfiguration: {nodeRegistration: {criSocket: a}}"), "kind: Pod", "joinConfiguration.nodeRegistration.criSocket"},
		"file template": {
			controlPlane("v1beta2", "initConfiguration: {patches: {directory: /p}}\nfiles:\n- path: /p/etcd.yaml\n  contentFormat: Template\n"+
				"  content: 'spec: {containers: [{name: etcd, env: [{name: V, value: for-{{ .controlPlane.version }}}]}]}'"),
			"value: for-v1.34.3", "only the first machine is patched",
		},
		"patch from a Secret": {
			controlPlane("v1beta2", patchFromSecret) + secret("stringData: {k: 'spec: {containers: [{name: etcd, env: [{name: A, value: hunter2}]}]}'}"),
			"kind: Pod", "files[/p/etcd.yaml]: checked, but left out of the printed pods",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := run(offline.Options{}, tc.manifests)

			require.Empty(t, got.refusal)
			assert.Contains(t, got.stdout, tc.stdout)
			assert.Contains(t, got.stderr, tc.stderr)
			assert.NotContains(t, got.stdout+got.stderr, "hunter2")
		})
	}
}

func TestRefusals(t *testing.T) {
	usesSecret := controlPlane("v1beta2", patchFromSecret)
	for want, manifests := range map[string]string{
		"the input has no KubeadmControlPlane":            "kind: ConfigMap",
		"the input is larger than the limit of 32 MiB":    strings.Repeat("\n", 32<<20+1),
		"document 2, line 4: not a valid YAML manifest":   usesSecret + secret("data: a: hunter2"),
		"document 2: not a valid YAML manifest":           usesSecret + secret("data: *hunter2"),
		"Secret s has no key k":                           usesSecret + secret("data: {}"),
		"Secret s: data[k] is not valid base64":           usesSecret + secret("data: {k: hunter2!}"),
		"files[/p/etcd.yaml]: the patches are refused":    usesSecret + secret("data: {k: "+base64.StdEncoding.EncodeToString([]byte("spec: {hostPID: true}"))+"}"),
		`apiVersion: "controlplane.cluster.x-k8s.io/v1al`: controlPlane("v1alpha4", "{}"),
		"extraArgs: object is the wrong type":             controlPlane("v1beta2", "clusterConfiguration: {apiServer: {extraArgs: {v: hunter2}}}"),
		"bootstrap token is malformed":                    controlPlane("v1beta2", "initConfiguration: {bootstrapTokens: [{token: hunter2}]}"),
		"joinConfiguration.skipPhases[0]":                 controlPlane("v1beta2", "joinConfiguration: {skipPhases: [control-plane-join]}"),
		"files[/a]: not a valid Go template":              controlPlane("v1beta2", "files: [{path: /a, contentFormat: Template, content: '{{ hunter2 }}'}]"),
		"its output is over 1 MiB":                        controlPlane("v1beta2", "files: [{path: /a, contentFormat: Template, content: '{{ range 200000 }}hunter2{{ end }}'}]"),
		"its encoding\nformat: \"ignition\"":              controlPlane("v1beta2", "format: ignition\nfiles: [{path: /a, encoding: base64, content: hunter2!}]"),
		"KubeadmControlPlane cp: format":                  fixture(t) + controlPlane("v1beta2", "format: ignition"),
	} {
		t.Run(want, func(t *testing.T) {
			got := run(offline.Options{}, manifests)

			assert.Contains(t, got.refusal, want)
			assert.Empty(t, got.stdout)
			assert.NotContains(t, got.refusal+got.stderr, "hunter2")
		})
	}
}

func TestMessagesDoNotQuoteAPatchFromASecret(t *testing.T) {
	for fields, want := range map[string]string{
		"args: [--client-crl-file=hunter2]":     "the patches are refused",
		"hunter2: true":                         "the patches are refused",
		"args: [--log-outputs=/hunter2/a.log]":  "some warnings are withheld",
		"env: [{name: hunter2, valueFrom: {}}]": "the patches are refused",
	} {
		patch := secret("stringData: {k: 'spec: {containers: [{name: etcd, " + fields + "}]}'}")
		for _, config := range []string{patchFromSecret, strings.Replace(patchFromSecret, "init", "join", 1)} {
			got := run(offline.Options{}, controlPlane("v1beta2", config)+patch)

			assert.Contains(t, got.stderr+got.refusal, want)
			assert.NotContains(t, got.stdout+got.stderr+got.refusal, "hunter2")
		}
	}
}

func TestOtherProblemsShowBesideAPatchFromASecret(t *testing.T) {
	got := run(offline.Options{}, controlPlane("v1beta2", patchFromSecret+"\nformat: ignition")+secret("stringData: {k: '{}'}"))

	assert.Equal(t, `format: "ignition" is not supported; set kubeadmConfigSpec.format to cloud-config`, got.refusal)
}

func TestExternalWorkersAreCheckedAsByTheManager(t *testing.T) {
	flavor, err := os.ReadFile("../../../templates/cluster-template-external-workers.yaml")
	require.NoError(t, err)
	text := strings.ReplaceAll(string(flavor), "${CLUSTER_NAME}", "demo")
	assert.Contains(t, run(offline.Options{}, text).stdout, "name: egress")

	got := run(offline.Options{}, strings.NewReplacer("${ENDPOINT_TYPE:=LoadBalancer}", "ClusterIP",
		"type: External", "{type: External, external: {konnectivity: {serverImage: NOT AN IMAGE}}}").Replace(text))
	assert.Contains(t, got.refusal, "spec.endpoint: external workers cannot reach")
	assert.Contains(t, got.refusal, "konnectivity.serverImage")
}

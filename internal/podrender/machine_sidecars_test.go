package podrender_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"
	psapolicy "k8s.io/pod-security-admission/policy"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/policy"
)

// withSettings lays YAML over the NestedMachine's settings.
func withSettings(text string) option {
	return func(in *podrender.Input) {
		if err := yaml.UnmarshalStrict([]byte(text), &in.Settings); err != nil {
			panic(err)
		}
	}
}

// withSidecar gives the machine one sidecar, named side, with these mounts.
func withSidecar(mounts ...string) option {
	return withSettings("sidecars: [{name: side, image: example.com/side:v1, mounts: [" + strings.Join(mounts, ", ") + "]}]")
}

const sharedMount = "{extraVolume: shared, mountPath: /shared}"

// withSharedVolume gives the API server the extraVolume that sharedMount names.
func withSharedVolume(dir string, readOnly bool) option {
	return withSpec(fmt.Sprintf("clusterConfiguration: {apiServer: {extraVolumes: [{name: shared, hostPath: %[1]s, mountPath: %[1]s, readOnly: %t}]}}", dir, readOnly))
}

func withRules(rules infrav1.PolicyRules) option {
	return func(in *podrender.Input) { in.Policy = new(policy.New("team", rules, "")) }
}

func volumesByPath(m *podrender.Machine, c corev1.Container) map[string]corev1.Volume {
	volumes := map[string]corev1.Volume{}
	for _, mount := range c.VolumeMounts {
		for _, volume := range m.APIPod.Spec.Volumes {
			if volume.Name == mount.Name {
				volumes[mount.MountPath] = volume
			}
		}
	}
	return volumes
}

func TestSidecarsAreRestrictedAndGetOnlyWhatTheyAskFor(t *testing.T) {
	machine := render(t, "", withFile("/etc/side.conf", "text"), withSettings(`sidecars:
- {name: bare, image: example.com/bare:v1, command: [run], args: [$(A)], env: [{name: A, value: b}]}
- name: side
  image: example.com/side:v1
  env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: vault, key: token}}}]
  mounts: [{secretName: cloud, mountPath: /var/run/secrets/cloud}, {file: /etc/side.conf, mountPath: /etc/config}]`))

	pod := machine.APIPod
	evaluator, err := psapolicy.NewEvaluator(psapolicy.DefaultChecks(), nil)
	require.NoError(t, err)
	result := psapolicy.AggregateCheckResults(evaluator.EvaluatePod(psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}, &pod.ObjectMeta, &pod.Spec))
	assert.True(t, result.Allowed, result.ForbiddenDetail())
	assert.Equal(t, new(false), pod.Spec.AutomountServiceAccountToken)
	assert.Contains(t, pod.Labels, infrav1.SidecarsLabel)
	assert.Equal(t, render(t, "").ControllersPod.Spec.InitContainers, machine.ControllersPod.Spec.InitContainers)
	assert.Empty(t, machine.Warnings)
	require.Len(t, pod.Spec.InitContainers, 2)
	for _, c := range pod.Spec.InitContainers {
		assert.Equal(t, new(corev1.ContainerRestartPolicyAlways), c.RestartPolicy)
		assert.True(t, *c.SecurityContext.ReadOnlyRootFilesystem)
		assert.NotNil(t, volumesByPath(machine, c)["/tmp"].EmptyDir)
	}
	bare, side := pod.Spec.InitContainers[0], pod.Spec.InitContainers[1]
	assert.Equal(t, []string{"run", "$(A)"}, append(bare.Command, bare.Args...))
	assert.Equal(t, []corev1.EnvVar{{Name: "A", Value: "b"}}, bare.Env)
	assert.Len(t, bare.VolumeMounts, 1)
	require.Len(t, side.VolumeMounts, 3)
	volumes := volumesByPath(machine, side)
	assert.Equal(t, names.SidecarSecret("demo-x7k2", 0), volumes["/var/run/secrets/cloud"].Secret.SecretName)
	assert.Equal(t, names.SidecarSecret("demo-x7k2", 1), side.Env[0].ValueFrom.SecretKeyRef.Name)
	items := volumes["/etc/config"].Secret.Items
	require.Len(t, items, 1)
	assert.Equal(t, "text", string(machine.Files[items[0].Key]))
}

func TestAuditLogLiesInTheVolumeThatASidecarShares(t *testing.T) {
	for _, log := range []string{"/var/log/audit/audit.log", "/var/log/audit/deeper/audit.log"} {
		machine := render(t, "", withSharedVolume("/var/log/audit", false), apiArg("audit-log-path="+log),
			withSidecar("{extraVolume: shared, mountPath: /logs, readOnly: true}"))

		side, ofServer := machine.APIPod.Spec.InitContainers[0], volumesByPath(machine, container(t, machine, names.APIServer))
		shared := volumesByPath(machine, side)["/logs"]
		assert.Equal(t, shared, ofServer["/var/log/audit"], log)
		assert.NotContains(t, ofServer, "/var/log/audit/deeper", "it would hide the log from the sidecar")
		assert.Equal(t, "2024Mi", shared.EmptyDir.SizeLimit.String(), "1Gi, and ten logs of 100Mi")
		assert.True(t, side.VolumeMounts[0].ReadOnly)
		assert.Empty(t, machine.Warnings, log)
	}
}

func TestFileInASharedVolumeIsForTheAPIServerAlone(t *testing.T) {
	machine := render(t, "", withSharedVolume("/etc/kms", false), withFile("/etc/kms/key", "text"), withSidecar(sharedMount))

	side := machine.APIPod.Spec.InitContainers[0]
	assert.Contains(t, mounted(t, machine, names.APIServer), "/etc/kms/key")
	assert.NotNil(t, volumesByPath(machine, side)["/shared"].EmptyDir)
	assert.Len(t, side.VolumeMounts, 2, "that and /tmp")
}

func TestSocketNeedsASidecarThatSharesItsDirectory(t *testing.T) {
	kms := func(socket string) option {
		return apiConfig("encryption-provider-config", "resources: [{providers: [{kms: {apiVersion: v2, name: a, endpoint: 'unix://"+socket+"'}}]}]")
	}
	volume, sidecar := withSharedVolume("/var/run/kms", false), withSidecar(sharedMount)
	for _, socket := range []option{
		kms("/var/run/kms/a.sock"), kms("/@kms"), apiArg("service-account-signing-endpoint=/var/run/kms/a.sock"),
		apiConfig("egress-selector-config-file", "egressSelections: [{connection: {transport: {uds: {udsName: /var/run/kms/a.sock}}}}]"),
	} {
		assert.Empty(t, warningsOf(t, socket, volume, sidecar))
	}
	const unshared = "a kms provider needs a plugin's socket, and no sidecar shares"
	assertRefused(t,
		when("make the directory a writable volume in clusterConfiguration.apiServer.extraVolumes, and run the plugin in NestedMachine.spec.sidecars", kms("/var/run/kms/a.sock")),
		when("name shared as the extraVolume of a mount in NestedMachine.spec.sidecars", kms("/var/run/kms/a.sock"), volume),
		when(unshared, kms("/var/run/kms/a.sock"), volume, withSidecar()),
		when(unshared, kms("/var/run/kms2/a.sock"), volume, sidecar),
		when(unshared, kms("/var/run/kms/../a.sock"), volume, sidecar),
		when(unshared, kms("/@kms")),
	)
}

func TestWebhookOnLoopbackMayBeASidecar(t *testing.T) {
	hook := apiConfig("audit-webhook-config-file", kubeconfigFor("https://localhost:9876"))

	assert.Contains(t, warningsOf(t, hook), "run the server as a sidecar in NestedMachine.spec.sidecars")
	assert.Empty(t, warningsOf(t, hook, withSidecar()))
	assert.Contains(t, warningsOf(t, withArg(names.ControllerManager, "master=https://localhost:9876"), withSidecar()), unheard+"; run the server elsewhere")
}

func TestSidecarRefusals(t *testing.T) {
	named := func(name string) rule {
		return when("sidecars["+name+"].name: is that of one of the machine's own containers", withSettings("sidecars: [{image: a, name: "+name+"}]"))
	}
	file := func(name string) rule {
		return when("mounts[0].file: no files entry has the path "+name, withSidecar("{mountPath: /a, file: "+name+"}"))
	}
	sharing := func(dir string) rule {
		return when("extraVolumes[0]: a sidecar can share only a directory that has no certificates", withSharedVolume(dir, false), withSidecar(sharedMount))
	}
	assertRefused(t,
		named(names.Etcd), named(names.APIServer), named(names.Agent),
		when("resources[memory]: the limit must be at least 1Mi", withSettings("sidecars: [{image: a, name: a, resources: {limits: {memory: 64m}}}]")),
		file(pkiDir+"ca.key"), file(pkiDir+"etcd/../sa.key"), file(pkiDir+"apiserver.key"), file("/etc/absent"),
		sharing("/etc/kubernetes/pki"), sharing(pkiDir+"etcd"), sharing("/etc/ssl"),
		when(`extraVolume: the API server has no writable volume "shared"`, withSidecar(sharedMount)),
		when("extraVolumes, without readOnly", withSharedVolume("/etc/a", true), withFile("/etc/a/b", "c"), withSidecar(sharedMount)),
		when("sidecars[side].image: NestedPolicy team does not allow the image example.com/side;",
			withRules(infrav1.PolicyRules{ImageRepositories: []string{"registry.k8s.io"}}), withSidecar()),
		when("mounts[1].mountPath: is that of an earlier mount", withSidecar("{secretName: a, mountPath: /a}", "{secretName: b, mountPath: /a/}")),
		when("sidecars[big]: is larger than the limit", withSettings("sidecars: [{name: big, image: a, args: ["+strings.Repeat("x", 33<<10)+"]}]")),
	)
}

func TestPodMetadataIsOnEveryPod(t *testing.T) {
	rules := withRules(infrav1.PolicyRules{PodMetadata: infrav1.PodMetadataPolicy{Labels: []string{"team"}, Annotations: []string{"example.com/*"}}})
	metadata := withSettings("podMetadata: {labels: {team: a}, annotations: {example.com/note: any text}}")
	worker, err := podrender.Worker(input(t, "", withVirtualWorkers, rules, metadata, withSidecar()))
	require.NoError(t, err)

	for _, pod := range append(pods(render(t, "", rules, metadata)), worker.Pod) {
		assert.Subset(t, pod.Labels, map[string]string{"team": "a", infrav1.TenantLabel: "tenant01"}, pod.Name)
		assert.Equal(t, "any text", pod.Annotations["example.com/note"], pod.Name)
		assert.NotContains(t, pod.Labels, infrav1.SidecarsLabel)
	}
	assert.Contains(t, worker.Warnings, "NestedMachine.spec.sidecars: left out, since a worker runs no API server")
	assertRefused(t,
		when("labels[other]: NestedPolicy team does not allow this key", rules, withSettings("podMetadata: {labels: {other: a}}")),
		when("annotations[team]: NestedPolicy team does not allow this key", rules, withSettings("podMetadata: {annotations: {team: a}}")),
		when("labels["+infrav1.ServingLabel+"]: is the provider's own", withSettings("podMetadata: {labels: {"+infrav1.ServingLabel+": a}}")),
		when("annotations[capn.cluster.x-k8s.io/config]: is the provider's own", withSettings("podMetadata: {annotations: {capn.cluster.x-k8s.io/config: a}}")),
		when("labels[team]: is not valid", withSettings("podMetadata: {labels: {team: a b}}")),
		when("annotations[a b]: is not valid", withSettings("podMetadata: {annotations: {a b: c}}")),
		when("annotations: is larger than the limit", withSettings("podMetadata: {annotations: {a: "+strings.Repeat("x", 64<<10)+"}}")),
	)
}

package controllers_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/netprobe"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/testenv"
)

func virtualTenantIn(t *testing.T, namespace string) *fixture {
	return newCluster(t, namespace, "demo", infrav1.NestedClusterSpec{ClusterSettings: infrav1.ClusterSettings{Workers: infrav1.Workers{Type: infrav1.WorkersVirtual}}}).provision(t)
}

func (f *fixture) probePod(kind string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: f.inHost(names.ProbePod(kind))}
}

// runProbeServer plays the kubelet for the probe's server, and returns the client that the manager then creates.
func (f *fixture) runProbeServer(t *testing.T) *corev1.Pod {
	t.Helper()
	server, caller := f.probePod(names.ProbeServer), f.probePod(names.ProbeClient)
	eventually(t, func(c *assert.CollectT) { get(c, server) })
	editStatus(t, server, func() { server.Status.Phase, server.Status.PodIP = corev1.PodRunning, "192.0.2.7" })
	eventually(t, func(c *assert.CollectT) { get(c, caller) })
	return caller
}

// playProbe has the probe's client end in this way, and waits until nothing is left of the probe.
func (f *fixture) playProbe(t *testing.T, ended corev1.ContainerStateTerminated) {
	t.Helper()
	caller := f.runProbeServer(t)
	editStatus(t, caller, func() {
		caller.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: names.ProbeClient, State: corev1.ContainerState{Terminated: &ended}}}
	})
	for _, kind := range []string{names.ProbeServer, names.ProbeClient} {
		awaitGone(t, f.probePod(kind))
		awaitGone(t, &networkingv1.NetworkPolicy{ObjectMeta: f.inHost(kind)})
	}
}

func (f *fixture) probeResult(t require.TestingT) (result host.ProbeResult) {
	namespace := f.namespace()
	get(t, namespace)
	require.NoError(t, json.Unmarshal([]byte(namespace.Annotations[infrav1.NetworkProbeAnnotation]), &result))
	return result
}

func (f *fixture) ageProbeResult(t *testing.T, age time.Duration) {
	result, namespace := f.probeResult(t), f.namespace()
	result.At = metav1.NewTime(time.Now().Add(-age))
	text, err := json.Marshal(result)
	require.NoError(t, err)
	edit(t, namespace, func() { namespace.Annotations[infrav1.NetworkProbeAnnotation] = string(text) })
}

func (f *fixture) assertNoSyncer(t *testing.T) {
	t.Helper()
	consistently(t, func() {
		require.False(t, exists(t, &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)}))
		require.False(t, exists(t, &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: f.workloadNamespace().Name, Name: "capn-syncer"}}))
	}, super.passesOver(f.nested))
}

func (f *fixture) awaitSyncer(t *testing.T) {
	t.Helper()
	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.StartingReason, "to roll out")
}

func withDefaultClass(m *machineFixture) { m.infra.Spec.Storage.ClassName = "" }

var notEnforced = corev1.ContainerStateTerminated{ExitCode: netprobe.NotEnforcedExitCode}

func TestWorkloadsStartOnceAProbeHasShownEnforcement(t *testing.T) {
	t.Parallel()
	rules := infrav1.PolicyRules{StorageClasses: []string{policy.All}}
	rules.Workloads.Placement.NodeSelector = map[string]string{"pool": "workloads"}
	f := virtualTenantIn(t, namespaceWith(t, rules))

	caller := f.runProbeServer(t) // before there is any machine
	assert.Equal(t, []string{names.ProbeClient, "192.0.2.7"}, caller.Spec.Containers[0].Args)
	assert.Equal(t, "example.com/capn:v1.2.3", caller.Spec.Containers[0].Image)
	assert.Equal(t, rules.Workloads.Placement.NodeSelector, caller.Spec.NodeSelector)
	require.Len(t, caller.Spec.ImagePullSecrets, 1)
	get(t, &corev1.Secret{ObjectMeta: f.inHost(caller.Spec.ImagePullSecrets[0].Name)})
	var policies networkingv1.NetworkPolicyList
	require.NoError(t, super.List(t.Context(), &policies, client.InNamespace(caller.Namespace)))
	for _, kind := range []string{names.ProbeServer, names.ProbeClient} {
		var selecting []string
		for _, network := range policies.Items {
			if policy.Selects(network.Spec.PodSelector, labels.Set{infrav1.PodLabel: kind}) {
				selecting = append(selecting, network.Name)
			}
		}
		assert.Equal(t, []string{kind}, selecting, "any other policy would open the closed ports")
	}

	f.addMachine(t).run(t)
	edit(t, f.nested, func() { f.nested.Annotations[infrav1.NetworkProbeAnnotation] = `{"verdict":"Enforced"}` })
	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.ProbingNetworkReason)
	f.assertNoSyncer(t)

	f.playProbe(t, corev1.ContainerStateTerminated{})
	f.awaitSyncer(t)
	f.ageProbeResult(t, 1000*time.Hour)
	consistently(t, func() { require.False(t, exists(t, f.probePod(names.ProbeServer))) }, super.passesOver(f.nested))

	rules.Workloads.Placement.NodeSelector["pool"] = "others"
	super.setPolicy(t, f.nested.Namespace, rules)
	super.passesOver(f.nested).prompt(t)
	assert.Equal(t, "others", f.runProbeServer(t).Spec.NodeSelector["pool"], "other nodes are probed anew")
}

func TestUnenforcedNetworkGetsARemedyThatWorks(t *testing.T) {
	t.Parallel()
	for name, namespace := range map[string]string{"built-in": builtInNamespace(t), "named": namespaceWith(t, infrav1.PolicyRules{})} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := virtualTenantIn(t, namespace)
			f.addMachine(t, withDefaultClass).run(t)

			f.playProbe(t, notEnforced)

			super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.NetworkPolicyNotEnforcedReason)
			f.assertNoSyncer(t)
			assert.False(t, exists(t, f.probePod(names.ProbeServer)), "the next probe is not due")

			_, remedy, found := strings.Cut(conditions.GetMessage(f.nested, infrav1.SyncerReadyCondition), "can run: ")
			require.True(t, found)
			require.NotContains(t, remedy, "\n")
			paste(t, remedy)
			eventually(t, func(c *assert.CollectT) {
				super.passesOver(f.nested).prompt(t)
				get(c, &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)})
			})
		})
	}
}

// paste runs a command in the shell of the management cluster's administrator.
func paste(t *testing.T, command string) {
	file := filepath.Join(t.TempDir(), "kubeconfig")
	admin := kubeconfigOf(t, super, clientcmdapi.AuthInfo{ClientCertificateData: super.config.CertData, ClientKeyData: super.config.KeyData})
	require.NoError(t, os.WriteFile(file, admin, 0o600))
	shell := exec.CommandContext(t.Context(), "sh", "-c", command)
	shell.Env = []string{"KUBECONFIG=" + file, "HOME=" + t.TempDir(), "PATH=" + testenv.Tool("")}
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestProbeThatCannotTellStartsNothingAndIsRepeated(t *testing.T) {
	t.Parallel()
	f := virtualTenantIn(t, builtInNamespace(t))
	f.addMachine(t, withDefaultClass).run(t)

	f.playProbe(t, corev1.ContainerStateTerminated{ExitCode: 1, Message: "no route to host"})

	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.NetworkProbeFailedReason, "no route to host", "kubectl create")
	f.assertNoSyncer(t)

	f.ageProbeResult(t, time.Hour)
	f.playProbe(t, notEnforced)
	super.awaitCondition(t, f.nested, infrav1.SyncerReadyCondition, infrav1.NetworkPolicyNotEnforcedReason)

	f.ageProbeResult(t, time.Hour)
	f.playProbe(t, corev1.ContainerStateTerminated{})
	f.awaitSyncer(t)
}

func TestClientOfAServerThatHasEndedProvesNothing(t *testing.T) {
	t.Parallel()
	f := virtualTenantIn(t, builtInNamespace(t))
	f.runProbeServer(t)
	server := f.probePod(names.ProbeServer)

	editStatus(t, server, func() { server.Status.Phase = corev1.PodFailed })

	eventually(t, func(c *assert.CollectT) { require.Equal(c, host.Inconclusive, f.probeResult(c).Verdict) })
}

func TestWorkloadsThatHaveStartedAreProbedAndNeverStopped(t *testing.T) {
	t.Parallel()
	f := virtualTenantIn(t, namespaceWith(t, infrav1.PolicyRules{TrustedTenants: true}))
	f.addMachine(t).run(t)
	f.awaitSyncer(t)
	assert.False(t, exists(t, f.probePod(names.ProbeServer)), "a trusted tenant is not probed")
	syncer := &appsv1.Deployment{ObjectMeta: f.inHost(names.Syncer)}

	super.setPolicy(t, f.nested.Namespace, infrav1.PolicyRules{})
	super.passesOver(f.nested).prompt(t)
	f.playProbe(t, notEnforced)

	assert.Equal(t, host.NotEnforced, f.probeResult(t).Verdict)
	super.awaitCondition(t, f.nested, infrav1.WithinPolicyCondition, infrav1.ExceedsPolicyReason, "does not enforce NetworkPolicy")
	consistently(t, func() { get(t, syncer) }, super.passesOver(f.nested))

	edit(t, f.nested, func() { f.nested.Spec.Hibernated = new(true) })
	awaitGone(t, syncer)
	edit(t, f.nested, func() { f.nested.Spec.Hibernated = nil })
	eventually(t, func(c *assert.CollectT) { get(c, syncer) })
}

//go:build slow

package stories

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
)

var paritySeed = flag.Uint64("parity.seed", 1, "the seed from which TestPodsGetWhatAKubeletGives generates its pods")

const parityNamespace = "parity"

// A podRunner is the kubectl command of a cluster that runs pods: the sandbox itself, or a tenant.
type podRunner []string

func (r podRunner) kubectl(t require.TestingT, stdin string, args ...string) string {
	return story.Run(t, stdin, slices.Concat(r, []string{"-n", parityNamespace}, args)...)
}

func (r podRunner) apply(t *testing.T, manifests string) {
	r.kubectl(t, "---\n"+manifests, "apply", "-f", "-")
}

func (r podRunner) await(t *testing.T, pattern string, args ...string) {
	t.Helper()
	story.Eventually(t, fmt.Sprint(args, " matches ", pattern), func(c *assert.CollectT) { require.Regexp(c, pattern, r.kubectl(c, "", args...)) })
}

// output returns what a pod has printed, with names in place of the addresses that differ between clusters.
func (r podRunner) output(t *testing.T, pod string) string {
	r.await(t, "^Succeeded$", "get", "pod", pod, "-o", "jsonpath={.status.phase}")
	text := r.kubectl(t, "", "logs", pod)
	for name, object := range map[string][]string{
		"POD_IP": {"pod", pod, "-o", "jsonpath={.status.podIP}"},
		"DB_IP":  {"service", "my-db", "-o", "jsonpath={.spec.clusterIP}"},
		"API_IP": {"service", "kubernetes", "-n", "default", "-o", "jsonpath={.spec.clusterIP}"},
	} {
		address := r.kubectl(t, "", append([]string{"get"}, object...)...)
		require.NotEmpty(t, address, name)
		text = regexp.MustCompile(`\b`+regexp.QuoteMeta(address)+`\b`).ReplaceAllString(text, name)
	}
	return regexp.MustCompile(`(?m)^nameserver .*$`).ReplaceAllString(text, "nameserver DNS_IP")
}

// TestPodsGetWhatAKubeletGives runs the same pods on the sandbox's kubelet and on a virtual worker.
func TestPodsGetWhatAKubeletGives(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "parity", 3).WithWorkers(t, 1, story.Version).Start(t, 1)
	tenant.ConvergeWorkers(t)
	kubelet, virtual := podRunner(tenant.Command("kubectl")), podRunner(tenant.KubectlCommand())
	for _, runner := range []podRunner{kubelet, virtual} {
		runner.kubectl(t, "", "create", "namespace", parityNamespace)
		runner.apply(t, parityObjects)
	}
	defer kubelet.kubectl(t, "", "delete", "namespace", parityNamespace, "--wait=false")

	t.Run("generated pods print the same", func(t *testing.T) {
		generator, pods := podGenerator{rand.New(rand.NewPCG(*paritySeed, 0))}, map[string]string{}
		for i := range 16 {
			name := fmt.Sprint("generated-", i)
			pods[name] = generator.pod(name)
			kubelet.apply(t, pods[name])
			virtual.apply(t, pods[name])
		}
		for name, manifest := range pods {
			want := kubelet.output(t, name)
			require.Contains(t, want, "/volumes/all/token")
			assert.Equal(t, want, virtual.output(t, name), manifest)
		}
		// A busy kubelet may be slow to read a Secret, but it must never find one missing.
		assert.NotRegexp(t, "not found|non-existent", virtual.kubectl(t, "", "get", "events", "--field-selector=reason=FailedMount", "-o", "jsonpath={.items[*].message}"))
	})
	t.Run("a pod can verify the address of the service account issuer's keys", func(t *testing.T) {
		var discovery struct {
			Keys string `json:"jwks_uri"`
		}
		require.NoError(t, json.Unmarshal([]byte(tenant.Kubectl(t, "get", "--raw", "/.well-known/openid-configuration")), &discovery))
		keys, err := url.Parse(discovery.Keys)
		require.NoError(t, err)
		require.NoError(t, tenant.ServedCertificate(t).VerifyHostname(keys.Hostname()))
		assert.Contains(t, tenant.Kubectl(t, "get", "--raw", keys.Path), `"kid"`)
		virtual.apply(t, sleeper("verifier", "until nc "+keys.Host+" 443 </dev/null; do sleep 1; done; echo reached", ""))
		virtual.await(t, "(?m)^reached$", "logs", "verifier")
	})
	for name, runner := range map[string]podRunner{"kubelet": kubelet, "virtual worker": virtual} {
		t.Run("variables are read when a container starts, on a "+name, func(t *testing.T) { startLate(t, runner) })
		t.Run("a pod is resized in place, on a "+name, func(t *testing.T) { resizeInPlace(t, runner) })
		t.Run("a node port answers at the Node's address, on a "+name, func(t *testing.T) { callNodePort(t, runner) })
		t.Run("a DaemonSet that tolerates everything rolls out, on a "+name, func(t *testing.T) { runEverywhere(t, runner) })
	}
	tenant.DeleteCluster(t)
}

func sleeper(name, script, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {terminationGracePeriodSeconds: 1,
		containers: [{name: main, image: %q, command: [sh, -c, %q], %s}]}}`, name, sandbox.BusyboxImage, script+"; exec sleep 3600", more)
}

func startLate(t *testing.T, runner podRunner) {
	runner.apply(t, sleeper("late", "echo $MY_DB_PORT $RACK $LATER_SERVICE_PORT",
		`envFrom: [{configMapRef: {name: late}}], env: [{name: RACK, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['rack']"}}}]`))
	runner.await(t, `^configmap "late" not found$`, "get", "pod", "late", "-o", "jsonpath={.status.containerStatuses[0].state.waiting.message}")

	runner.kubectl(t, "", "create", "service", "clusterip", "later", "--tcp=81")
	runner.kubectl(t, "", "annotate", "pod", "late", "rack=r7")
	runner.kubectl(t, "", "create", "configmap", "late", "--from-literal=MY_DB_PORT=5000")

	runner.await(t, "^Running$", "get", "pod", "late", "-o", "jsonpath={.status.phase}")
	runner.await(t, "^5000 r7 81\n$", "logs", "late")
}

func callNodePort(t *testing.T, runner podRunner) {
	runner.apply(t, sleeper("door", "echo open >/tmp/door; httpd -p 8080 -h /tmp", ""))
	runner.kubectl(t, "", "label", "pod", "door", "app=door")
	runner.kubectl(t, "", "expose", "pod", "door", "--type=NodePort", "--port=80", "--target-port=8080")
	port := runner.kubectl(t, "", "get", "service", "door", "-o", "jsonpath={.spec.ports[0].nodePort}")
	runner.apply(t, sleeper("visitor", "true", "env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]"))

	runner.await(t, "^open\n$", "exec", "visitor", "--", "sh", "-c", "timeout 5 wget -qO- http://$NODE:"+port+"/door")
}

func runEverywhere(t *testing.T, runner podRunner) {
	runner.apply(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: everywhere}, spec: {selector: {matchLabels: {app: everywhere}}, template: {
		metadata: {labels: {app: everywhere}}, spec: {tolerations: [{operator: Exists}], terminationGracePeriodSeconds: 1, containers: [{name: main, image: %q,
		command: [sh, -c, "echo $NODE; exec sleep 3600"], env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]}}}}`, sandbox.BusyboxImage))
	runner.kubectl(t, "", "rollout", "status", "daemonset", "everywhere", "--timeout=5m")
	runner.kubectl(t, "", "rollout", "restart", "daemonset", "everywhere")
	runner.kubectl(t, "", "rollout", "status", "daemonset", "everywhere", "--timeout=5m")

	for node := range strings.FieldsSeq(runner.kubectl(t, "", "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}")) {
		pod := runner.kubectl(t, "", "get", "pods", "-l", "app=everywhere", "--field-selector=spec.nodeName="+node, "-o", "jsonpath={.items[*].metadata.name}")
		assert.Equal(t, node+"\n", runner.kubectl(t, "", "logs", pod))
		assert.Equal(t, pod+"\n", runner.kubectl(t, "", "exec", pod, "--", "hostname"))
	}
	assert.Empty(t, runner.kubectl(t, "", "get", "events", "--field-selector=reason=FailedScheduling", "-o", "jsonpath={.items[*].message}"))
}

func resizeInPlace(t *testing.T, runner podRunner) {
	runner.apply(t, sleeper("grower", "true", "resources: {requests: {memory: 16Mi}, limits: {memory: 32Mi}}"))
	const state = "jsonpath={.status.phase} {.status.observedGeneration} {.status.containerStatuses[0].resources.limits.memory} {.status.containerStatuses[0].restartCount}"
	runner.await(t, "^Running 1 32Mi 0$", "get", "pod", "grower", "-o", state)

	runner.kubectl(t, "", "patch", "pod", "grower", "--subresource=resize", "-p", `{"spec": {"containers": [{"name": "main", "resources": {"limits": {"memory": "64Mi"}}}]}}`)

	runner.await(t, "^Running 2 64Mi 0$", "get", "pod", "grower", "-o", state)
}

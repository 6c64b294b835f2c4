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
		assert.Empty(t, virtual.kubectl(t, "", "get", "events", "--field-selector=reason=FailedMount", "-o", "jsonpath={.items[*].message}"))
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

func resizeInPlace(t *testing.T, runner podRunner) {
	runner.apply(t, sleeper("grower", "true", "resources: {requests: {memory: 16Mi}, limits: {memory: 32Mi}}"))
	const state = "jsonpath={.status.phase} {.status.observedGeneration} {.status.containerStatuses[0].resources.limits.memory} {.status.containerStatuses[0].restartCount}"
	runner.await(t, "^Running 1 32Mi 0$", "get", "pod", "grower", "-o", state)

	runner.kubectl(t, "", "patch", "pod", "grower", "--subresource=resize", "-p", `{"spec": {"containers": [{"name": "main", "resources": {"limits": {"memory": "64Mi"}}}]}}`)

	runner.await(t, "^Running 2 64Mi 0$", "get", "pod", "grower", "-o", state)
}

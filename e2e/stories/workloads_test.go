package stories

import (
	_ "embed"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

var (
	//go:embed testdata/web.yaml
	webManifests string
	//go:embed testdata/job.yaml
	jobManifests string
	//go:embed testdata/db.yaml
	dbManifests string
	//go:embed testdata/operator.yaml
	operatorManifests string
)

// startWeb starts a tenant with workers, and in it the Deployment web and the pod client.
func startWeb(t *testing.T, tenant *story.Tenant, greeting string) *story.Tenant {
	tenant.Start(t, 1).ConvergeWorkers(t)
	deployWeb(t, tenant, greeting)
	return tenant
}

func deployWeb(t *testing.T, tenant *story.Tenant, greeting string) {
	tenant.Apply(t, strings.ReplaceAll(webManifests, "GREETING", greeting))
	tenant.Await(t, "^2$", "get", "deployment", "web", "-o", "jsonpath={.status.readyReplicas}")
	awaitPage(t, tenant, "web/greeting", greeting)
}

func fetch(address string) []string {
	return []string{"exec", "client", "--", "timeout", "5", "wget", "-qO-", "http://" + address}
}

func awaitPage(t *testing.T, tenant *story.Tenant, address, text string) {
	t.Helper()
	tenant.Await(t, "^"+text+"$", fetch(address)...)
}

func copyOf(tenant *story.Tenant, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: tenant.WorkloadNamespace(), Name: translate.Name("default", name)}
}

func TestWorkloads(t *testing.T) {
	t.Parallel()
	tenant := startWeb(t, story.NewTenant(t, "apps", 2).WithWorkers(t, 1, story.Version), "hello")
	tenant.Import(t, buildCommand(t, "operator"))
	for name, tell := range map[string]func(*testing.T, *story.Tenant){
		"a Deployment and its Service": useDeployment,
		"a Job":                        useJob,
		"a StatefulSet":                useStatefulSet,
		"an operator":                  useOperator,
		"the kubelet API":              useWorkerAPI,
		"a refusal and an eviction":    meetTheSuperCluster,
	} {
		t.Run(name, func(t *testing.T) { tell(t, tenant) })
	}
}

func useDeployment(t *testing.T, tenant *story.Tenant) {
	address := tenant.Kubectl(t, "get", "service", "web", "-o", "jsonpath={.spec.clusterIP}")
	assert.Equal(t, "hello", tenant.Kubectl(t, fetch(address+"/greeting")...))

	require.NoError(t, tenant.Delete(t.Context(), &corev1.Service{ObjectMeta: copyOf(tenant, "web")}))
	awaitPage(t, tenant, address+"/greeting", "hello")

	tenant.Kubectl(t, "patch", "service", "web", "-p", `{"spec":{"type":"NodePort"}}`)
	port := tenant.Kubectl(t, "get", "service", "web", "-o", "jsonpath={.spec.ports[0].nodePort}")
	tenant.AdmitOutsiders(t)
	story.Eventually(t, "the node port answers", func(c *assert.CollectT) {
		require.Equal(c, "hello", get(c, tenant.Sandbox.NodeIP()+":"+port+"/greeting"))
	})

	tenant.Kubectl(t, "create", "service", "externalname", "alias", "--external-name=web.default.svc.cluster.local")
	awaitPage(t, tenant, "alias/greeting", "hello")

	old := strings.Fields(tenant.Kubectl(t, "get", "pods", "-l", "app=web", "-o", "name"))
	tenant.Kubectl(t, "patch", "configmap", "web", "-p", `{"data":{"news":"rolled"}}`)
	tenant.Kubectl(t, "rollout", "restart", "deployment", "web")
	tenant.Kubectl(t, "rollout", "status", "deployment", "web")
	tenant.Kubectl(t, append([]string{"wait", "--for=delete", "--timeout=5m"}, old...)...)
	awaitPage(t, tenant, "web.default.svc.cluster.local/news", "rolled")
}

func get(t require.TestingT, address string) string {
	response, err := http.Get("http://" + address)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return string(body)
}

func useJob(t *testing.T, tenant *story.Tenant) {
	tenant.Apply(t, jobManifests)
	tenant.Await(t, "^1$", "get", "job", "job", "-o", "jsonpath={.status.succeeded}")
	assert.Equal(t, "open sesame\n", tenant.Kubectl(t, "logs", "job/job", "-c", "main"))
	assert.Contains(t, tenant.Kubectl(t, "describe", "pods", "-l", "job-name=job"), "Started container sidecar")
}

func useStatefulSet(t *testing.T, tenant *story.Tenant) {
	tenant.Apply(t, dbManifests)
	awaitPage(t, tenant, "db-0.db:8080/starts", "db-0\n")
	tenant.Await(t, `data-db-0 +Bound`, "get", "pvc")
	tenant.Kubectl(t, "delete", "pod", "db-0")
	awaitPage(t, tenant, "db-0.db:8080/starts", "db-0\ndb-0\n")

	tenant.Kubectl(t, "delete", "statefulset/db", "pvc/data-db-0")
	tenant.Await(t, "No resources found", "get", "pv")
	story.Eventually(t, "the real claim is gone", func(c *assert.CollectT) {
		require.Empty(c, story.Run(c, "", "kubectl", "get", "pvc", "-n", tenant.WorkloadNamespace(), "-o", "name"))
	})
}

func buildCommand(t *testing.T, name string) string {
	program := filepath.Join(t.TempDir(), name)
	story.Run(t, "", "env", "CGO_ENABLED=0", "go", "-C", "e2e", "build", "-o", program, "./cmd/"+name)
	return program
}

func useOperator(t *testing.T, tenant *story.Tenant) {
	create := func(name string) string {
		out, _ := story.Try("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+", labels: {reviewed: 'true'}}}",
			tenant.KubectlCommand("create", "--dry-run=server", "-f", "-")...)
		return out
	}

	tenant.Apply(t, operatorManifests)

	story.Eventually(t, "the webhook answers", func(c *assert.CollectT) { require.Contains(c, create("bad"), "the operator saw bad") })
	assert.Contains(t, create("good"), "configmap/good created")
	tenant.Await(t, " True ", "get", "apiservice", "v1.stories.example.com")
	tenant.Await(t, "kubernetes-admin", "get", "--raw", "/apis/stories.example.com/v1/caller")
	tenant.Kubectl(t, "delete", "apiservice/v1.stories.example.com", "pod/operator")
	assert.Contains(t, create("good"), "failed calling webhook")
}

func useWorkerAPI(t *testing.T, tenant *story.Tenant) {
	assert.Contains(t, tenant.Kubectl(t, "logs", "client"), "I am default/client\n")
	assert.Equal(t, tenant.Kubectl(t, "get", "service", "kubernetes", "-o", "jsonpath={.spec.clusterIP}")+"\n",
		tenant.Kubectl(t, "exec", "client", "--", "sh", "-c", "echo $KUBERNETES_SERVICE_HOST"))
	for _, webSockets := range []string{"true", "false"} {
		kubectl := kubectlOver(tenant, webSockets)
		assert.Equal(t, "from stdin", story.Run(t, "from stdin", kubectl("exec", "-i", "client", "--", "cat")...))
		_, err := story.Try("", kubectl("exec", "client", "--", "sh", "-c", "exit 7")...)
		var exit *exec.ExitError
		require.ErrorAs(t, err, &exit)
		assert.Equal(t, 7, exit.ExitCode())
		awaitLine(t, "tick", kubectl("attach", "client"), func() {})
		assert.Equal(t, "hello", get(t, awaitLine(t, `127\.0\.0\.1:\d+`, kubectl("port-forward", "--address=127.0.0.1", "service/web", ":80"), func() {})+"/greeting"))
	}

	file, content := filepath.Join(t.TempDir(), "file"), strings.Repeat("\x00\xffdata", 200_000)
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	tenant.Kubectl(t, "cp", file, "client:/tmp/file")
	tenant.Kubectl(t, "cp", "client:/tmp/file", file+".back")
	back, err := os.ReadFile(file + ".back")
	require.NoError(t, err)
	assert.Zero(t, strings.Compare(content, string(back)))

	tenant.Kubectl(t, "debug", "client", "-c", "debugger", "--profile=baseline", "--image", sandbox.BusyboxImage, "--", "echo", "debugging")
	tenant.Await(t, "^debugging\n$", "logs", "client", "-c", "debugger")
}

func meetTheSuperCluster(t *testing.T, tenant *story.Tenant) {
	run := func(name string, flags ...string) {
		tenant.Kubectl(t, append(append([]string{"run", name, "--image", sandbox.BusyboxImage}, flags...), "--", "sleep", "3600")...)
	}
	run("privileged", "--privileged")
	tenant.Await(t, "privileged +0/1 +RefusedBySuperCluster", "get", "pod", "privileged")
	assert.Contains(t, tenant.Kubectl(t, "describe", "pod", "privileged"), `violates PodSecurity "baseline`)
	tenant.Kubectl(t, "delete", "pod", "privileged")

	run("evicted")
	tenant.Await(t, "1/1 +Running", "get", "pod", "evicted")
	require.NoError(t, tenant.SubResource("eviction").Create(t.Context(), &corev1.Pod{ObjectMeta: copyOf(tenant, "evicted")},
		&policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}}))
	tenant.Await(t, "^Failed Evicted$", "get", "pod", "evicted", "-o", "jsonpath={.status.phase} {.status.reason}")
}

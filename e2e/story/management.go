// Package story is what the end-to-end stories are written in: a management cluster, tenants, and a client that
// keeps writing. It runs inside "sandbox exec", or against any cluster that has the provider.
package story

import (
	"context"
	"flag"
	stdlog "log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capn-provider/capn/controllers"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/sandbox/image"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// The Kubernetes versions that the sandbox has images for.
const (
	OldVersion = "v1.33.4"
	Version    = "v1.34.3"
)

// secondSandbox is the name of the sandbox that Another starts.
const secondSandbox = "elsewhere"

// Patience bounds every wait. A wait ends as soon as it can, so this costs time only when a story fails.
var Patience = 10 * time.Minute

var managerKey = client.ObjectKey{Namespace: "capn-system", Name: "capn-manager"}

// anywhere is true if the stories run against a cluster that is no sandbox. Only a flag says so, lest a story that was started
// by mistake reach somebody's current context.
var anywhere bool

// Busybox is an image with a shell and the usual commands.
var Busybox = sandbox.BusyboxImage

func init() {
	flag.BoolVar(&anywhere, "story.anywhere", false, "run against the current context, and not in a sandbox")
	flag.StringVar(&Busybox, "story.busybox", Busybox, "an image of BusyBox that the cluster can pull")
	log.SetLogger(logr.Discard())
	flag.DurationVar(&Patience, "story.patience", Patience, "how long one wait may take before the story fails")
}

// Management is a cluster that has the provider.
type Management struct {
	client.Client
	// Sandbox is nil for any other cluster. A story that uses it cannot run anywhere.
	Sandbox *sandbox.Sandbox

	config *rest.Config
}

// Connect opens the sandbox that the test runs in, or else the cluster of the kubeconfig's current context.
func Connect(t *testing.T) Management {
	t.Helper()
	if anywhere {
		return open(t, nil)
	}
	box, err := sandbox.Current()
	require.NoError(t, err, "use make test, make stories or make e2e; or make stories-anywhere for a cluster of your own")
	return open(t, box)
}

// KubeconfigFile is the path of the cluster's kubeconfig.
func (m Management) KubeconfigFile() string {
	if m.Sandbox == nil {
		return clientcmd.NewDefaultClientConfigLoadingRules().GetDefaultFilename()
	}
	return m.Sandbox.Kubeconfig()
}

// Another starts a second sandbox, with these flags of "sandbox up". The story's end, or ShutDown, removes it.
func Another(t *testing.T, flags ...string) Management {
	t.Helper()
	t.Cleanup(func() { Run(t, "", "bin/sandbox", "down", "--name", secondSandbox) })
	Run(t, "", append([]string{"bin/sandbox", "up", "--name", secondSandbox}, flags...)...)
	box, err := sandbox.Open(secondSandbox)
	require.NoError(t, err)
	return open(t, box)
}

// ShutDown removes the sandbox and everything in it.
func (m Management) ShutDown(t *testing.T) {
	t.Helper()
	m.saveIfFailed(t)
	Run(t, "", "bin/sandbox", "down", "--name", m.Sandbox.Name)
}

// Command is the command line of kubectl or clusterctl for this cluster.
func (m Management) Command(program string, args ...string) []string {
	if m.Sandbox == nil {
		return append([]string{"env", "KUBERNETES_VERSION=" + Version, program}, args...)
	}
	return append([]string{"env", "KUBECONFIG=" + m.Sandbox.Kubeconfig(), filepath.Join(m.Sandbox.Dir(), "bin", program)}, args...)
}

// Clusterctl runs the real clusterctl against this cluster, and returns its standard output.
func (m Management) Clusterctl(t *testing.T, args ...string) string {
	t.Helper()
	command := m.Command("clusterctl", args...)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", command, &stderr)
	return string(out)
}

func open(t *testing.T, box *sandbox.Sandbox) Management {
	config, err := clientcmd.BuildConfigFromFlags("", Management{Sandbox: box}.KubeconfigFile())
	require.NoError(t, err)
	config.QPS = -1
	api, err := client.New(config, client.Options{Scheme: controllers.Scheme()})
	require.NoError(t, err)
	m := Management{Client: api, Sandbox: box, config: config}
	t.Cleanup(func() { m.saveIfFailed(t) })
	return m
}

// Eventually waits until check holds.
func Eventually(t *testing.T, what string, check func(c *assert.CollectT)) {
	t.Helper()
	start := time.Now()
	require.EventuallyWithT(t, check, Patience, time.Second, what)
	t.Logf("%5.1f s  %s", time.Since(start).Seconds(), what)
}

// Throughout checks again and again for the whole duration.
func Throughout(duration time.Duration, check func()) {
	for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(time.Second) {
		check()
	}
}

// Try runs a program and returns all that it printed.
func Try(stdin string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Run is Try for a program that must succeed.
func Run(t require.TestingT, stdin string, command ...string) string {
	out, err := Try(stdin, command...)
	require.NoError(t, err, "%s\n%s", command, out)
	return out
}

// Edit reads the object, changes it and writes it back.
func Edit(t *testing.T, api client.Client, object client.Object, change func()) {
	t.Helper()
	require.NoError(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := api.Get(context.Background(), client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		before := object.DeepCopyObject().(client.Object)
		change()
		return api.Patch(context.Background(), object, client.MergeFrom(before))
	}))
}

// Archive packs the image capn.local/NAME:sandbox, which runs the program of that name.
func Archive(t *testing.T, program string) string {
	t.Helper()
	name, archive := filepath.Base(program), filepath.Join(t.TempDir(), "image.tar")
	require.NoError(t, image.Image{
		Name: "capn.local/" + name + ":sandbox", User: image.NonRoot, Entrypoint: []string{"/" + name}, Programs: map[string]string{"/" + name: program},
	}.Write(archive))
	return archive
}

// Import gives every node the program's Archive.
func (m Management) Import(t *testing.T, program string) {
	t.Helper()
	require.NoError(t, m.Sandbox.ImportImages(t.Context(), Archive(t, program)))
}

// Tools is the cache that the sandbox was made from.
func Tools(t *testing.T) *tools.Cache {
	t.Helper()
	repository, err := os.Getwd()
	require.NoError(t, err)
	cache, err := tools.NewCache(repository, stdlog.New(t.Output(), "", 0))
	require.NoError(t, err)
	return cache
}

// Kill sends SIGKILL to a running container and reports whether it was running.
func (m Management) Kill(t *testing.T, pod *corev1.Pod, container string) bool {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container && status.State.Running != nil {
			return m.Sandbox.KillContainer(t.Context(), pod.Spec.NodeName, status.ContainerID) == nil
		}
	}
	return false
}

// KillManager kills the leading manager. It then spares the story the lease's expiry and the restart's backoff.
func (m Management) KillManager(t *testing.T) {
	t.Helper()
	lease := &coordinationv1.Lease{}
	pod := &corev1.Pod{}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		require.NoError(c, m.Get(t.Context(), managerKey, lease))
		name, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
		require.NoError(c, m.Get(t.Context(), client.ObjectKey{Namespace: managerKey.Namespace, Name: name}, pod))
		require.True(c, m.Kill(t, pod, "manager"))
	}, Patience, 100*time.Millisecond)
	require.NoError(t, m.Delete(t.Context(), pod))
	require.NoError(t, m.Delete(t.Context(), lease))
}

// EditManager changes the manager's Deployment and waits for the rollout. The story's end undoes it.
func (m Management) EditManager(t *testing.T, change func(*appsv1.DeploymentSpec)) (undo func()) {
	t.Helper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: managerKey.Namespace, Name: managerKey.Name}}
	var original appsv1.DeploymentSpec
	rollOut := func(change func()) {
		Edit(t, m, deployment, change)
		Eventually(t, "the manager is rolled out", func(c *assert.CollectT) {
			var pods corev1.PodList
			require.NoError(c, m.Get(context.Background(), managerKey, deployment))
			require.NoError(c, m.List(context.Background(), &pods, client.InNamespace(managerKey.Namespace)))
			want := *deployment.Spec.Replicas
			require.Equal(c, deployment.Generation, deployment.Status.ObservedGeneration)
			require.Equal(c, []int32{want, want}, []int32{deployment.Status.UpdatedReplicas, deployment.Status.ReadyReplicas})
			require.Len(c, pods.Items, int(want))
		})
	}
	rollOut(func() {
		original = *deployment.Spec.DeepCopy()
		change(&deployment.Spec)
	})
	undo = func() { rollOut(func() { deployment.Spec = original }) }
	t.Cleanup(undo)
	return undo
}

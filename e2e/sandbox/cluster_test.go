//go:build sandbox

// These tests power nodes off, so a build tag keeps them from running beside others. See docs/sandbox.md.

package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// fixture is a namespace with the objects of testdata/web.yaml.
type fixture struct {
	*testing.T
	namespace string
	client    client.Client
}

func TestSandboxBehavesLikeACluster(t *testing.T) {
	s, err := Current()
	require.NoError(t, err)
	require.GreaterOrEqual(t, s.NodeCount, 2, "this needs `bin/sandbox up --nodes 2`")
	c, err := s.client()
	require.NoError(t, err)
	f := fixture{T: t, namespace: fmt.Sprint("web-", time.Now().Unix()), client: c}
	f.kubectl("create", "namespace", f.namespace)
	t.Cleanup(func() { f.kubectl("delete", "namespace", f.namespace, "--wait=false") })
	require.NoError(t, s.TagImage(t.Context(), BusyboxImage, "capn.local/web:tagged"))
	f.kubectl("create", "--filename=testdata/web.yaml")
	f.kubectl("wait", "--for=condition=Ready", "pods", "--all", "--timeout=2m")

	t.Log("a volume is a directory on this machine")
	var claim corev1.PersistentVolumeClaim
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: "pages"}, &claim))
	var volume corev1.PersistentVolume
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: claim.Spec.VolumeName}, &volume))
	dir, err := s.VolumeDir(&volume)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("hello"), 0o644))

	t.Log("a Service answers this process, its own pod and a pod on another node")
	f.waitForPage()
	for _, pod := range []string{"web", "visitor"} {
		assert.Equal(t, "hello", f.kubectl("exec", pod, "--", "wget", "-qO-", "http://web:8080"), pod)
	}

	t.Log("a killed container restarts")
	require.NoError(t, s.KillContainer(t.Context(), "node-2", f.container("web").ContainerID))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		if died := f.container("web").LastTerminationState.Terminated; assert.NotNil(t, died) {
			assert.EqualValues(t, 137, died.ExitCode)
		}
	}, time.Minute, time.Second)
	f.waitForPage()

	t.Log("the death of another node changes nothing")
	require.NoError(t, s.PowerOff(t.Context(), "node-1"))
	f.waitForPage()
	require.NoError(t, s.PowerOn(t.Context(), "node-1"))

	t.Log("a node that is off is silent, and comes back with its volumes")
	require.NoError(t, s.PowerOff(t.Context(), "node-2"))
	_, err = f.page()
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, s.PowerOn(t.Context(), "node-2"))
	f.waitForPage()
}

func (f fixture) kubectl(args ...string) string {
	f.Helper()
	out, err := tools.Output(exec.Command("kubectl", append([]string{"--namespace", f.namespace}, args...)...))
	require.NoError(f, err)
	return strings.TrimSpace(string(out))
}

func (f fixture) container(podName string) corev1.ContainerStatus {
	var pod corev1.Pod
	require.NoError(f, f.client.Get(f.Context(), client.ObjectKey{Namespace: f.namespace, Name: podName}, &pod))
	return pod.Status.ContainerStatuses[0]
}

func (f fixture) page() (string, error) {
	response, err := (&http.Client{Timeout: 2 * time.Second}).Get("http://web." + f.namespace + ".svc:8080")
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func (f fixture) waitForPage() {
	f.Helper()
	require.EventuallyWithT(f, func(t *assert.CollectT) {
		page, err := f.page()
		require.NoError(t, err)
		assert.Equal(t, "hello", page)
	}, 2*time.Minute, 500*time.Millisecond)
}

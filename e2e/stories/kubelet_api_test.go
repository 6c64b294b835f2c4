package stories

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/proxy"

	"github.com/capn-provider/capn/e2e/story"
)

// useKubeletAPI does with shadow pods what an administrator does with a kubeadm cluster's static pods.
func useKubeletAPI(t *testing.T, tenant *story.Tenant, machine string) {
	etcd := "etcd-" + machine
	for name, webSockets := range map[string]string{"WebSocket": "true", "SPDY": "false"} {
		kubectl := kubectlOver(tenant, webSockets, "-n", "kube-system")
		t.Run("exec over "+name, func(t *testing.T) {
			assert.Equal(t, "from stdin", story.Run(t, "from stdin", kubectl("exec", "-i", etcd, "--", "cat")...))
			out, err := story.Try("", kubectl("exec", etcd, "--", "sh", "-c", "echo to stderr >&2; exit 7")...)
			var exit *exec.ExitError
			require.ErrorAs(t, err, &exit)
			assert.Equal(t, 7, exit.ExitCode())
			assert.Contains(t, out, "to stderr")
			resizeTerminal(t, tenant, etcd, name)
		})
		t.Run("port-forward over "+name, func(t *testing.T) {
			address := awaitLine(t, `127\.0\.0\.1:\d+`, kubectl("port-forward", "--address=127.0.0.1", etcd, ":2381"), func() {})
			assert.Contains(t, get(t, address+"/health"), `"health":"true"`)
		})
		t.Run("attach over "+name, func(t *testing.T) {
			awaitLine(t, "defragment", kubectl("attach", etcd), func() { tenant.Etcdctl(t, machine, "defrag") })
		})
	}
	t.Run("etcdctl", func(t *testing.T) {
		assert.Contains(t, tenant.Etcdctl(t, machine, "endpoint", "health"), "is healthy")
	})
	t.Run("logs", func(t *testing.T) {
		logs := func(args ...string) string {
			return tenant.Kubectl(t, append([]string{"-n", "kube-system", "logs"}, args...)...)
		}
		assert.Contains(t, logs("kube-scheduler-"+machine), "Starting Kubernetes Scheduler")
		assert.Equal(t, 2, strings.Count(logs(etcd, "--tail=2"), "\n"))
		assert.Contains(t, logs(etcd, "--since=1h"), "starting an etcd server")
		assert.NotContains(t, logs(etcd, "--since=1s"), "starting an etcd server")
		assert.Empty(t, logs(etcd, "--since-time="+time.Now().Add(time.Hour).Format(time.RFC3339)))
		awaitLine(t, "defragment", tenant.KubectlCommand("-n", "kube-system", "logs", etcd, "--follow", "--tail=0"), func() { tenant.Etcdctl(t, machine, "defrag") })
	})
	t.Run("KCP's dialer", func(t *testing.T) {
		dialer, err := proxy.NewDialer(proxy.Proxy{Kind: "pods", Namespace: "kube-system", KubeConfig: rest.CopyConfig(tenant.Config), Port: 6443})
		require.NoError(t, err)
		conn, err := dialer.DialContextWithAddr(t.Context(), "kube-apiserver-"+machine)
		require.NoError(t, err)
		secured := tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
		require.NoError(t, secured.HandshakeContext(t.Context()))
		assert.Equal(t, "kube-apiserver", secured.ConnectionState().PeerCertificates[0].Subject.CommonName)
		require.NoError(t, conn.Close())
	})
}

func kubectlOver(tenant *story.Tenant, webSockets string, flags ...string) func(args ...string) []string {
	return func(args ...string) []string {
		return slices.Concat([]string{"env", "KUBECTL_REMOTE_COMMAND_WEBSOCKETS=" + webSockets, "KUBECTL_PORT_FORWARD_WEBSOCKETS=" + webSockets},
			tenant.KubectlCommand(flags...), args)
	}
}

// awaitLine starts a command that runs until the test ends, and calls provoke until the command prints a match.
func awaitLine(t *testing.T, pattern string, command []string, provoke func()) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	matches := make(chan string, 1)
	go func() {
		wanted := regexp.MustCompile(pattern)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if match := wanted.FindString(lines.Text()); match != "" && len(matches) == 0 {
				matches <- match
			}
		}
	}()
	for range 60 {
		provoke()
		select {
		case match := <-matches:
			return match
		case <-time.After(time.Second):
		}
	}
	require.FailNow(t, "no line matched", "%s printed nothing like %q", command, pattern)
	return ""
}

type terminalSizes chan remotecommand.TerminalSize

func (s terminalSizes) Next() *remotecommand.TerminalSize {
	if size, open := <-s; open {
		return &size
	}
	return nil
}

// resizeTerminal uses kubectl's executors directly, since kubectl itself needs a terminal to resize.
func resizeTerminal(t *testing.T, tenant *story.Tenant, pod, protocol string) {
	url := tenant.API.CoreV1().RESTClient().Post().Namespace("kube-system").Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Stdin: true, Stdout: true, TTY: true, Command: []string{
			"sh", "-c", `until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; tty`,
		}}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(tenant.Config, http.MethodPost, url)
	if protocol == "WebSocket" {
		executor, err = remotecommand.NewWebSocketExecutor(tenant.Config, http.MethodGet, url.String())
	}
	require.NoError(t, err)

	sizes := make(terminalSizes, 2)
	sizes <- remotecommand.TerminalSize{Width: 80, Height: 24}
	sizes <- remotecommand.TerminalSize{Width: 120, Height: 40}
	defer close(sizes)
	stdin, keyboard := io.Pipe()
	defer keyboard.Close() //nolint:errcheck // closing a pipe cannot fail
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var screen bytes.Buffer
	require.NoError(t, executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: &screen, Tty: true, TerminalSizeQueue: sizes}))
	assert.Contains(t, screen.String(), "/dev/pts/")
}

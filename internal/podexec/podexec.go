// Package podexec runs commands in pods through their cluster's API, as kubectl exec does.
package podexec

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// New returns an executor for an exec or attach URL. It tries WebSocket first, and then SPDY.
func New(config *rest.Config, target *url.URL) (remotecommand.Executor, error) {
	webSocket, err := remotecommand.NewWebSocketExecutor(config, http.MethodGet, target.String())
	if err != nil {
		return nil, err
	}
	spdy, err := remotecommand.NewSPDYExecutor(config, http.MethodPost, target)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(webSocket, spdy, httpstream.IsUpgradeFailure)
}

// Runner runs a command in one container of a pod. Its error has what the command wrote to stderr.
// A stream that is cut can end with no error.
type Runner func(ctx context.Context, pod client.ObjectKey, command []string, stdin io.Reader, stdout io.Writer) error

// In returns a Runner for the containers of this name in a cluster. A mesh or another webhook may have added others.
func In(config *rest.Config, container string) Runner {
	return func(ctx context.Context, pod client.ObjectKey, command []string, stdin io.Reader, stdout io.Writer) error {
		core, err := typedcorev1.NewForConfig(config)
		if err != nil {
			return err
		}
		request := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
			VersionedParams(&corev1.PodExecOptions{Container: container, Command: command, Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec)
		executor, err := New(config, request.URL())
		if err != nil {
			return err
		}
		stderr := &firstBytes{}
		err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: stderr})
		if err != nil {
			return fmt.Errorf("in pod %s: %w", pod.Name, stderr.explain(err))
		}
		return nil
	}
}

// firstBytes keeps the start of a stream that may outlive its reader.
type firstBytes struct {
	mu   sync.Mutex
	kept []byte
}

func (f *firstBytes) Write(p []byte) (int, error) {
	const limit = 1 << 10
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = append(f.kept, p[:min(len(p), limit-len(f.kept))]...)
	return len(p), nil
}

func (f *firstBytes) explain(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if text := strings.TrimSpace(string(f.kept)); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}

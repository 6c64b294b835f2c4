package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// client returns an administrator's client that works from outside the sandbox's network too.
func (s *Sandbox) client() (client.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", s.Kubeconfig())
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig of sandbox %s: %w", s.Name, err)
	}
	config.Dial = s.hub().dial
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, clusterv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("registering API types: %w", err)
	}
	return client.New(config, client.Options{Scheme: scheme})
}

// command returns a command that runs kubectl or clusterctl against the sandbox, untouched by the user's environment.
func (s *Sandbox) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := s.hub().command(ctx, s.path("bin", program), args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+s.Kubeconfig(), "HOME="+s.Dir())
	return cmd
}

// poll repeats check until it passes. If it never does, the error has its last complaint.
func poll(ctx context.Context, timeout time.Duration, what string, check func(context.Context) error) error {
	var complaint error
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if complaint == nil || ctx.Err() == nil {
			complaint = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w: %w", what, err, complaint)
	}
	return nil
}

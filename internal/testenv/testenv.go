// Package testenv starts real API servers for tests, from the programs that "make tools" puts in bin/tools.
package testenv

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capn-provider/capn/internal/kubeadm/pki"
)

// Path is a path from the repository's root.
func Path(elements ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../..", filepath.Join(elements...))
}

// Tool is the path of a program such as etcd.
func Tool(name string) string { return Path("bin/tools/v1.34.3", name) }

// Start starts an API server, with env's further settings, and waits until it has published its own address.
func Start(env *envtest.Environment) (*rest.Config, error) {
	env.BinaryAssetsDirectory, env.ControlPlaneStartTimeout = Tool(""), 2*time.Minute
	// Unless told, an API server looks for a default route to advertise.
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "192.0.2.1")
	config, err := env.Start()
	if err != nil {
		return nil, fmt.Errorf("starting an API server (run make tools first): %w", err)
	}
	return config, awaitOwnService(config, env.ControlPlane.GetAPIServer().Configure())
}

// awaitOwnService waits for the Service "kubernetes" and its EndpointSlice, which an API server creates only after it is ready.
func awaitOwnService(config *rest.Config, flags *envtest.Arguments) error {
	api, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	var last client.Object = &discoveryv1.EndpointSlice{}
	if slices.Contains(flags.Get("endpoint-reconciler-type").Get(nil), "none") {
		last = &corev1.Service{}
	}
	err = wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := api.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, last)
		return err == nil, client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for an API server to publish its address: %w", err)
	}
	return nil
}

// Kubectl runs commands as an administrator.
func Kubectl(t require.TestingT, env *envtest.Environment, commands ...[]string) {
	admin, err := env.AddUser(envtest.User{Name: "installer", Groups: []string{"system:masters"}}, nil)
	require.NoError(t, err)
	kubectl, err := admin.Kubectl()
	require.NoError(t, err)
	for _, args := range commands {
		_, stderr, err := kubectl.Run(args...)
		output, _ := io.ReadAll(stderr)
		require.NoError(t, err, string(output))
	}
}

// Tenant is an API server that, like a tenant's, restricts nodes and trusts the cluster CA in files.
func Tenant(files pki.Files) *envtest.Environment {
	env := &envtest.Environment{}
	server := env.ControlPlane.GetAPIServer()
	server.Authn = &authority{files: files}
	server.Configure().Set("authorization-mode", "Node,RBAC").Set("enable-admission-plugins", "NodeRestriction")
	return env
}

type authority struct{ files pki.Files }

func (*authority) Start() error { return nil }
func (*authority) Stop() error  { return nil }

func (a *authority) Configure(dir string, args *envtest.Arguments) error {
	files, err := a.issue(pki.Request{Name: "sni", CommonName: "kube-apiserver", SANs: []string{"kubernetes"}, Server: true})
	if err != nil {
		return err
	}
	path := func(file string) string { return filepath.Join(dir, pki.SecretKey(file)) }
	args.Set("client-ca-file", path("ca.crt")).Set("tls-sni-cert-key", path("sni.crt")+","+path("sni.key"))
	for key, content := range files {
		if err := os.WriteFile(filepath.Join(dir, key), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (a *authority) AddUser(user envtest.User, base *rest.Config) (*rest.Config, error) {
	files, err := a.issue(pki.Request{Name: "user", CommonName: user.Name, Organization: user.Groups, Client: true})
	config := rest.CopyConfig(base)
	config.CertData, config.KeyData = files[pki.SecretKey("user.crt")], files[pki.SecretKey("user.key")]
	return config, err
}

func (a *authority) issue(request pki.Request) (pki.Files, error) {
	request.CA = pki.ClusterCA
	files, _, err := pki.Plan{Leaves: []pki.Request{request}}.Complete(a.files, time.Now())
	return files, err
}

// Main stands in for a test's T in TestMain, where a failure can only end the run.
type Main struct{}

// Errorf implements require.TestingT.
func (Main) Errorf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// FailNow panics, so that deferred calls stop the servers.
func (Main) FailNow() { panic("the tests could not be set up") }

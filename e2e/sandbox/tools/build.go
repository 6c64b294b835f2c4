package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ClusterAPI returns clusterctl and Cluster API's three managers, each under the name of its provider.
func (c *Cache) ClusterAPI(ctx context.Context) (Programs, error) {
	return c.build(ctx, "clusterapi", map[string]string{
		"clusterctl":            "sigs.k8s.io/cluster-api/cmd/clusterctl",
		"cluster-api":           "sigs.k8s.io/cluster-api/core",
		"bootstrap-kubeadm":     "sigs.k8s.io/cluster-api/bootstrap/kubeadm",
		"control-plane-kubeadm": "sigs.k8s.io/cluster-api/controlplane/kubeadm",
	})
}

// ClusterAPISource returns the version of those programs and the directory of their source, which has their manifests.
func (c *Cache) ClusterAPISource(ctx context.Context) (version, dir string, err error) {
	const module = "sigs.k8s.io/cluster-api"
	if err := Run(goCommand(ctx, c.moduleDir("clusterapi"), "mod", "download", module)); err != nil {
		return "", "", err
	}
	out, err := Output(goCommand(ctx, c.moduleDir("clusterapi"), "list", "-m", "-f", "{{.Version}} {{.Dir}}", module))
	version, dir, _ = strings.Cut(strings.TrimSpace(string(out)), " ")
	return version, dir, err
}

// Storage returns the program local-path-provisioner.
func (c *Cache) Storage(ctx context.Context) (Programs, error) {
	return c.build(ctx, "storage", map[string]string{"local-path-provisioner": "github.com/rancher/local-path-provisioner"})
}

// KubeRouter returns the program kube-router, which enforces NetworkPolicy and gives load balancers their addresses.
func (c *Cache) KubeRouter(ctx context.Context) (Programs, error) {
	return c.build(ctx, "kuberouter", map[string]string{"kube-router": "."})
}

// Registry returns the program registry, which keeps images in memory.
func (c *Cache) Registry(ctx context.Context) (Programs, error) {
	return c.build(ctx, "registry", map[string]string{"registry": "."})
}

// KonnectivityRelease is the tag under which the provider asks for the programs of Konnectivity.
const KonnectivityRelease = "v0.36.0"

// Konnectivity returns the programs proxy-server and proxy-agent.
func (c *Cache) Konnectivity(ctx context.Context) (Programs, error) {
	return c.build(ctx, "konnectivity", map[string]string{
		"proxy-server": "sigs.k8s.io/apiserver-network-proxy/cmd/server",
		"proxy-agent":  "sigs.k8s.io/apiserver-network-proxy/cmd/agent",
	})
}

// Conformance returns Kubernetes' own test suite e2e.test, its runner ginkgo, and the programs that its images have.
func (c *Cache) Conformance(ctx context.Context) (Programs, error) {
	return c.build(ctx, "conformance", map[string]string{
		"e2e.test":         "k8s.io/kubernetes/test/e2e",
		"ginkgo":           "github.com/onsi/ginkgo/v2/ginkgo",
		"agnhost":          "k8s.io/kubernetes/test/images/agnhost",
		"nnp":              "k8s.io/kubernetes/test/images/nonewprivs",
		"sample-apiserver": "k8s.io/sample-apiserver",
	})
}

// KubernetesSource returns the directory with the source of that suite. Conformance has downloaded it.
func (c *Cache) KubernetesSource(ctx context.Context) (string, error) {
	out, err := Output(goCommand(ctx, c.moduleDir("conformance"), "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes"))
	return strings.TrimSpace(string(out)), err
}

// build compiles packages, given by the name of their program, at the versions that a module under e2e/tools pins.
// A name that ends in .test stands for the package's tests.
func (c *Cache) build(ctx context.Context, module string, packages map[string]string) (Programs, error) {
	pins, err := os.ReadFile(filepath.Join(c.moduleDir(module), "go.mod"))
	if err != nil {
		return nil, fmt.Errorf("reading the versions of %s: %w", module, err)
	}
	source, _ := os.ReadFile(filepath.Join(c.moduleDir(module), "main.go")) // most modules only pin versions
	names := slices.Sorted(maps.Keys(packages))
	key := fmt.Sprintf("%s-%.6x", module, sha256.Sum256(append(pins, source...)))
	doing := fmt.Sprintf("building %s from e2e/tools/%s", strings.Join(names, ", "), module)
	dir, err := c.Ensure(key, doing, func(dir string) error {
		for _, name := range names {
			verb := []string{"build"}
			if strings.HasSuffix(name, ".test") {
				verb = []string{"test", "-c"}
			}
			if err := Run(goCommand(ctx, c.moduleDir(module), append(verb, "-o", filepath.Join(dir, name), packages[name])...)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return programsIn(dir, names), nil
}

func (c *Cache) moduleDir(module string) string {
	return filepath.Join(c.Repository, "e2e", "tools", module)
}

// goCommand turns cgo off, because the images have no C library.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0")
	return cmd
}

package sandbox

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// EdgeDomain has the names that lead to Traefik.
const EdgeDomain = "edge.test"

// StartEdge starts Traefik on the hub, as a Gateway and as an ingress controller. It can be repeated.
func (s *Sandbox) StartEdge(ctx context.Context, cache *tools.Cache) error {
	traefik, err := cache.Traefik(ctx)
	if err != nil {
		return err
	}
	module, err := tools.Output(exec.CommandContext(ctx, "go", "-C", cache.Repository, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api"))
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"apply", "--server-side", "--filename", filepath.Join(strings.TrimSpace(string(module)), "config/crd/standard")},
		{"wait", "--for=condition=Established", "customresourcedefinitions", "--all"},
		{"apply", "--filename", s.path("hub", "edge.yaml")},
	} {
		if err := tools.Run(s.command(ctx, "kubectl", args...)); err != nil {
			return err
		}
	}
	if err := (tools.Programs{"traefik": traefik}).Link(s.path("bin")); err != nil { // the hub's boot script waits for it
		return err
	}
	return tools.Run(s.command(ctx, "kubectl", "wait", "--for=condition=Programmed", "--timeout=2m", "--namespace=edge", "gateway/tenants"))
}

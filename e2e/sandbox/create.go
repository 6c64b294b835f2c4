package sandbox

import (
	"context"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// create brings up the cluster, ready for `clusterctl init`.
func (s *Sandbox) create(ctx context.Context, cache *tools.Cache) error {
	if err := ensurePackages(ctx, cache.Log, hostPackages); err != nil {
		return err
	}
	p, err := gatherParts(ctx, cache)
	if err != nil {
		return err
	}
	ca, err := newAuthority()
	if err != nil {
		return err
	}

	cache.Log.Printf("starting the control plane and %d node(s), with logs under %s", s.NodeCount, s.Dir())
	booted := time.Now()
	if err := s.boot(ctx, p, ca); err != nil {
		return err
	}
	cache.Log.Printf("importing %d images", len(p.archives))
	if err := s.ImportImages(ctx, p.archives...); err != nil {
		return err
	}
	c, err := s.client()
	if err != nil {
		return err
	}
	if err := s.installAddons(ctx, c); err != nil {
		return err
	}
	for _, n := range s.nodes() {
		if err := s.waitForNode(ctx, n, booted); err != nil {
			return err
		}
	}
	if err := issueWebhookCertificates(ctx, c, ca); err != nil {
		return err
	}
	s.Ready = true
	return s.save()
}

// boot starts the hub, connects it to the other sandboxes and starts the nodes.
func (s *Sandbox) boot(ctx context.Context, p *parts, ca *authority) (err error) {
	others := runningSandboxes()
	if s.Subnet, err = freeSubnet(others); err != nil {
		return err
	}
	s.CNIDir = cniDir()
	if err := s.writeState(p, ca); err != nil {
		return err
	}
	if err := s.hub().boot(s.path("bin")); err != nil {
		return err
	}
	for _, other := range others {
		if err := s.connect(ctx, other); err != nil {
			return err
		}
	}
	for _, n := range s.nodes() {
		if err := s.bootNode(ctx, n, s.path("bin")); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) writeState(p *parts, ca *authority) error {
	// The directory holds the administrator's key, and that is as good as root on this machine.
	if err := os.MkdirAll(s.Dir(), 0o700); err != nil {
		return fmt.Errorf("creating the state directory: %w", err)
	}
	if err := s.save(); err != nil {
		return err
	}
	if err := p.programs.Link(s.path("bin")); err != nil {
		return err
	}
	data := map[string]any{
		"Sandbox": s, "Net": s.addresses(), "Nodes": s.nodes(), "BusyboxImage": BusyboxImage,
		"Clusterctl": p.clusterctl, "ClusterAPIRepository": p.clusterAPIRepository, "ClusterAPIVersion": p.clusterAPIVersion,
		"ProviderVersion": ProviderVersion, "KubernetesVersion": tools.Current.Version,
	}
	for group, dir := range map[string]string{"shared": s.Dir(), "bin": s.path("bin"), "hub": s.hub().dir} {
		if err := render(group, dir, data); err != nil {
			return err
		}
	}
	return s.writeCredentials(ca)
}

func (s *Sandbox) installAddons(ctx context.Context, c client.Client) error {
	// The controller manager creates this, so both it and the API server are then at work.
	err := poll(ctx, 2*time.Minute, "the control plane", func(ctx context.Context) error {
		return c.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "default"}, &corev1.ServiceAccount{})
	})
	if err != nil {
		return err
	}
	if err := tools.Run(s.command(ctx, "kubectl", "create", "--filename", s.path("hub", "addons.yaml"))); err != nil {
		return err
	}
	return tools.Run(s.command(ctx, "kubectl", "wait", "--for=condition=Established", "customresourcedefinitions", "--all"))
}

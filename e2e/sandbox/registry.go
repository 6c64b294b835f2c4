package sandbox

import (
	"context"
	"strings"
	"time"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// The hub serves the images capn.local/NAME:sandbox from a registry, because a tenant's pods must pull what they run.
const (
	registryName = "capn.local"
	registryPort = 5000
	servedTag    = "sandbox"
)

// publishImages copies the images that the registry serves to it, from the first node.
func (s *Sandbox) publishImages(ctx context.Context) error {
	n := s.nodes()[0]
	listed, err := tools.Output(n.ctr(ctx, "images", "list", "--quiet"))
	if err != nil {
		return err
	}
	for image := range strings.FieldsSeq(string(listed)) {
		path, served := strings.CutPrefix(image, registryName)
		if !served || !strings.HasSuffix(path, ":"+servedTag) {
			continue
		}
		push := n.ctr(ctx, "images", "push", "--plain-http", s.addresses().Registry+path, image).Args
		if err := poll(ctx, time.Minute, "the registry to take "+image, func(ctx context.Context) error {
			return tools.Run(s.hub().command(ctx, push[0], push[1:]...))
		}); err != nil {
			return err
		}
	}
	return nil
}

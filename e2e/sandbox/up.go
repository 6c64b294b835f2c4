package sandbox

import (
	"context"
	"fmt"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// Options are what a sandbox is made with.
type Options struct {
	// Nodes is the number of nodes. At 0, a running sandbox keeps those that it has, and a new one gets one.
	Nodes int
	// Unenforced makes the nodes ignore NetworkPolicy.
	Unenforced bool
	// Edge starts Traefik, also in a running sandbox.
	Edge bool
}

// Up creates a sandbox, or brings the provider in a running one up to date. What a failed Up has started stays, so that
// its logs can be read.
func Up(ctx context.Context, name string, options Options, cache *tools.Cache) error {
	nodes := options.Nodes
	if err := checkRoot(); err != nil {
		return err
	}
	if nodes < 0 || nodes > maxNodes {
		return fmt.Errorf("a sandbox has 1 to %d nodes, not %d", maxNodes, nodes)
	}
	unlock, err := lock(ctx, cache.Log)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := load(name)
	if err != nil {
		return err
	}

	if !s.Ready || !s.hub().running() {
		if err := s.remove(ctx); err != nil {
			return err
		}
		s = &Sandbox{Name: name, NodeCount: max(nodes, 1), Unenforced: options.Unenforced}
		if err := s.create(ctx, cache); err != nil {
			return err
		}
	} else if nodes != 0 && nodes != s.NodeCount {
		return fmt.Errorf("sandbox %s is running with --nodes %d: take it down to change that", name, s.NodeCount)
	} else if options.Unenforced && !s.Unenforced {
		return fmt.Errorf("sandbox %s is running without --unenforced: take it down to change that", name)
	}

	for _, n := range s.nodes() {
		if err := s.PowerOn(ctx, n.Name); err != nil {
			return err
		}
	}
	c, err := s.client()
	if err != nil {
		return err
	}
	if err := s.ensureProvider(ctx, c, cache); err != nil {
		return err
	}
	if err := s.waitForClusterAPI(ctx, c); err != nil {
		return err
	}
	if options.Edge {
		if err := s.StartEdge(ctx, cache); err != nil {
			return err
		}
	}
	cache.Log.Printf("sandbox %s is up", name)
	return nil
}

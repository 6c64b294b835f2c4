package supercluster

import (
	"context"
	"time"

	"github.com/capn-provider/capn/internal/host"
)

// platformLife is how long it may take the manager to notice that a cluster has got another network plugin.
const platformLife = time.Minute

type detected struct {
	host.Platform
	at time.Time
}

// Platform returns what kind of cluster this is. All its tenants share one answer, which must not be changed.
func (c *Cluster) Platform(ctx context.Context) (host.Platform, error) {
	if known := c.platform.Load(); known != nil && time.Since(known.at) < platformLife {
		return known.Platform, nil
	}
	platform, err := host.DetectPlatform(ctx, c.APIReader, c.Client.RESTMapper())
	if err == nil {
		c.platform.Store(&detected{platform, time.Now()})
	}
	return platform, err
}

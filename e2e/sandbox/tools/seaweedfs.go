package tools

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

const seaweedFSOnConda = "4.18"

// SeaweedFS returns the path of weed, an S3 server.
func (c *Cache) SeaweedFS(ctx context.Context) (string, error) {
	if c.micromamba == "" {
		program, err := exec.LookPath("weed")
		if err != nil {
			return "", fmt.Errorf("the backup story needs SeaweedFS; put its weed, or micromamba, on the PATH: %w", err)
		}
		return program, nil
	}
	dir, err := c.Ensure("seaweedfs-"+seaweedFSOnConda, "fetching SeaweedFS "+seaweedFSOnConda, func(dir string) error {
		return c.fromConda(ctx, "seaweedfs="+seaweedFSOnConda, dir, "weed")
	})
	return filepath.Join(dir, "weed"), err
}

package tools

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// SeaweedFS returns the path of weed, an S3 server.
func (c *Cache) SeaweedFS(ctx context.Context) (string, error) {
	return c.server(ctx, "seaweedfs", "4.18", "weed")
}

// Traefik returns the path of that proxy.
func (c *Cache) Traefik(ctx context.Context) (string, error) {
	return c.server(ctx, "traefik", "3.7.1", "traefik")
}

// Prometheus returns the path of its server.
func (c *Cache) Prometheus(ctx context.Context) (string, error) {
	return c.server(ctx, "prometheus", "2.34.0", "prometheus")
}

// server fetches a program that only one test needs. Without micromamba, it is for the user to install.
func (c *Cache) server(ctx context.Context, condaPackage, version, name string) (string, error) {
	if c.micromamba == "" {
		program, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("this test needs %s; put it, or micromamba, on the PATH: %w", condaPackage, err)
		}
		return program, nil
	}
	dir, err := c.Ensure(condaPackage+"-"+version, "fetching "+condaPackage+" "+version, func(dir string) error {
		return c.fromConda(ctx, condaPackage+"="+version, dir, name)
	})
	return filepath.Join(dir, name), err
}

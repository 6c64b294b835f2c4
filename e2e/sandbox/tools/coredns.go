package tools

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
)

const (
	// CoreDNSRelease is the version that kubeadm deploys with the current Kubernetes.
	CoreDNSRelease = "1.12.1"
	coreDNSOnConda = "1.8.4"
)

// CoreDNS returns the program coredns.
func (c *Cache) CoreDNS(ctx context.Context) (Programs, error) {
	version := CoreDNSRelease
	if c.micromamba != "" {
		version = coreDNSOnConda
	}
	dir, err := c.Ensure("coredns-"+version, "fetching CoreDNS "+version, func(dir string) error {
		if c.micromamba != "" {
			return c.fromConda(ctx, "coredns="+version, dir, "coredns")
		}
		archive, err := download(ctx, fmt.Sprintf("%s/v%s/coredns_%[2]s_%s_%s.tgz", c.coreDNSReleases, version, runtime.GOOS, runtime.GOARCH))
		if err != nil {
			return err
		}
		unpack := exec.CommandContext(ctx, "tar", "-xzof", "-", "-C", dir, "coredns")
		unpack.Stdin = bytes.NewReader(archive)
		return Run(unpack)
	})
	if err != nil {
		return nil, err
	}
	return programsIn(dir, []string{"coredns"}), nil
}

package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// fromConda puts the named programs of a conda-forge package in dir. They need nothing else from their environment.
func (c *Cache) fromConda(ctx context.Context, spec, dir string, names ...string) error {
	prefix := filepath.Join(dir, "environment")
	create := exec.CommandContext(ctx, c.micromamba, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", spec)
	if err := Run(create); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("taking %s from %s: %w", name, spec, err)
		}
	}
	return os.RemoveAll(prefix)
}

// download returns the file at url if it matches the checksum that is published beside it.
func download(ctx context.Context, url string) ([]byte, error) {
	checksum, err := get(ctx, url+".sha256")
	if err != nil {
		return nil, err
	}
	content, err := get(ctx, url)
	if err != nil {
		return nil, err
	}
	// Kubernetes publishes the bare sum; CoreDNS follows it with the file's name.
	want, _, _ := strings.Cut(strings.TrimSpace(string(checksum)), " ")
	if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != want {
		return nil, fmt.Errorf("%s has SHA-256 %s, but its published checksum is %q", url, got, want)
	}
	return content, nil
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w", url, err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("downloading: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("downloading %s: %s", url, response.Status)
	}
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w", url, err)
	}
	return content, nil
}

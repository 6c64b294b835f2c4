// Package tools fetches and builds the programs that the tests run, and keeps them in the user's cache directory.
// Versions and the modules under e2e/tools go in; paths of executables come out. Nothing here needs root.
package tools

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// Programs maps the name of a program to its executable.
type Programs map[string]string

// Cache holds whatever is slow to fetch or build.
type Cache struct {
	// Dir is where the entries are kept.
	Dir string
	// Repository is the root of the provider's source tree.
	Repository string
	// Log receives a line for each entry that has to be made.
	Log *log.Logger

	// Without micromamba, programs come from their projects' release downloads.
	micromamba         string
	kubernetesReleases string
	coreDNSReleases    string
}

// NewCache returns the current user's cache.
func NewCache(repository string, progress *log.Logger) (*Cache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("finding the cache directory: %w", err)
	}
	micromamba, _ := exec.LookPath("micromamba")
	return &Cache{
		Dir:                filepath.Join(dir, "capn-sandbox"),
		Repository:         repository,
		Log:                progress,
		micromamba:         micromamba,
		kubernetesReleases: "https://dl.k8s.io/release",
		coreDNSReleases:    "https://github.com/coredns/coredns/releases/download",
	}, nil
}

// Ensure returns the directory of an entry, and calls fill first if there is none.
// An entry appears whole or not at all, so runs may be interrupted or concurrent.
func (c *Cache) Ensure(key, doing string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(c.Dir, key)
	if exists(dir) {
		return dir, nil
	}
	c.Log.Print(doing)
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return "", fmt.Errorf("creating the cache: %w", err)
	}
	partial, err := os.MkdirTemp(c.Dir, "partial-")
	if err != nil {
		return "", fmt.Errorf("creating a cache entry: %w", err)
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := fill(partial); err != nil {
		return "", fmt.Errorf("%s: %w", doing, err)
	}
	if err := os.Rename(partial, dir); err != nil && !exists(dir) {
		return "", fmt.Errorf("storing %s in the cache: %w", key, err)
	}
	return dir, nil
}

// Link makes each program available in dir under its name.
func (p Programs) Link(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("creating a directory for programs: %w", err)
	}
	for name, path := range p {
		link := filepath.Join(dir, name)
		if target, _ := os.Readlink(link); target == path {
			continue
		}
		_ = os.Remove(link) // Symlink reports anything that is still in the way.
		if err := os.Symlink(path, link); err != nil {
			return fmt.Errorf("linking %s: %w", name, err)
		}
	}
	return nil
}

func programsIn(dir string, names []string) Programs {
	programs := Programs{}
	for _, name := range names {
		programs[name] = filepath.Join(dir, name)
	}
	return programs
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

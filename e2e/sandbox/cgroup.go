package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const cgroupMount = "/sys/fs/cgroup"

// cgroupHierarchies returns the one hierarchy of cgroup v2, or each of those of v1.
func cgroupHierarchies() []string {
	if _, err := os.Stat(filepath.Join(cgroupMount, "cgroup.controllers")); err == nil {
		return []string{cgroupMount}
	}
	var hierarchies []string
	entries, _ := os.ReadDir(cgroupMount)
	for _, entry := range entries {
		if entry.IsDir() { // Controllers that share a hierarchy have symbolic links to it.
			hierarchies = append(hierarchies, filepath.Join(cgroupMount, entry.Name()))
		}
	}
	return hierarchies
}

// createCgroup makes a kubelet's cgroupRoot, which must exist with all its controllers before the kubelet starts.
func createCgroup(name string) error {
	for _, root := range cgroupHierarchies() {
		dir := filepath.Join(root, name)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return fmt.Errorf("creating a cgroup: %w", err)
		}
		// In v1 a cpuset admits no process until it has been given CPUs and memory.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			if all, err := os.ReadFile(filepath.Join(root, file)); err == nil && root != cgroupMount {
				if err := os.WriteFile(filepath.Join(dir, file), all, 0o644); err != nil {
					return fmt.Errorf("setting up a cpuset: %w", err)
				}
			}
		}
	}
	return delegateControllers()
}

// delegateControllers offers the top-level groups of cgroup v2 what a kubelet needs. Most machines do so already.
func delegateControllers() error {
	available, _ := os.ReadFile(filepath.Join(cgroupMount, "cgroup.controllers"))
	for controller := range strings.FieldsSeq(string(available)) {
		if !slices.Contains([]string{"cpu", "cpuset", "hugetlb", "memory", "pids"}, controller) {
			continue
		}
		if err := os.WriteFile(filepath.Join(cgroupMount, "cgroup.subtree_control"), []byte("+"+controller), 0o644); err != nil {
			return fmt.Errorf("enabling the %s cgroup controller: %w", controller, err)
		}
	}
	return nil
}

// removeCgroup retries, because the kernel counts a killed process as a member for a moment longer.
func removeCgroup(ctx context.Context, name string) error {
	return poll(ctx, 30*time.Second, "cgroup "+name+" to empty", func(context.Context) error {
		var problems []error
		for _, root := range cgroupHierarchies() {
			problems = append(problems, removeCgroupTree(filepath.Join(root, name)))
		}
		return errors.Join(problems...)
	})
}

// removeCgroupTree removes only directories: the files in a cgroup cannot be removed, and go with it.
func removeCgroupTree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := removeCgroupTree(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Remove(dir)
}

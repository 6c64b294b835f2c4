package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// KillContainer sends SIGKILL to a container, given by the containerID in its pod's status.
func (s *Sandbox) KillContainer(ctx context.Context, nodeName, containerID string) error {
	n, err := s.node(nodeName)
	if err != nil {
		return err
	}
	if !n.running() {
		return fmt.Errorf("killing container %s: %s is powered off", containerID, nodeName)
	}
	return tools.Run(n.ctr(ctx, "tasks", "kill", "--signal=SIGKILL", strings.TrimPrefix(containerID, "containerd://")))
}

// ContainerCreated is when containerd made a container.
func (s *Sandbox) ContainerCreated(ctx context.Context, nodeName, containerID string) (time.Time, error) {
	n, err := s.node(nodeName)
	if err != nil {
		return time.Time{}, err
	}
	var info struct{ CreatedAt time.Time }
	text, err := tools.Output(n.ctr(ctx, "containers", "info", strings.TrimPrefix(containerID, "containerd://")))
	if err == nil {
		err = json.Unmarshal(text, &info)
	}
	return info.CreatedAt, err
}

// TagImage gives an image a second name on every node. Both names are in full, with registry and tag.
func (s *Sandbox) TagImage(ctx context.Context, image, newName string) error {
	return s.onEveryNode(ctx, "images", "tag", "--force", image, newName)
}

// ImportImages loads archives on every node. An image named capn.local/NAME:sandbox also goes to the registry.
func (s *Sandbox) ImportImages(ctx context.Context, archives ...string) error {
	for _, archive := range archives {
		if err := s.onEveryNode(ctx, "images", "import", archive); err != nil {
			return err
		}
	}
	return s.publishImages(ctx)
}

// onEveryNode runs one ctr command against each node's containerd.
func (s *Sandbox) onEveryNode(ctx context.Context, args ...string) error {
	var group errgroup.Group
	for _, n := range s.nodes() {
		group.Go(func() error {
			if !n.running() {
				return fmt.Errorf("changing the images of %s: it is powered off", n.Name)
			}
			return tools.Run(n.ctr(ctx, args...))
		})
	}
	return group.Wait()
}

func (n node) ctr(ctx context.Context, args ...string) *exec.Cmd {
	global := []string{"--address", n.proc("root/run/containerd/containerd.sock"), "--namespace", "k8s.io"}
	return exec.CommandContext(ctx, "ctr", append(global, args...)...)
}

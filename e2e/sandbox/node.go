package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// A node is a host that runs containerd, a kubelet and kube-proxy. Templates read the exported fields.
type node struct {
	host
	Name, Zone, IP, MAC, PodRange, Cgroup string
}

func (s *Sandbox) nodes() []node {
	var nodes []node
	for i := 1; i <= s.NodeCount; i++ {
		name := fmt.Sprintf("node-%d", i)
		nodes = append(nodes, node{
			host: host{dir: s.path(name)},
			Name: name,
			Zone: fmt.Sprintf("zone-%d", i),
			IP:   fmt.Sprintf("10.%d.0.%d", s.Subnet, 10+i),
			// A node that comes back with the same address is reachable before its neighbours' ARP entries expire.
			MAC:      fmt.Sprintf("02:00:00:00:01:%02x", i),
			PodRange: fmt.Sprintf("10.%d.%d.0/24", s.Subnet, i),
			Cgroup:   fmt.Sprintf("capn-sandbox_%s_%s", s.Name, name),
		})
	}
	return nodes
}

func (s *Sandbox) node(name string) (node, error) {
	for _, n := range s.nodes() {
		if n.Name == name {
			return n, nil
		}
	}
	return node{}, fmt.Errorf("sandbox %s has no node %q", s.Name, name)
}

// PowerOff cuts a node's network and kills its kubelet, containerd and containers at once. Its files stay.
func (s *Sandbox) PowerOff(ctx context.Context, nodeName string) error {
	n, err := s.node(nodeName)
	if err != nil {
		return err
	}
	return s.powerOff(ctx, n)
}

func (s *Sandbox) powerOff(ctx context.Context, n node) error {
	if !n.running() {
		return nil
	}
	// The link goes first, or the kernel would tell each peer that its connection has closed.
	if err := s.ip(ctx, "link delete "+n.Name); err != nil {
		return err
	}
	return n.stop(ctx)
}

// PowerOn boots a node that is off, and returns when its kubelet has reported it Ready.
func (s *Sandbox) PowerOn(ctx context.Context, nodeName string) error {
	n, err := s.node(nodeName)
	if err != nil || n.running() {
		return err
	}
	booted := time.Now()
	if err := s.bootNode(ctx, n, s.path("bin")); err != nil {
		return err
	}
	return s.waitForNode(ctx, n, booted)
}

func (n node) stop(ctx context.Context) error {
	if err := n.halt(ctx); err != nil {
		return err
	}
	return removeCgroup(ctx, n.Cgroup)
}

// bootNode returns when the node's containerd answers.
func (s *Sandbox) bootNode(ctx context.Context, n node, binDir string) error {
	err := render("node", n.dir, map[string]any{
		"Sandbox": s, "Net": s.addresses(), "Node": n, "Nodes": s.nodes(), "Dir": n.dir,
		"HubPID": s.hub().pid(), "StateRoot": stateRoot, "PauseImage": pauseImage, "Worker": strings.HasPrefix(n.Name, workerPrefix),
	})
	if err != nil {
		return err
	}
	if err := createCgroup(n.Cgroup); err != nil {
		return err
	}
	if err := n.boot(binDir); err != nil {
		return err
	}
	return poll(ctx, time.Minute, "containerd on "+n.Name, func(ctx context.Context) error {
		return tools.Run(n.ctr(ctx, "version"))
	})
}

// waitForNode ignores a Ready condition from before the boot, which outlasts a short power cut.
func (s *Sandbox) waitForNode(ctx context.Context, n node, booted time.Time) error {
	c, err := s.client()
	if err != nil {
		return err
	}
	return poll(ctx, 2*time.Minute, n.Name+" to be Ready", func(ctx context.Context) error {
		var object corev1.Node
		if err := c.Get(ctx, client.ObjectKey{Name: n.Name}, &object); err != nil {
			return err
		}
		for _, condition := range object.Status.Conditions {
			if condition.Type != corev1.NodeReady || condition.LastHeartbeatTime.Time.Before(booted.Truncate(time.Second)) {
				continue
			}
			if condition.Status != corev1.ConditionTrue {
				return fmt.Errorf("the kubelet says: %s", condition.Message)
			}
			return nil
		}
		return errors.New("the kubelet has not reported since it started")
	})
}

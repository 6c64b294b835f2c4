package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// A sandbox has 10.<subnet>.0.0/16. The hub and the nodes are in its first /24, and node i's pods in the i-th after it.
// Load balancers have addresses near its end, which each kube-proxy answers for. The Service range is the same in every sandbox, since ClusterIPs never leave one.
const (
	firstSubnet, lastSubnet = 201, 254
	maxNodes                = 16

	serviceRange = "10.96.0.0/16"
	apiServiceIP = "10.96.0.1"
)

// addresses is what templates know of the sandbox's network.
type addresses struct {
	HubIP, Range, WorkerRange, ServiceRange, LoadBalancerRange, Registry string
}

func (s *Sandbox) addresses() addresses {
	return addresses{
		HubIP:             fmt.Sprintf("10.%d.0.1", s.Subnet),
		Range:             fmt.Sprintf("10.%d.0.0/16", s.Subnet),
		WorkerRange:       fmt.Sprintf("10.%d.0.96/28", s.Subnet),
		ServiceRange:      serviceRange,
		LoadBalancerRange: fmt.Sprintf("10.%d.250.128/25", s.Subnet),
		Registry:          fmt.Sprintf("10.%d.0.1:%d", s.Subnet, registryPort),
	}
}

// runningSandboxes returns those whose hub is up.
func runningSandboxes() []*Sandbox {
	var running []*Sandbox
	entries, _ := os.ReadDir(stateRoot) // It exists only while a sandbox does.
	for _, entry := range entries {
		if s, err := Open(entry.Name()); err == nil {
			running = append(running, s)
		}
	}
	return running
}

func freeSubnet(others []*Sandbox) (int, error) {
	for subnet := firstSubnet; subnet <= lastSubnet; subnet++ {
		if !slices.ContainsFunc(others, func(other *Sandbox) bool { return other.Subnet == subnet }) {
			return subnet, nil
		}
	}
	return 0, errors.New("every subnet is in use: take a sandbox down")
}

func linkTo(s *Sandbox) string { return fmt.Sprintf("sandbox-%d", s.Subnet) }

// connect joins the hubs of two sandboxes and routes each one's range to it.
func (s *Sandbox) connect(ctx context.Context, other *Sandbox) error {
	// A command that outlived an earlier sandbox on this subnet keeps the old link alive.
	_ = other.ip(ctx, "link delete "+linkTo(s))

	if err := s.ip(ctx, fmt.Sprintf("link add %s type veth peer name %s netns %d", linkTo(other), linkTo(s), other.hub().pid())); err != nil {
		return err
	}
	return errors.Join(s.routeTo(ctx, other), other.routeTo(ctx, s))
}

func (s *Sandbox) routeTo(ctx context.Context, other *Sandbox) error {
	to := other.addresses()
	return s.ip(ctx,
		fmt.Sprintf("link set %s up", linkTo(other)),
		fmt.Sprintf("route add %s via %s dev %s onlink src %s", to.Range, to.HubIP, linkTo(other), s.addresses().HubIP))
}

// ip runs ip(8) commands on the hub.
func (s *Sandbox) ip(ctx context.Context, commands ...string) error {
	cmd := s.hub().command(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if err := tools.Run(cmd); err != nil {
		return fmt.Errorf("configuring the network of sandbox %s with %q: %w", s.Name, commands, err)
	}
	return nil
}

// Shun makes this sandbox unreachable from the other's nodes and pods, or reachable again. Their hubs stay connected.
func (s *Sandbox) Shun(ctx context.Context, other *Sandbox, shunned bool) error {
	verb := map[bool]string{true: "add", false: "delete"}[shunned]
	var commands []string
	for _, n := range other.nodes() {
		commands = append(commands, "route "+verb+" blackhole "+n.IP, "route "+verb+" blackhole "+n.PodRange)
	}
	return s.ip(ctx, commands...)
}

// NodeIP is the first node's address, which every sandbox reaches.
func (s *Sandbox) NodeIP() string { return s.nodes()[0].IP }

// HostRange has the addresses of the hub and of the nodes.
func (s *Sandbox) HostRange() string { return fmt.Sprintf("10.%d.0.0/24", s.Subnet) }

// HubIP is where pods reach a server that a command of exec has started.
func (s *Sandbox) HubIP() string { return s.addresses().HubIP }

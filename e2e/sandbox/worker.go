package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/capn-provider/capn/e2e/sandbox/image"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

const (
	workerPrefix = "worker-"
	maxWorkers   = 4
)

// booting keeps two stories from choosing the same worker.
var booting sync.Mutex

// Worker is a machine for kubeadm to join to a tenant. It has containerd, and starts a kubelet once kubeadm has
// configured one. Like a machine behind NAT, it reaches the sandbox and accepts connections only from other workers.
type Worker struct {
	node
	sandbox *Sandbox
	bin     string
	// removed is true once its name may be another Worker's.
	removed bool
}

func (s *Sandbox) workers() (workers []*Worker) {
	for i := 1; i <= maxWorkers; i++ {
		name := workerPrefix + strconv.Itoa(i)
		workers = append(workers, &Worker{sandbox: s, bin: s.path(name, "bin"), node: node{
			host: host{dir: s.path(name)}, Name: name, IP: fmt.Sprintf("10.%d.0.%d", s.Subnet, 100+i), MAC: fmt.Sprintf("02:00:00:00:02:%02x", i),
			Cgroup: fmt.Sprintf("capn-sandbox_%s_%s", s.Name, name),
		}})
	}
	return workers
}

// BootWorker starts a Worker that is not running on an empty disk, with the programs of a release.
// It has the images of the add-ons, and those in the archives.
func (s *Sandbox) BootWorker(ctx context.Context, cache *tools.Cache, release tools.Release, archives ...string) (*Worker, error) {
	booting.Lock()
	defer booting.Unlock()
	workers := s.workers()
	i := slices.IndexFunc(workers, func(w *Worker) bool { return !w.running() })
	if i < 0 {
		return nil, fmt.Errorf("sandbox %s already runs its %d workers", s.Name, maxWorkers)
	}
	w := workers[i]
	if err := os.RemoveAll(w.dir); err != nil {
		return nil, err
	}
	programs, programsErr := cache.Kubernetes(ctx, release)
	base, baseErr := baseImages(ctx, cache)
	proxies, err := kubeProxyImages(ctx, cache)
	if err := errors.Join(programsErr, baseErr, err); err != nil {
		return nil, err
	}
	controlPlane := func(i image.Image) bool {
		return strings.Contains(i.Name, "/kube-") || strings.Contains(i.Name, "/etcd:")
	}
	own, err := cachedArchives(cache, append(slices.DeleteFunc(base, controlPlane), proxies...))
	if err := errors.Join(err, programs.Link(w.bin)); err != nil {
		return nil, err
	}
	if err := s.bootNode(ctx, w.node, w.bin); err != nil {
		return nil, err
	}
	for _, archive := range append(own, archives...) {
		if err := tools.Run(w.ctr(ctx, "images", "import", archive)); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Shell runs a script on the worker.
func (w *Worker) Shell(ctx context.Context, script, stdin string) error {
	cmd := exec.CommandContext(ctx, "nsenter", "--target", strconv.Itoa(w.pid()), "--mount", "--uts", "--net", "--pid", "/bin/sh", "-ec", script)
	cmd.Env, cmd.Stdin = []string{"PATH=" + w.bin + ":" + systemPath}, strings.NewReader(stdin)
	return tools.Run(cmd)
}

// InstallNetwork stands in for a CNI plugin's DaemonSet.
func (w *Worker) InstallNetwork(ctx context.Context, podRange string) error {
	script := fmt.Sprintf(`ip route add unreachable %[1]s
		iptables --table nat --append POSTROUTING --source %[1]s --destination %[2]s --jump MASQUERADE
		cat >/run/cni/pods.conflist`, podRange, w.sandbox.addresses().Range)
	return w.Shell(ctx, script, fmt.Sprintf(`{"cniVersion": "0.4.0", "name": "pods", "plugins": [
		{"type": "ptp", "ipam": {"type": "host-local", "dataDir": "/run/cni-addresses", "ranges": [[{"subnet": %q}]], "routes": [{"dst": "0.0.0.0/0"}]}},
		{"type": "portmap", "capabilities": {"portMappings": true}}]}`, podRange))
}

// RouteTo leads the worker's traffic for a range of pods to the other worker.
func (w *Worker) RouteTo(ctx context.Context, other *Worker, podRange string) error {
	return w.Shell(ctx, fmt.Sprintf("ip route add %s via %s", podRange, other.IP), "")
}

// Remove cuts the worker's power and deletes its disk.
func (w *Worker) Remove(ctx context.Context) error {
	booting.Lock()
	defer booting.Unlock()
	if w.removed {
		return nil
	}
	if err := w.sandbox.powerOff(ctx, w.node); err != nil {
		return err
	}
	w.removed = true
	return os.RemoveAll(w.dir)
}

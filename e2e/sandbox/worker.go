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

	"github.com/capn-provider/capn/e2e/sandbox/image"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

const workerName = "worker"

// Worker is a machine for kubeadm to join to a tenant. It has containerd, and starts a kubelet once kubeadm has
// configured one. Like a machine behind NAT, it reaches the sandbox and accepts no connection.
type Worker struct {
	node
	sandbox *Sandbox
	bin     string
}

func (s *Sandbox) worker() *Worker {
	return &Worker{sandbox: s, bin: s.path(workerName, "bin"), node: node{
		host: host{dir: s.path(workerName)}, Name: workerName, IP: fmt.Sprintf("10.%d.0.100", s.Subnet), MAC: "02:00:00:00:02:01",
		Cgroup: fmt.Sprintf("capn-sandbox_%s_%s", s.Name, workerName),
	}}
}

// BootWorker starts the sandbox's one Worker on an empty disk, with the programs of a release.
// It has the images of the add-ons, and those in the archives.
func (s *Sandbox) BootWorker(ctx context.Context, cache *tools.Cache, release tools.Release, archives ...string) (*Worker, error) {
	w := s.worker()
	if err := w.Remove(ctx); err != nil {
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
	return w.Shell(ctx, "cat >/run/cni/pods.conflist", fmt.Sprintf(`{"cniVersion": "0.4.0", "name": "pods", "plugins": [{
		"type": "ptp", "ipMasq": true,
		"ipam": {"type": "host-local", "dataDir": "/run/cni-addresses", "ranges": [[{"subnet": %q}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}`, podRange))
}

// Remove cuts the worker's power and deletes its disk.
func (w *Worker) Remove(ctx context.Context) error {
	if err := w.sandbox.powerOff(ctx, w.node); err != nil {
		return err
	}
	return os.RemoveAll(w.dir)
}

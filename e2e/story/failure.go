package story

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/artifacts"
	"github.com/capn-provider/capn/e2e/sandbox"
)

// saveTimeout bounds the saving of one cluster.
const saveTimeout = 2 * time.Minute

// folders has, for each story that has failed in this run, a function that returns its folder.
var folders sync.Map

// folder returns bin/artifacts/STORY, which the subtests share. The first call removes what an earlier run left there.
func folder(t *testing.T) string {
	name, _, _ := strings.Cut(t.Name(), "/")
	dir, _ := folders.LoadOrStore(name, sync.OnceValue(func() string {
		dir, _ := filepath.Abs(filepath.Join("bin", "artifacts", name))
		_ = os.RemoveAll(dir) // at worst, old files stay beside the new
		return dir
	}))
	return dir.(func() string)()
}

// saveIfFailed saves the tenant's state if its story has failed, and does so only once. It is called before anything
// destroys that state. It looks in both sandboxes, because a tenant can be in both.
func (n *Tenant) saveIfFailed() {
	t := n.story
	if !t.Failed() || n.saved {
		return
	}
	n.saved = true
	conditions, _ := Try("", n.Command("clusterctl", "describe", "cluster", n.Name, "-n", n.Namespace, "--show-conditions", "all", "--grouping=false")...)
	t.Log("\n" + conditions)
	var errs []error
	for name, kubeconfig := range runningClusters() {
		errs = append(errs, saveCluster(t, name, kubeconfig, n.owns))
	}
	reportSaved(t, errors.Join(append(errs, n.saveOwnAPI(t))...))
}

// owns is true of the tenant's management, host and workload namespaces.
func (n *Tenant) owns(namespace *corev1.Namespace) bool {
	return strings.Contains(namespace.Name, n.Namespace) || strings.HasPrefix(namespace.Annotations[infrav1.OwnerAnnotation], n.Namespace+"/")
}

// saveOwnAPI saves what the tenant's own API server shows, if the story has logged in.
func (n *Tenant) saveOwnAPI(t *testing.T) error {
	if n.Config == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second) // it is often down
	defer cancel()
	cluster, err := artifacts.New(n.Config, filepath.Join(folder(t), "tenant-"+n.Namespace))
	if err != nil {
		return err
	}
	return cluster.SaveCore(ctx, "nodes", "pods", "services", "persistentvolumeclaims", "events")
}

// saveIfFailed saves the managers' state for a story that has failed, unless a tenant has done so.
func (m Management) saveIfFailed(t *testing.T) {
	if !t.Failed() {
		return
	}
	for name, kubeconfig := range runningClusters() {
		if _, err := os.Stat(filepath.Join(folder(t), name)); err != nil && kubeconfig == m.KubeconfigFile() {
			reportSaved(t, saveCluster(t, name, kubeconfig, func(*corev1.Namespace) bool { return false }))
		}
	}
}

// runningClusters returns the kubeconfig of each cluster that a story can use, by the name of its folder.
func runningClusters() map[string]string {
	if anywhere {
		return map[string]string{"cluster": Management{}.KubeconfigFile()}
	}
	clusters := map[string]string{}
	for _, name := range []string{os.Getenv(sandbox.NameVariable), secondSandbox} {
		if box, err := sandbox.Open(name); err == nil {
			clusters[name] = box.Kubeconfig()
		}
	}
	return clusters
}

// saveCluster saves the namespaces of the provider and of Cluster API, and the further ones that are wanted.
func saveCluster(t *testing.T, name, kubeconfig string, wanted func(*corev1.Namespace) bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	cluster, err := artifacts.New(config, filepath.Join(folder(t), name))
	if err != nil {
		return err
	}
	return errors.Join(
		cluster.SaveCore(ctx, "nodes", "namespaces", "persistentvolumes"),
		cluster.SaveNamespaces(ctx, func(namespace *corev1.Namespace) bool {
			return namespace.Name == managerKey.Namespace || strings.HasPrefix(namespace.Name, "capi-") || wanted(namespace)
		}))
}

func reportSaved(t *testing.T, err error) {
	t.Log("objects, events and logs are in", folder(t))
	if err != nil {
		t.Log("some could not be saved:", err)
	}
}

//go:build bench

package stories

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// floor is the four components as bare processes on the hub, with the commands and certificates that kubeadm makes.
type floor struct {
	api kubernetes.Interface
	// start is from etcd's launch, with the API server's right after it, until /readyz passes.
	start time.Duration
	pids  map[string]int
}

func startFloor(t *testing.T, m story.Management) floor {
	programs, err := story.Tools(t).Kubernetes(t.Context(), tools.Releases[1])
	require.NoError(t, err)
	dir := t.TempDir()
	// The sandbox's own API server has port 6443.
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubeadm.yaml"), fmt.Appendf(nil, `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: %s, bindPort: 16443}
nodeRegistration: {name: floor, criSocket: "unix://%s/none.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: %s
certificatesDir: %[2]s
etcd: {local: {dataDir: %[2]s/data}}
`, m.Sandbox.HubIP(), dir, story.OldVersion), 0o600))
	story.Run(t, "", "env", "KUBEADM_INIT_DRYRUN_DIR="+dir, "sh", "-ec", `for phase in "certs all" "kubeconfig all" "control-plane all" "etcd local"; do
		"$0" init phase $phase --dry-run --config "$KUBEADM_INIT_DRYRUN_DIR/kubeadm.yaml"; done`, programs["kubeadm"])
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "super-admin.conf"))
	require.NoError(t, err)
	config.QPS = -1
	f := floor{api: kubernetes.NewForConfigOrDie(config), pids: map[string]int{}}
	launch := func(name string) {
		var pod corev1.Pod
		text, err := os.ReadFile(filepath.Join(dir, name+".yaml"))
		require.NoError(t, errors.Join(err, yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "=/etc/kubernetes/", "="+dir+"/")), &pod)))
		args := pod.Spec.Containers[0].Command[1:]
		if name == names.ControllerManager {
			args = append(args, "--flex-volume-plugin-dir="+dir+"/flexvolume") // it would make one under /usr
		}
		f.pids[name] = story.Serve(t, programs[name], args...).Pid
	}
	began := time.Now()
	launch(names.Etcd)
	launch(names.APIServer)
	f.start = whenFirst(t, func() bool {
		var status int
		f.api.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(t.Context()).StatusCode(&status)
		return status == http.StatusOK
	}).Sub(began)
	launch(names.ControllerManager)
	launch(names.Scheduler)
	return f
}

// whenFirst returns when happened was first true, to within 50 ms.
func whenFirst(t *testing.T, happened func() bool) time.Time {
	for deadline := time.Now().Add(story.Patience); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) || t.Failed() {
			t.Error("it never happened")
			break
		}
	}
	return time.Now()
}

func anonymousMiB(t *testing.T, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`RssAnon:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(t, err)
	return kibibytes / 1024
}

// cpuTime returns how long the process has run on a CPU, in user and kernel mode.
func cpuTime(t *testing.T, pid int) time.Duration {
	const tick = 10 * time.Millisecond // the unit of /proc
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(t, err)
	fields := strings.Fields(string(stat))
	user, userErr := strconv.Atoi(fields[13])
	kernel, kernelErr := strconv.Atoi(fields[14])
	require.NoError(t, errors.Join(userErr, kernelErr))
	return time.Duration(user+kernel) * tick
}

// pidsOf finds the processes of the pods' containers by their cgroups.
func pidsOf(t *testing.T, pods []corev1.Pod) map[string]int {
	files, err := filepath.Glob("/proc/[0-9]*/cgroup")
	require.NoError(t, err)
	pids := map[string]int{}
	for _, file := range files {
		groups, _ := os.ReadFile(file) // it may have ended
		for _, pod := range pods {
			for _, status := range pod.Status.ContainerStatuses {
				if strings.Contains(string(groups), strings.TrimPrefix(status.ContainerID, "containerd://")) {
					pids[status.Name], _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
				}
			}
		}
	}
	require.Len(t, pids, 5)
	return pids
}

// writeRate has 16 clients create ConfigMaps of 1 KiB for 5 s, and returns how many they made a second.
func writeRate(t *testing.T, api kubernetes.Interface) float64 {
	const clients, duration = 16, 5 * time.Second
	var made atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for range clients {
		group.Go(func() error {
			for ; time.Since(began) < duration; made.Add(1) {
				if err := write(t.Context(), api); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	return float64(made.Load()) / time.Since(began).Seconds()
}

func write(ctx context.Context, api kubernetes.Interface) error {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}, Data: map[string]string{"data": strings.Repeat("x", 1024)}}
	_, err := api.CoreV1().ConfigMaps("default").Create(ctx, object, metav1.CreateOptions{})
	return err
}

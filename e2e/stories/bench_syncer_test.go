//go:build bench

package stories

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/workload"
)

const (
	burst        = 1000
	burstClients = 16
	benchRounds  = 5
	// nowhere is an architecture that no super node has, since none has room for a burst.
	nowhere = "s390x"
)

type syncerBench struct {
	*story.Tenant
	super kubernetes.Interface
}

func TestBenchSyncer(t *testing.T) {
	tenant := story.NewTenant(t, "bench", 2).WithWorkers(t, 1, story.Version).Start(t, 1)
	worker := tenant.ConvergeWorkers(t)[0]
	config, err := clientcmd.BuildConfigFromFlags("", tenant.Sandbox.Kubeconfig())
	require.NoError(t, err)
	config.QPS, config.ContentType, tenant.Config.ContentType = -1, "application/vnd.kubernetes.protobuf", "application/vnd.kubernetes.protobuf"
	b := syncerBench{tenant, kubernetes.NewForConfigOrDie(config)}
	b.API = kubernetes.NewForConfigOrDie(tenant.Config)

	var latencies []time.Duration
	for i := range 101 {
		pod := benchPod(fmt.Sprint("single-", i), "")
		pod.Spec.SchedulerName = "none"
		_, err := b.API.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{})
		require.NoError(t, err)
		latencies = append(latencies, b.untilCreated(t, 1, func() {
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: worker}}
			require.NoError(t, b.API.CoreV1().Pods("default").Bind(t.Context(), binding, metav1.CreateOptions{}))
		}))
	}
	b.clear(t)

	var direct, synced, whole []float64
	rate := func(start func()) float64 {
		defer b.clear(t)
		return burst / b.untilCreated(t, burst, start).Seconds()
	}
	for round := range benchRounds {
		direct = append(direct, rate(func() { createBurst(t, b.super, b.WorkloadNamespace(), "") }))
		whole = append(whole, rate(func() { createBurst(t, b.API, "default", worker) }))

		// The pods wait on a Node that is not yet a worker, so that the tenant's own writes do not share the cores.
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("held-", round)}}
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.7"}}
		_, err := b.API.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		require.NoError(t, err)
		createBurst(t, b.API, "default", node.Name)
		time.Sleep(3 * time.Second)
		synced = append(synced, rate(func() {
			_, err := b.API.CoreV1().Nodes().Patch(t.Context(), node.Name, "application/merge-patch+json",
				fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, infrav1.WorkerLabel), metav1.PatchOptions{})
			require.NoError(t, err)
		}))
	}

	t.Logf("binding to the super pod: median %v, slowest %v", median(latencies), slices.Max(latencies))
	t.Logf("pods a second: direct %.0f, synced %.0f, created and synced %.0f", direct, synced, whole)
	t.Logf("medians: synced %.0f%% of direct, created and synced %.0f%%", 100*median(synced)/median(direct), 100*median(whole)/median(direct))
	assert.LessOrEqual(t, median(latencies), 100*time.Millisecond)
	assert.GreaterOrEqual(t, median(synced)/median(direct), 0.9)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// benchPod gets a service account token in either cluster.
func benchPod(name, node string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
		NodeName: node, NodeSelector: map[string]string{corev1.LabelArchStable: nowhere}, Containers: []corev1.Container{{Name: "c", Image: sandbox.BusyboxImage}},
	}}
}

func createBurst(t *testing.T, api kubernetes.Interface, namespace, node string) {
	var clients errgroup.Group
	clients.SetLimit(burstClients)
	for i := range burst {
		clients.Go(func() error {
			_, err := api.CoreV1().Pods(namespace).Create(t.Context(), benchPod(fmt.Sprint("burst-", i), node), metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(t, clients.Wait())
}

// untilCreated is the time from start's call until a watch of the super cluster has shown so many new pods.
func (b syncerBench) untilCreated(t *testing.T, count int, start func()) time.Duration {
	pods := b.super.CoreV1().Pods(b.WorkloadNamespace())
	list, err := pods.List(t.Context(), metav1.ListOptions{Limit: 1})
	require.NoError(t, err)
	events, err := pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(300))})
	require.NoError(t, err)
	defer events.Stop()
	began, done := time.Now(), make(chan time.Time, 1)
	go func() {
		defer close(done)
		for event := range events.ResultChan() {
			if event.Type == watch.Added {
				count--
			}
			if count == 0 {
				done <- time.Now()
				return
			}
		}
	}()
	start()
	ended, ok := <-done
	require.True(t, ok, "the watch ended early")
	return ended.Sub(began)
}

// clear waits until only CoreDNS and its tokens are left, and the clusters are quiet.
func (b syncerBench) clear(t *testing.T) {
	require.NoError(t, b.API.CoreV1().Pods("default").DeleteCollection(t.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	require.NoError(t, b.super.CoreV1().Pods(b.WorkloadNamespace()).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "!" + workload.NamespaceLabel}))
	story.Eventually(t, "the pods are gone", func(c *assert.CollectT) {
		pods, podsErr := b.super.CoreV1().Pods(b.WorkloadNamespace()).List(t.Context(), metav1.ListOptions{Limit: 3})
		secrets, secretsErr := b.super.CoreV1().Secrets(b.WorkloadNamespace()).List(t.Context(), metav1.ListOptions{Limit: 3})
		require.NoError(c, cmp.Or(podsErr, secretsErr))
		require.Equal(c, 4, len(pods.Items)+len(secrets.Items))
	})
	time.Sleep(5 * time.Second)
}

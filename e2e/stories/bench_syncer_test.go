//go:build bench

package stories

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const (
	burst        = 1000
	burstClients = 16
	// nowhere is an architecture that no super node has, since none has room for a burst.
	nowhere = "s390x"
)

type syncerBench struct {
	*story.Tenant
	super kubernetes.Interface
}

func TestBenchSyncer(t *testing.T) {
	tenant := story.NewTenant(t, "bench", 2).WithWorkers(t, 1, story.Version)
	// The built-in policy has no room for a burst, and its rate limit would be all that is measured.
	tenant.SetPolicy(t, tenant.Namespace, infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{
		Quota:  corev1.ResourceList{"pods": resource.MustParse("10k"), "count/pods": resource.MustParse("10k"), "secrets": resource.MustParse("10k")},
		Syncer: infrav1.SyncerPolicy{RequestsPerSecond: 10_000},
	}})
	tenant.Start(t, 1)
	worker := tenant.ConvergeWorkers(t)[0]
	config, err := clientcmd.BuildConfigFromFlags("", tenant.Sandbox.Kubeconfig())
	require.NoError(t, err)
	config.QPS, config.ContentType, tenant.Config.ContentType = -1, "application/vnd.kubernetes.protobuf", "application/vnd.kubernetes.protobuf"
	b := syncerBench{tenant, kubernetes.NewForConfigOrDie(config)}
	b.API = kubernetes.NewForConfigOrDie(tenant.Config)

	var latencies []time.Duration
	for i := range 101 {
		pod := benchPod("")
		pod.Name, pod.Spec.SchedulerName = fmt.Sprint("single-", i), "none"
		_, err := b.API.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{})
		require.NoError(t, err)
		latencies = append(latencies, b.untilCreated(t, 1, func() {
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: worker}}
			require.NoError(t, b.API.CoreV1().Pods("default").Bind(t.Context(), binding, metav1.CreateOptions{}))
		}))
	}
	// A copy is larger than its pod, for its variables, resolver and token volume. Under other keys the syncer leaves it alone.
	copied, err := b.super.CoreV1().Pods(b.WorkloadNamespace()).Get(t.Context(), translate.Name("default", "single-0"), metav1.GetOptions{})
	require.NoError(t, err)
	copied.Annotations["origin"] = copied.Annotations[translate.OriginAnnotation]
	delete(copied.Annotations, translate.OriginAnnotation)
	copied.ResourceVersion, copied.UID, copied.ManagedFields, copied.Status = "", "", nil, corev1.PodStatus{}
	b.clear(t)

	var direct, copies, synced, whole []float64
	rate := func(start func()) float64 {
		defer b.clear(t)
		return burst / b.untilCreated(t, burst, start).Seconds()
	}
	for round := range *benchRounds {
		direct = append(direct, rate(func() { createBurst(t, b.super, b.WorkloadNamespace(), benchPod("")) }))
		copies = append(copies, rate(func() { createBurst(t, b.super, b.WorkloadNamespace(), copied) }))
		whole = append(whole, rate(func() { createBurst(t, b.API, "default", benchPod(worker)) }))

		// The pods wait on a Node that is not yet a worker, so that the tenant's own writes do not share the cores.
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("held-", round)}}
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.7"}}
		_, err := b.API.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		require.NoError(t, err)
		createBurst(t, b.API, "default", benchPod(node.Name))
		time.Sleep(3 * time.Second)
		synced = append(synced, rate(func() {
			_, err := b.API.CoreV1().Nodes().Patch(t.Context(), node.Name, "application/merge-patch+json",
				fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, infrav1.WorkerLabel), metav1.PatchOptions{})
			require.NoError(t, err)
		}))
		require.NoError(t, b.API.CoreV1().Nodes().Delete(t.Context(), node.Name, metav1.DeleteOptions{}))
	}

	t.Logf("binding to the super pod: median %v, slowest %v", median(latencies), slices.Max(latencies))
	t.Logf("pods a second: direct %.0f, direct as copies %.0f, synced %.0f, created and synced %.0f", direct, copies, synced, whole)
	t.Logf("median synced is %.0f%% of direct and %.0f%% of direct as copies; the target is 90%%", 100*median(synced)/median(direct), 100*median(synced)/median(copies))
	assert.LessOrEqual(t, median(latencies), 100*time.Millisecond)
}

// benchPod gets a service account token in either cluster.
func benchPod(node string) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{
		NodeName: node, NodeSelector: map[string]string{corev1.LabelArchStable: nowhere}, Containers: []corev1.Container{{Name: "c", Image: sandbox.BusyboxImage}},
	}}
}

func eachOfBurst(t *testing.T, do func(name string) error) {
	var clients errgroup.Group
	clients.SetLimit(burstClients)
	for i := range burst {
		clients.Go(func() error { return do(fmt.Sprint("burst-", i)) })
	}
	require.NoError(t, clients.Wait())
}

func createBurst(t *testing.T, api kubernetes.Interface, namespace string, like *corev1.Pod) {
	eachOfBurst(t, func(name string) error {
		pod := like.DeepCopy()
		pod.Name = name
		_, err := api.CoreV1().Pods(namespace).Create(t.Context(), pod, metav1.CreateOptions{})
		return err
	})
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
	now := *metav1.NewDeleteOptions(0)
	eachOfBurst(t, func(name string) error {
		return errors.Join(
			client.IgnoreNotFound(b.API.CoreV1().Pods("default").Delete(t.Context(), name, now)),
			client.IgnoreNotFound(b.super.CoreV1().Pods(b.WorkloadNamespace()).Delete(t.Context(), name, now)))
	})
	require.NoError(t, b.API.CoreV1().Pods("default").DeleteCollection(t.Context(), now, metav1.ListOptions{}))
	story.Eventually(t, "the pods are gone", func(c *assert.CollectT) {
		pods, podsErr := b.super.CoreV1().Pods(b.WorkloadNamespace()).List(t.Context(), metav1.ListOptions{Limit: 3})
		secrets, secretsErr := b.super.CoreV1().Secrets(b.WorkloadNamespace()).List(t.Context(), metav1.ListOptions{Limit: 3})
		require.NoError(c, errors.Join(podsErr, secretsErr))
		require.Equal(c, 4, len(pods.Items)+len(secrets.Items))
	})
	time.Sleep(5 * time.Second)
}

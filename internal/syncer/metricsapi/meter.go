package metricsapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// freshFor is how long a reading is served, so that a tenant's callers cannot load the super cluster's metrics server.
// That server's own figures change every 15 seconds at most.
const freshFor = 5 * time.Second

var errNoMetrics = errors.New("the super cluster's metrics server does not answer; if this lasts, tell the operator")

// A meter translates the super cluster's metrics.
type meter struct {
	tenant, super client.Reader
	usage         metricsclient.PodMetricsInterface

	mu     sync.Mutex
	readAt time.Time
	pods   []metricsv1.PodMetrics
	nodes  []metricsv1.NodeMetrics
	err    error
}

// read returns the metrics of the tenant's pods and of its workers. The caller must not change them.
func (m *meter) read(ctx context.Context) ([]metricsv1.PodMetrics, []metricsv1.NodeMetrics, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.readAt) > freshFor {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second) // other callers get this reading too
		defer cancel()
		if m.err = m.refresh(ctx); m.err != nil {
			klog.FromContext(ctx).Error(m.err, "Reading the super cluster's metrics")
			m.err = errNoMetrics
		}
		m.readAt = time.Now()
	}
	return m.pods, m.nodes, m.err
}

func (m *meter) refresh(ctx context.Context) error {
	var workers corev1.NodeList
	usage, usageErr := m.usage.List(ctx, metav1.ListOptions{})
	if err := errors.Join(usageErr, m.tenant.List(ctx, &workers, client.HasLabels{infrav1.WorkerLabel})); err != nil {
		return err
	}
	now := metav1.Now()
	m.pods, m.nodes = nil, nil
	totals := map[string]corev1.ResourceList{}
	for _, node := range workers.Items { // a worker uses what its pods do
		totals[node.Name] = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("0"), corev1.ResourceMemory: resource.MustParse("0")}
		m.nodes = append(m.nodes, metricsv1.NodeMetrics{
			TypeMeta: typeMeta("NodeMetrics"), ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, CreationTimestamp: now}, Timestamp: now, Usage: totals[node.Name],
		})
	}
	for _, used := range usage.Items {
		pod := m.originalOf(ctx, client.ObjectKeyFromObject(&used))
		if pod == nil {
			continue
		}
		used.TypeMeta, used.ObjectMeta = typeMeta("PodMetrics"), metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, CreationTimestamp: now}
		used.Containers = slices.DeleteFunc(used.Containers, func(c metricsv1.ContainerMetrics) bool { return !translate.HasContainer(pod, c.Name) })
		m.pods = append(m.pods, used)
		for name, sum := range totals[pod.Spec.NodeName] {
			for _, container := range used.Containers {
				sum.Add(container.Usage[name])
			}
			totals[pod.Spec.NodeName][name] = sum
		}
	}
	slices.SortFunc(m.nodes, func(a, b metricsv1.NodeMetrics) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(m.pods, func(a, b metricsv1.PodMetrics) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

// originalOf returns the tenant's pod that a pod of the workload namespace runs, or nil.
func (m *meter) originalOf(ctx context.Context, key client.ObjectKey) *corev1.Pod {
	var copied, pod corev1.Pod
	if m.super.Get(ctx, key, &copied, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	if origin, isCopy := translate.Origin(&copied); !isCopy || m.tenant.Get(ctx, origin, &pod, client.UnsafeDisableDeepCopy) != nil || !translate.Copies(&copied, &pod) {
		return nil
	}
	return &pod
}

package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/netprobe"
	"github.com/capn-provider/capn/internal/objects"
)

// probeKinds are the pod labels of a probe's two pods. Each has a NetworkPolicy of its own, and no other selects it.
var probeKinds = []string{names.ProbeClient, names.ProbeServer}

// FindProbePod returns the probe's server or its client, or nil.
func (t Tenant) FindProbePod(ctx context.Context, kind string) (*corev1.Pod, error) {
	return objects.Find(ctx, &corev1.Pod{}, t.key(names.ProbePod(kind)), t.Client)
}

// CreateProbeServer creates the server's pod.
func (t Tenant) CreateProbeServer(ctx context.Context, pod *corev1.Pod) error {
	pod.Annotations = map[string]string{templateAnnotation: digest(pod.Spec)}
	return t.createOrReplacePod(ctx, nil, pod)
}

// IsProbeServer reports whether the pod was created from this very desired one.
func IsProbeServer(pod, desired *corev1.Pod) bool {
	return pod.Annotations[templateAnnotation] == digest(desired.Spec)
}

// CreateProbeClient creates the client's pod. It calls this server, and is owned by it.
func (t Tenant) CreateProbeClient(ctx context.Context, pod, server *corev1.Pod) error {
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: server.Name, UID: server.UID, Controller: new(true)}}
	pod.Spec.Containers[0].Args = append(pod.Spec.Containers[0].Args, server.Status.PodIP)
	return t.createOrReplacePod(ctx, nil, pod)
}

// EnsureProbePolicies maintains the NetworkPolicies that the probe tries.
func (t Tenant) EnsureProbePolicies(ctx context.Context) error {
	pod := func(kind string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{infrav1.PodLabel: kind}}
	}
	return errors.Join(
		t.ensureNetworkPolicy(ctx, names.ProbeServer, networkingv1.NetworkPolicySpec{
			PodSelector: *pod(names.ProbeServer),
			Ingress: []networkingv1.NetworkPolicyIngressRule{{
				From: []networkingv1.NetworkPolicyPeer{{PodSelector: pod(names.ProbeClient)}}, Ports: tcp(netprobe.OpenPort, netprobe.NoEgressPort),
			}},
		}),
		t.ensureNetworkPolicy(ctx, names.ProbeClient, networkingv1.NetworkPolicySpec{
			PodSelector: *pod(names.ProbeClient),
			Egress: []networkingv1.NetworkPolicyEgressRule{{
				To: []networkingv1.NetworkPolicyPeer{{PodSelector: pod(names.ProbeServer)}}, Ports: tcp(netprobe.OpenPort, netprobe.NoIngressPort),
			}},
		}),
	)
}

// StopProbePods deletes those of the probe's pods that exist.
func (t Tenant) StopProbePods(ctx context.Context) error {
	var errs []error
	for _, kind := range probeKinds {
		pod, err := t.FindProbePod(ctx, kind)
		if pod != nil {
			err = errors.Join(t.StopPod(ctx, pod), t.ForceDeleteIfNodeLost(ctx, pod))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// DeleteProbe deletes whatever is left of a probe.
func (t Tenant) DeleteProbe(ctx context.Context) error {
	errs := []error{t.StopProbePods(ctx)}
	for _, kind := range probeKinds {
		rules, err := objects.Find(ctx, &networkingv1.NetworkPolicy{}, t.key(kind), t.Client)
		if rules != nil {
			err = t.delete(ctx, rules)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// ProbesSince counts the probes of all the super cluster's tenants that began after the given time and have not ended.
func (t Tenant) ProbesSince(ctx context.Context, since time.Time) (count int, _ error) {
	var servers corev1.PodList
	if err := t.Client.List(ctx, &servers, client.MatchingLabels{infrav1.PodLabel: names.ProbeServer}); err != nil {
		return 0, fmt.Errorf("listing the probes' pods: %w", err)
	}
	for _, server := range servers.Items {
		if server.CreationTimestamp.After(since) {
			count++
		}
	}
	return count, nil
}

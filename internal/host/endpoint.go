package host

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
)

// EnsureEndpoint maintains the Service that leads to the serving API servers.
func (t Tenant) EnsureEndpoint(ctx context.Context) error {
	_, err := t.ensureEndpoint(ctx, "")
	return err
}

// EnsureInClusterEndpoint is EnsureEndpoint for a tenant whose pods know the Service as "kubernetes". They keep its
// address for life, so a lost Service gets the same one again, unless that was taken meanwhile.
func (t Tenant) EnsureInClusterEndpoint(ctx context.Context, namespace *corev1.Namespace) error {
	inCluster := corev1.ServicePort{Name: "in-cluster", Port: names.InClusterPort}
	service, err := t.ensureEndpoint(ctx, namespace.Annotations[infrav1.APIAddressAnnotation], inCluster)
	if apierrors.IsInvalid(err) {
		service, err = t.ensureEndpoint(ctx, "", inCluster)
	}
	if err != nil || service.UID == "" { // the cache has yet to see it
		return err
	}
	return t.Annotate(ctx, namespace, map[string]string{infrav1.APIAddressAnnotation: service.Spec.ClusterIP})
}

func (t Tenant) ensureEndpoint(ctx context.Context, address string, morePorts ...corev1.ServicePort) (*corev1.Service, error) {
	service := &corev1.Service{ObjectMeta: t.meta(names.EndpointService)}
	unready, err := t.leadsToUnreadyPods(ctx)
	if err != nil {
		return service, err
	}
	return service, t.ensure(ctx, service, func() {
		selectServing(service, unready)
		if len(service.Spec.Ports) > 0 {
			return
		}
		service.Spec.ClusterIP, service.Spec.IPFamilyPolicy = address, new(corev1.IPFamilyPolicyPreferDualStack)
		for _, port := range append([]corev1.ServicePort{{Name: "https", Port: names.EndpointPort}}, morePorts...) {
			port.TargetPort = intstr.FromString(names.APIServerPortName)
			service.Spec.Ports = append(service.Spec.Ports, port)
		}
	})
}

func selectServing(service *corev1.Service, evenIfUnready bool) {
	service.Spec.Selector, service.Spec.PublishNotReadyAddresses = map[string]string{infrav1.ServingLabel: "true"}, evenIfUnready
}

// FindEndpoint returns the endpoint's Service, or nil.
func (t Tenant) FindEndpoint(ctx context.Context) (*corev1.Service, error) {
	return objects.Find(ctx, &corev1.Service{}, t.key(names.EndpointService), t.Client, t.APIReader)
}

// EnsureBudget maintains a PodDisruptionBudget that lets evictions take no more etcd members than quorum can spare. A
// single member has nothing to protect and may always go, or it would block its node's drain for ever. So may any member whose
// node has been cordoned for too long.
func (t Tenant) EnsureBudget(ctx context.Context, members int) error {
	spec := policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{
			MatchLabels: map[string]string{infrav1.PodLabel: names.APIPod}, MatchExpressions: []metav1.LabelSelectorRequirement{notDrainOverdue},
		},
		MinAvailable:               new(intstr.FromInt(members/2 + 1)),
		UnhealthyPodEvictionPolicy: new(policyv1.IfHealthyBudget),
	}
	if members <= 1 {
		spec.MinAvailable = new(intstr.FromInt(0))
		spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: t.meta("quorum")}
	return t.ensure(ctx, budget, func() { budget.Spec = spec })
}

// drainTimeout is well above the few seconds that an API server takes, and bounds the wait for a silent kubelet.
const drainTimeout = 20 * time.Second

// Drain takes the replica out of the endpoint for good and reports whether its clients have moved on.
//
// Clients keep their HTTP/2 connections to an API server that a Service no longer selects, and their writes would
// fail once its etcd member is removed. Only a shutdown sends them away, but etcd, in the same pod, must run on.
// A changed image is the one way to make a kubelet stop a single container, so the API server gets etcd's image:
// it is on the node already, and has no such command to start again.
//
// While the container is stopping, closesPort is asked whether the API server has finished its requests. That is seconds
// before the kubelet reports its end.
func (r *Replica) Drain(ctx context.Context, now time.Time, closesPort func() bool) (bool, error) {
	if r.Serving {
		if err := r.markDrained(ctx, now); err != nil {
			return false, err
		}
	}
	pod, err := r.findPod(ctx, names.APIPod, r.APIReader)
	if pod == nil {
		return err == nil, err
	}
	etcd, apiServer := Container(pod, names.Etcd), Container(pod, names.APIServer)
	if pod.Labels[infrav1.ServingLabel] != "" {
		err := r.patch(ctx, pod, func() {
			delete(pod.Labels, infrav1.ServingLabel)
			if etcd != nil {
				apiServer.Image = etcd.Image
			}
		})
		return false, err
	}
	stopping := etcd != nil && apiServer.Image == etcd.Image && ContainerStatus(pod, names.APIServer).State.Running != nil
	if !stopping || pod.Annotations[infrav1.PortClosedAnnotation] != "" || now.Sub(r.DrainedAt) > drainTimeout {
		return true, nil
	}
	if !closesPort() {
		return false, nil
	}
	return true, client.IgnoreNotFound(Annotate(ctx, r.Client, pod, map[string]string{infrav1.PortClosedAnnotation: "true"}))
}

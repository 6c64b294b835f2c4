package phases

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// KonnectivityAgent is the agents' DaemonSet and account.
	KonnectivityAgent = "konnectivity-agent"
	// KonnectivityServer is the servers' user, and the audience of the agents' tokens.
	KonnectivityServer = "system:konnectivity-server"
)

// WorkerConnectivity describes how external workers and the control plane reach each other.
type WorkerConnectivity struct {
	// APIAddresses, all of one family, and APIPort are what the Service named kubernetes leads to.
	APIAddresses []netip.Addr
	APIPort      int32
	Agents       Agents
}

// Agents describes the konnectivity agents, which connect to the servers at Host and Port.
type Agents struct {
	Image, Host string
	Port        int32
}

// Ensure applies the endpoints of the Service named kubernetes, the konnectivity agents and the guard of the
// control plane's Nodes. It puts back the fields that it sets, and leaves those that others have added. It skips a part that is empty.
func (w WorkerConnectivity) Ensure(ctx context.Context, api kubernetes.Interface) error {
	return errors.Join(w.ensureEndpoints(ctx, api), w.Agents.ensure(ctx, api), GuardNodes(ctx, api))
}

func (w WorkerConnectivity) ensureEndpoints(ctx context.Context, api kubernetes.Interface) error {
	if len(w.APIAddresses) == 0 {
		return nil
	}
	meta := metav1.ObjectMeta{Name: "kubernetes", Labels: map[string]string{discoveryv1.LabelServiceName: "kubernetes", discoveryv1.LabelSkipMirror: "true"}}
	slice := &discoveryv1.EndpointSlice{
		TypeMeta: metav1.TypeMeta{APIVersion: discoveryv1.SchemeGroupVersion.String(), Kind: "EndpointSlice"}, ObjectMeta: meta,
		AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Name: new("https"), Port: &w.APIPort, Protocol: new(corev1.ProtocolTCP)}},
	}
	//nolint:staticcheck // API servers keep both kinds, and network plugins read either
	endpoints := &corev1.Endpoints{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Endpoints"}, ObjectMeta: meta, Subsets: []corev1.EndpointSubset{
		{Ports: []corev1.EndpointPort{{Name: "https", Port: w.APIPort, Protocol: corev1.ProtocolTCP}}},
	}}
	for _, address := range w.APIAddresses {
		if address.Is6() {
			slice.AddressType = discoveryv1.AddressTypeIPv6
		}
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{address.String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}})
		endpoints.Subsets[0].Addresses = append(endpoints.Subsets[0].Addresses, corev1.EndpointAddress{IP: address.String()})
	}
	return errors.Join(
		apply(ctx, api.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault), slice),
		apply(ctx, api.CoreV1().Endpoints(metav1.NamespaceDefault), endpoints),
	)
}

func (a Agents) ensure(ctx context.Context, api kubernetes.Interface) error {
	if a == (Agents{}) {
		return nil
	}
	return errors.Join(
		createAll(ctx, api, []client.Object{
			clusterBinding(KonnectivityServer, "system:auth-delegator", rbacv1.Subject{Kind: rbacv1.UserKind, Name: KonnectivityServer}),
			&corev1.ServiceAccount{ObjectMeta: inSystem(KonnectivityAgent)},
		}),
		apply(ctx, api.AppsV1().DaemonSets(metav1.NamespaceSystem), a.daemonSet()),
	)
}

func (a Agents) daemonSet() *appsv1.DaemonSet {
	const tokenDir, loopback = "/var/run/secrets/konnectivity", "127.0.0.1"
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{TimeoutSeconds: 15, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: loopback, Port: intstr.FromInt32(8093), Path: path}}}
	}
	return onEveryWorker(KonnectivityAgent, corev1.Container{
		Name: KonnectivityAgent, Image: a.Image,
		Args: []string{
			"--proxy-server-host=" + a.Host, "--proxy-server-port=" + strconv.Itoa(int(a.Port)),
			"--ca-cert=" + accountDir + "/ca.crt", "--service-account-token-path=" + tokenDir + "/token",
			// A call to a kubelet goes through the agent of its own node.
			"--agent-identifiers=host=$(NODE_IP)&host=$(NODE_NAME)",
			"--health-server-host=" + loopback, "--keepalive-time=1m",
		},
		Env:           []corev1.EnvVar{fieldEnv("NODE_IP", "status.hostIP"), fieldEnv("NODE_NAME", "spec.nodeName")},
		LivenessProbe: probe("/healthz"), ReadinessProbe: probe("/readyz"),
		Resources:    corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")}},
		VolumeMounts: []corev1.VolumeMount{{Name: "token", MountPath: tokenDir, ReadOnly: true}},
		SecurityContext: &corev1.SecurityContext{
			RunAsUser: new(int64(65532)), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}, corev1.Volume{Name: "token", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Audience: KonnectivityServer, Path: "token"}},
	}}}})
}

type patcher[T client.Object] interface {
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)
}

func apply[T client.Object](ctx context.Context, api patcher[T], object T) error {
	text, err := json.Marshal(object)
	if err == nil {
		_, err = api.Patch(ctx, object.GetName(), types.ApplyPatchType, text, metav1.PatchOptions{FieldManager: "capn", Force: new(true)})
	}
	if err != nil {
		return fmt.Errorf("writing %s %s in the tenant: %w", object.GetObjectKind().GroupVersionKind().Kind, object.GetName(), err)
	}
	return nil
}

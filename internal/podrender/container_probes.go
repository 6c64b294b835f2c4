package podrender

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// kubeadm's probe settings.
const (
	probeTimeoutSeconds   = 15
	slowPeriodSeconds     = 10
	defaultStartupSeconds = 240
	// probePortName stands for the component's port, which is not known until its flags are patched.
	probePortName = "probe-port"
)

type healthPaths struct {
	live, ready string
	https       bool
	// readySeconds is the period of a static pod's readiness probe. With startsReady, its startup probe waits for readiness.
	readySeconds int32
	startsReady  bool
}

func httpProbe(path string, https bool, port intstr.IntOrString, periodSeconds, failureThreshold int32) *corev1.Probe {
	scheme := corev1.URISchemeHTTP
	if https {
		scheme = corev1.URISchemeHTTPS
	}
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: port, Scheme: scheme}},
		TimeoutSeconds:   probeTimeoutSeconds,
		PeriodSeconds:    periodSeconds,
		FailureThreshold: failureThreshold,
	}
}

func (h healthPaths) setProbes(container *corev1.Container, port intstr.IntOrString) {
	container.LivenessProbe = httpProbe(h.live, h.https, port, slowPeriodSeconds, 8)
	if h.ready != "" {
		container.ReadinessProbe = httpProbe(h.ready, h.https, port, 1, 3)
	}
}

// setStaticProbes gives a static pod's container its probes. It keeps kubeadm's startup period for now, because a patched
// failureThreshold counts in it.
func (r *renderer) setStaticProbes(container *corev1.Container, h healthPaths) {
	port := intstr.FromString(probePortName)
	h.setProbes(container, port)
	seconds := ptr.Deref(r.node.timeouts.ControlPlaneComponentHealthCheckSeconds, 0)
	if seconds <= 0 {
		seconds = defaultStartupSeconds
	}
	container.StartupProbe = httpProbe(h.live, h.https, port, slowPeriodSeconds, (seconds-1)/slowPeriodSeconds+1)
}

func probesOf(container *corev1.Container) []*corev1.Probe {
	all := []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe}
	return slices.DeleteFunc(all, func(probe *corev1.Probe) bool { return probe == nil })
}

func (r *renderer) foldProbes(c *component) {
	static := c.static.Spec.Containers[0]
	c.container.StartupProbe, c.container.LivenessProbe, c.container.ReadinessProbe = static.StartupProbe, static.LivenessProbe, static.ReadinessProbe
	c.slowReadiness()
	if startup := static.StartupProbe; startup != nil && startup.PeriodSeconds == slowPeriodSeconds && startup.FailureThreshold > 0 {
		startup.PeriodSeconds = 1
		startup.FailureThreshold = min(startup.FailureThreshold, math.MaxInt32/slowPeriodSeconds) * slowPeriodSeconds
	}
	for _, probe := range probesOf(&c.container) {
		handlers := 0
		for _, isSet := range []bool{probe.Exec != nil, probe.GRPC != nil, probe.HTTPGet != nil, probe.TCPSocket != nil} {
			if isSet {
				handlers++
			}
		}
		if handlers != 1 {
			r.refuse(c.patchField, "leaves a probe of %s with %d handlers; give it one, and set the others to null", c.name, handlers)
		}
		if min(probe.InitialDelaySeconds, probe.TimeoutSeconds, probe.PeriodSeconds, probe.SuccessThreshold, probe.FailureThreshold) < 0 ||
			(probe.SuccessThreshold > 1 && probe != static.ReadinessProbe) {
			r.refuse(c.patchField, "leaves a probe of %s invalid; use no negative number, and a successThreshold only for readiness", c.name)
		}
		if grpc := probe.GRPC; grpc != nil {
			r.aimProbe(c, new(string), ptr.To(intstr.FromInt32(grpc.Port)))
		}
		if get := probe.HTTPGet; get != nil {
			r.aimProbe(c, &get.Host, &get.Port)
		}
		if socket := probe.TCPSocket; socket != nil {
			r.aimProbe(c, &socket.Host, &socket.Port)
		}
	}
}

// slowReadiness replaces kubeadm's readiness probe of every second, whose new connections are a large part of an idle
// tenant's CPU. The kubelet probes readiness as soon as the startup probe has passed, so a startup probe on the same path
// keeps the start as quick. A user's patch counts on kubeadm's probes, so it turns this off.
func (c *component) slowReadiness() {
	kubeadms, startup, readiness := c.unpatched.Spec.Containers[0], c.container.StartupProbe, c.container.ReadinessProbe
	if readiness == nil || startup == nil || !equality.Semantic.DeepEqual(readiness, kubeadms.ReadinessProbe) ||
		!equality.Semantic.DeepEqual(startup.ProbeHandler, kubeadms.StartupProbe.ProbeHandler) {
		return
	}
	readiness.PeriodSeconds = c.health.readySeconds
	if c.health.startsReady {
		startup.HTTPGet.Path = c.health.ready
	}
}

// aimProbe points a probe at its own container. The kubelet would dial a probe's host from the super node.
func (r *renderer) aimProbe(c *component, host *string, port *intstr.IntOrString) {
	switch *host {
	case "":
	case "127.0.0.1", "::1", "localhost":
		r.warn(c.patchField, "a probe's loopback host is replaced by the pod's address")
	default:
		r.refuse(c.patchField, "a probe's host would be dialled from the super cluster's node; remove the host")
	}
	*host = ""
	if port.StrVal == probePortName {
		*port = intstr.FromInt32(c.probePort)
	} else if !slices.ContainsFunc(c.container.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port.IntVal }) {
		r.refuse(c.patchField, "probes a port on which %s does not listen; use %d", c.name, c.probePort)
	}
}

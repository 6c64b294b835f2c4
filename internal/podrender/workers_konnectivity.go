package podrender

import (
	"cmp"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

const (
	konnectivityField = "spec.workers.external.konnectivity"
	konnectivityTag   = "v0.36.0"
	// konnectivityServers is fixed, so that agents know when they have found all, and no rollout of machines touches a tunnel.
	konnectivityServers = 2
)

func (r *renderer) konnectivityImage(program string) string {
	return r.mirrored("") + "/kas-network-proxy/proxy-" + program + ":" + konnectivityTag
}

// Konnectivity renders the servers, on the nodes that a control plane pod may use, and names the agents' image.
// Of the input, only the NestedCluster, the mirror and the limits count.
func Konnectivity(in Input, beside *corev1.Pod) (servers *Auxiliary, agentImage string, _ error) {
	const server, client, kubeconfig = "konnectivity-server", "konnectivity-reviewer", "kubeconfig"
	spec := in.NestedCluster.Spec
	settings := spec.Workers.External.Konnectivity
	r := besideControlPlane(names.Konnectivity, in, beside)
	proxyCA := pki.SignerFile(pki.FrontProxyCA)
	cert := func(file string) string { return path.Join(agentconfig.CertDir, file) }
	c := &component{name: names.Konnectivity, container: corev1.Container{
		Name: names.Konnectivity, Image: cmp.Or(settings.ServerImage, r.konnectivityImage("server")),
		Command: flags{
			{"mode", "http-connect"}, {"proxy-strategies", "destHost,default"}, {"server-count", strconv.Itoa(konnectivityServers)},
			{"server-port", strconv.Itoa(names.TunnelPort)}, {"server-ca-cert", cert(proxyCA)},
			{"server-cert", cert(server + ".crt")}, {"server-key", cert(server + ".key")},
			{"agent-port", strconv.Itoa(names.KonnectivityPort)}, {"cluster-cert", cert(server + ".crt")}, {"cluster-key", cert(server + ".key")},
			{"agent-namespace", metav1.NamespaceSystem}, {"agent-service-account", phases.KonnectivityAgent},
			{"authentication-audience", phases.KonnectivityServer}, {"kubeconfig", path.Join(agentconfig.Dir, kubeconfig)},
			// Every agent's token is reviewed when a server starts.
			{"kubeconfig-qps", "50"}, {"kubeconfig-burst", "100"},
			// The defaults would keep choosing a dead worker's agent for an hour.
			{"keepalive-time", "10s"}, {"backend-dial-timeout", "6s"},
		}.command("/proxy-server"),
		Ports: []corev1.ContainerPort{
			{Name: "tunnel", ContainerPort: names.TunnelPort, Protocol: corev1.ProtocolTCP},
			{Name: names.KonnectivityPortName, ContainerPort: names.KonnectivityPort, Protocol: corev1.ProtocolTCP},
		},
		Resources: r.resources(names.Konnectivity, "", corev1.ResourceRequirements{}),
	}}
	// Its /readyz waits for an agent, which could then not reach it.
	healthPaths{live: "/healthz", ready: "/healthz"}.setProbes(&c.container, intstr.FromInt32(8092))
	for _, probe := range probesOf(&c.container) {
		probe.SuccessThreshold = 1
	}
	c.mount(agentconfig.Dir, true, corev1.Volume{Name: "config", VolumeSource: annotationVolume(kubeconfig)})
	c.mount(agentconfig.CertDir, true, r.certVolume(c.name, "ca.crt", proxyCA, server+".crt", server+".key", client+".crt", client+".key"))
	r.checkImage(konnectivityField+".serverImage", c.container.Image)

	config := r.kubeconfigText(konnectivityField, hostPort(names.ServiceDNS(names.EndpointService, r.namespace), names.EndpointPort), cert("ca.crt"), cert(client))
	servers = r.auxiliary(names.Konnectivity, "", c, config,
		pki.Request{Name: server, CommonName: server, SANs: []string{r.san("spec.controlPlaneEndpoint.host", spec.ControlPlaneEndpoint.Host)}},
		pki.Request{Name: client, CommonName: phases.KonnectivityServer})
	servers.Replicas, servers.Pod.Labels[infrav1.ServingLabel] = konnectivityServers, "true"
	servers.Pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: onSameNodeAs(map[string]string{infrav1.PodLabel: names.Konnectivity}),
	}
	// The agents run on the tenant's own machines, where the operator sets no limits.
	r.in.Policy, agentImage = nil, cmp.Or(settings.AgentImage, r.konnectivityImage("agent"))
	r.checkImage(konnectivityField+".agentImage", agentImage)
	return servers, agentImage, r.verdict()
}

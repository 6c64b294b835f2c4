package podrender

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

// agent returns the vn-agent, the one container that the user's configuration cannot touch, and the only one with a token.
func (r *renderer) agent(config corev1.VolumeSource) *component {
	leaves := []string{agentconfig.ClientCert, agentconfig.ServerCert}
	ports := []corev1.ContainerPort{{Name: names.AgentPortName, ContainerPort: names.AgentPort, Protocol: corev1.ProtocolTCP}}
	if r.in.Metrics {
		leaves = append(leaves, agentconfig.MetricsCert)
		ports = append(ports, corev1.ContainerPort{Name: names.MetricsPortName, ContainerPort: names.MetricsPort, Protocol: corev1.ProtocolTCP})
	}
	c := r.ownProgram(names.Agent, config, leaves...)
	c.container.Ports, c.container.Env = ports, runtimeEnv(&c.container)
	// It is ready once it has started. A probe each second would be most of what an idle agent does.
	port := intstr.FromInt32(names.AgentPort)
	healthPaths{live: "/healthz", https: true}.setProbes(&c.container, port)
	c.container.StartupProbe = httpProbe("/healthz", true, port, 1, defaultStartupSeconds)
	return c
}

func (r *renderer) recordVolume() corev1.VolumeSource {
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: r.host},
		Items: []corev1.KeyToPath{
			{Key: agentconfig.ConfigKey, Path: agentconfig.ConfigKey},
			{Key: agentconfig.AccessKey, Path: agentconfig.AccessKey},
		},
	}}
}

// ownProgram returns a component that runs a command of the provider's image, with its configuration, certificates and
// token.
func (r *renderer) ownProgram(command string, config corev1.VolumeSource, leaves ...string) *component {
	c := &component{name: command, container: corev1.Container{
		Name: command, Image: r.in.AgentImage, Args: []string{command}, Resources: r.resources(command, "", corev1.ResourceRequirements{}),
	}}
	files := []string{"ca.crt"}
	for _, leaf := range leaves {
		files = append(files, leaf+".crt", leaf+".key")
	}
	c.mount(agentconfig.Dir, true, corev1.Volume{Name: command + "-config", VolumeSource: config})
	c.mount(agentconfig.CertDir, true, r.certVolume(command, files...))
	c.mount("/var/run/secrets/kubernetes.io/serviceaccount", true, tokenVolume(command))
	return c
}

// certVolume returns a volume with the given files of the certificate directory.
func (r *renderer) certVolume(container string, files ...string) corev1.Volume {
	var certs []corev1.KeyToPath
	for _, name := range files {
		certs = append(certs, corev1.KeyToPath{Key: pki.SecretKey(name), Path: name})
	}
	return r.secretVolume(container+"-certs", certs)
}

// tokenVolume returns for one container what automountServiceAccountToken would give every container of the pod.
func tokenVolume(container string) corev1.Volume {
	return corev1.Volume{Name: container + "-token", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: corev1.ServiceAccountTokenKey, ExpirationSeconds: ptr.To[int64](3600)}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
				Items:                []corev1.KeyToPath{{Key: corev1.ServiceAccountRootCAKey, Path: corev1.ServiceAccountRootCAKey}},
			}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{
				Path:     corev1.ServiceAccountNamespaceKey,
				FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"},
			}}}},
		},
	}}}
}

func (r *renderer) agentNode(defaultTaints ...corev1.Taint) agentconfig.Node {
	machine := r.in.Machine
	return agentconfig.Node{
		Name:       machine.Name,
		ProviderID: names.ProviderID(r.in.NestedCluster.Spec.TenantID, machine.Name),
		Version:    machine.Spec.Version,
		Labels:     r.nodeLabels(),
		Taints:     r.taints(defaultTaints),
	}
}

func (r *renderer) agentConfig(api, controllers []*component) agentconfig.Config {
	config := agentconfig.Config{
		Namespace: r.namespace, Host: r.host, APIServerPort: r.apiServerPort,
		Node: r.agentNode(corev1.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}),
	}
	config.Node.AddressType, config.Node.NameOnly = preferredAddressType(api[len(api)-1]), r.externalWorkers()
	if r.virtualWorkers() {
		config.DaemonNamespace, config.Node.Annotations = names.WorkloadNamespace(r.namespace), map[string]string{infrav1.RunsDaemonsAnnotation: "true"}
	}
	describe := func(pod string, components []*component) {
		for _, c := range components {
			container := c.container
			described := agentconfig.Component{Pod: pod, Container: corev1.Container{
				Name: container.Name, Image: container.Image, Command: container.Command, Resources: container.Resources, Ports: container.Ports,
			}}
			described.HoldsSharedKey = r.holdsSharedKey(c, api[len(api)-1])
			if r.in.Metrics {
				described.MetricsPort = c.probePort
			}
			config.Components = append(config.Components, described)
		}
	}
	describe(names.APIPod, api)
	describe(names.ControllersPod, controllers)
	return config
}

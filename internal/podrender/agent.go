package podrender

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/pki"
)

// agent is the one container that the user's configuration cannot touch, and the only one with a token.
func (r *renderer) agent() *component {
	c := &component{name: names.Agent, container: corev1.Container{
		Name:      names.Agent,
		Image:     r.in.AgentImage,
		Args:      []string{names.Agent},
		Ports:     []corev1.ContainerPort{{Name: names.AgentPortName, ContainerPort: names.AgentPort, Protocol: corev1.ProtocolTCP}},
		Resources: r.resources(names.Agent, "", corev1.ResourceRequirements{}),
	}}
	healthPaths{live: "/healthz", ready: "/healthz", https: true}.setProbes(&c.container, intstr.FromInt32(names.AgentPort))

	c.mount(agentconfig.Dir, true, corev1.Volume{Name: names.Agent + "-config", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: r.host},
			Items: []corev1.KeyToPath{
				{Key: agentconfig.ConfigKey, Path: agentconfig.ConfigKey},
				{Key: agentconfig.AccessKey, Path: agentconfig.AccessKey},
			},
		},
	}})
	var certs []corev1.KeyToPath
	for _, name := range []string{
		"ca.crt", agentconfig.ClientCert + ".crt", agentconfig.ClientCert + ".key", agentconfig.ServerCert + ".crt", agentconfig.ServerCert + ".key",
	} {
		certs = append(certs, corev1.KeyToPath{Key: pki.SecretKey(name), Path: name})
	}
	c.mount(agentconfig.CertDir, true, r.secretVolume(names.Agent+"-certs", certs))
	c.mount("/var/run/secrets/kubernetes.io/serviceaccount", true, tokenVolume())
	return c
}

// tokenVolume is what automountServiceAccountToken would give every container of the pod.
func tokenVolume() corev1.Volume {
	return corev1.Volume{Name: names.Agent + "-token", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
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

func (r *renderer) agentConfig(api, controllers []*component) agentconfig.Config {
	machine := r.in.Machine
	config := agentconfig.Config{
		Namespace:     r.namespace,
		Host:          r.host,
		APIServerPort: r.apiServerPort,
		Node: agentconfig.Node{
			Name:        machine.Name,
			ProviderID:  names.ProviderID(r.in.NestedCluster.Spec.TenantID, machine.Name),
			Version:     machine.Spec.Version,
			Labels:      r.nodeLabels(),
			Taints:      r.taints(),
			AddressType: preferredAddressType(api[len(api)-1]),
		},
	}
	describe := func(pod string, components []*component) {
		for _, c := range components {
			container := c.container
			config.Components = append(config.Components, agentconfig.Component{Pod: pod, Container: corev1.Container{
				Name: container.Name, Image: container.Image, Command: container.Command, Resources: container.Resources, Ports: container.Ports,
			}})
		}
	}
	describe(names.APIPod, api)
	describe(names.ControllersPod, controllers)
	return config
}

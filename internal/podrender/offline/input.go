package offline

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/policy"
)

// Stand-ins for what only a running management cluster would decide.
const (
	defaultVersion  = "v1.34.3"
	standInTenantID = "00000000"
	machineSuffix   = "-xxxxx"
)

// clusterSpec is what rendering needs of a Cluster's spec, in either API version.
type clusterSpec struct {
	ClusterNetwork       clusterv1.ClusterNetwork `json:"clusterNetwork"`
	ControlPlaneEndpoint clusterv1.APIEndpoint    `json:"controlPlaneEndpoint"`
	ControlPlaneRef      reference                `json:"controlPlaneRef"`
	InfrastructureRef    reference                `json:"infrastructureRef"`
	Topology             struct {
		Version string `json:"version"`
	} `json:"topology"`
}

// input gathers what the manager would have for the first machine, but for its files.
func (j *job) input() (podrender.Input, bool) {
	spec, ok := j.controlPlaneSpec()
	if !ok {
		return podrender.Input{}, false
	}
	config, ok := j.kubeadmConfig(spec.KubeadmConfigSpec)
	if !ok {
		return podrender.Input{}, false
	}
	meta, clusterValues := j.cluster()
	settings := j.machineSettings(cmp.Or(spec.MachineTemplate.Spec.InfrastructureRef.Name, spec.MachineTemplate.InfrastructureRef.Name))
	settings.Placement = policy.BuiltIn(j.opts.ImageMirror).Place(settings.Placement) // only the manager knows what the policy refuses
	return podrender.Input{
		Cluster: &clusterv1.Cluster{
			ObjectMeta: meta,
			Spec:       clusterv1.ClusterSpec{ClusterNetwork: clusterValues.ClusterNetwork, ControlPlaneEndpoint: clusterValues.ControlPlaneEndpoint},
		},
		NestedCluster: j.nestedCluster(meta, clusterValues),
		Machine: &clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: j.name() + machineSuffix},
			Spec:       clusterv1.MachineSpec{Version: j.version(cmp.Or(spec.Version, clusterValues.Topology.Version))},
		},
		Settings:      settings,
		Config:        config,
		Init:          true,
		SuperIPFamily: corev1.IPv4Protocol,
		AgentImage:    cmp.Or(j.opts.AgentImage, "capn"),
		ImageMirror:   j.opts.ImageMirror,
	}, true
}

func (j *job) name() string { return cmp.Or(j.controlPlane.Metadata.Name, "control-plane") }

func (j *job) version(configured string) string {
	if j.controlPlane.variables.in(configured) {
		configured = ""
	}
	if j.opts.KubernetesVersion == "" && configured == "" {
		j.warn("version: not set, so %s stands in; choose another with --kubernetes-version", defaultVersion)
	}
	return cmp.Or(j.opts.KubernetesVersion, configured, defaultVersion)
}

func (j *job) cluster() (metav1.ObjectMeta, clusterSpec) {
	meta := metav1.ObjectMeta{Namespace: cmp.Or(j.controlPlane.Metadata.Namespace, metav1.NamespaceDefault), Name: j.name()}
	m := j.findCluster()
	if m == nil {
		j.warn("Cluster: none in the input uses this control plane, so one with kubeadm's default networks stands in")
		return meta, clusterSpec{}
	}
	meta.Name = cmp.Or(m.Metadata.Name, meta.Name)
	object, _ := read[withSpec[clusterSpec]](j, m)
	spec := object.Spec
	for _, ranges := range []*clusterv1.NetworkRanges{&spec.ClusterNetwork.Services, &spec.ClusterNetwork.Pods} {
		ranges.CIDRBlocks = slices.DeleteFunc(ranges.CIDRBlocks, m.variables.in)
	}
	if m.variables.in(spec.Topology.Version) {
		spec.Topology.Version = ""
	}
	return meta, spec
}

// findCluster returns the Cluster that names the control plane, or else the only one that names none.
func (j *job) findCluster() *manifest {
	var unbound manifests
	for _, m := range j.all.beside(j.controlPlane, clusterKind) {
		object, _, _ := decode[withSpec[clusterSpec]](m, m.json)
		switch name := object.Spec.ControlPlaneRef.Name; {
		case name == "":
			unbound = append(unbound, m)
		case name == j.controlPlane.Metadata.Name && j.controlPlane.Kind == controlPlaneKind:
			return m
		}
	}
	return unbound.namedOrOnly(j.name())
}

func (j *job) nestedCluster(cluster metav1.ObjectMeta, clusterValues clusterSpec) *infrav1.NestedCluster {
	nested := &infrav1.NestedCluster{ObjectMeta: cluster}
	if m := j.all.beside(j.controlPlane, nestedClusterKind).namedOrOnly(cmp.Or(clusterValues.InfrastructureRef.Name, cluster.Name)); m != nil {
		object, _ := read[withSpec[json.RawMessage]](j, m)
		nested.Name = m.Metadata.Name
		nested.Spec, _ = readStrictly[infrav1.NestedClusterSpec](j, m, object.Spec)
	} else {
		j.warn("NestedCluster: not in the input, so a default one stands in")
	}
	spec := &nested.Spec
	j.refuse(podrender.CheckWorkersEndpoint(spec.ClusterSettings, cmp.Or(spec.ControlPlaneEndpoint.Host, clusterValues.ControlPlaneEndpoint.Host, spec.Endpoint.Host)))
	spec.TenantID = cmp.Or(spec.TenantID, standInTenantID)
	spec.HostNamespace = cmp.Or(spec.HostNamespace, names.HostNamespace(nested.Namespace, nested.Name, spec.TenantID))
	spec.ControlPlaneEndpoint = cmp.Or(spec.ControlPlaneEndpoint,
		clusterv1.APIEndpoint{Host: names.ServiceDNS(names.EndpointService, spec.HostNamespace), Port: names.EndpointPort})
	return nested
}

func (j *job) machineSettings(name string) infrav1.MachineSettings {
	m := j.all.beside(j.controlPlane, machineTemplateKind).namedOrOnly(name)
	if m == nil {
		j.warn("NestedMachineTemplate: not in the input, so a default one stands in")
		return infrav1.MachineSettings{}
	}
	object, _ := read[withSpec[withTemplate[json.RawMessage]]](j, m)
	settings, _ := readStrictly[infrav1.MachineSettings](j, m, object.Spec.Template.Spec)
	return settings
}

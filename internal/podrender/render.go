package podrender

import (
	"cmp"
	"errors"
	"slices"

	"github.com/blang/semver/v4"
	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
)

// renderer holds what one call of ControlPlane has worked out so far. A step that finds a problem records it
// and carries on with a harmless value, so that the later steps can report theirs.
type renderer struct {
	report
	in      Input
	config  bootstrapv1.ClusterConfiguration
	node    nodeConfig
	version semver.Version
	network network

	host, namespace, certDir string
	// disk is every file that a container could be given, by its path on the machine that kubeadm would see.
	disk map[string]*file
	// secret is what becomes Machine.Files.
	secret pki.Files
	// ports maps each port that is taken to the component that listens on it.
	ports map[int32]string
	// apiServerPort is known once the API server is folded.
	apiServerPort int32
}

// ControlPlane renders one control plane machine. When it refuses the input, the error has one line for each
// problem, as "field: problem; remedy".
func ControlPlane(in Input) (*Machine, error) {
	if in.Cluster == nil || in.NestedCluster == nil || in.Machine == nil {
		return nil, errors.New("rendering needs a Cluster, a NestedCluster and a Machine")
	}
	r := newRenderer(in)
	r.checkMachineSettings()
	r.checkBootstrapSettings()
	if len(in.Settings.Capacity) > 0 {
		r.warn("NestedMachine.spec.capacity", "left out, since a control plane machine runs no workloads")
	}
	plan := r.certificatePlan()
	r.loadDisk(plan)
	patches := r.loadPatches()

	api := []*component{r.apiServer()}
	if r.localEtcd() {
		api = []*component{r.etcd(), api[0]}
	}
	controllers := []*component{r.controllerManager(), r.scheduler()}
	for _, c := range slices.Concat(api, controllers) {
		r.buildStaticPod(c)
		r.applyPatches(c, patches[c.name])
		r.fold(c)
	}
	r.checkLoopback(api)
	r.checkLoopback(controllers)

	machine := &Machine{
		APIPod:               r.apiPod(api),
		ControllersPod:       r.controllersPod(controllers),
		Service:              r.service(),
		Volume:               r.volume(),
		Certificates:         plan,
		ClusterConfiguration: r.clusterConfiguration(),
		Agent:                r.agentConfig(api, controllers),
		DNS:                  r.dns(),
		Workers:              r.workers(patches[dnsPatchTarget]),
		Files:                r.secret,
		OwnClientCAs:         true,
	}
	r.checkUnusedFiles()
	r.checkSecretSize(plan)
	if err := r.verdict(); err != nil {
		return nil, err
	}
	machine.Warnings = r.warnings
	return machine, nil
}

func newRenderer(in Input) *renderer {
	r := newPodRenderer(in)
	r.version = r.kubernetesVersion()
	r.network = r.clusterNetwork()
	r.certDir = r.directory("clusterConfiguration.certificatesDir", r.config.CertificatesDir, "/etc/kubernetes/pki")
	return r
}

// newPodRenderer returns a renderer that is enough for a pod that runs no component of Kubernetes.
func newPodRenderer(in Input) *renderer {
	// The result shares no memory with the input, since callers add to the pods.
	in.Config, in.Settings = *in.Config.DeepCopy(), *in.Settings.DeepCopy()
	AddToKubeadm(&in.Config.ClusterConfiguration, in.Settings)
	in.SuperIPFamily = cmp.Or(in.SuperIPFamily, corev1.IPv4Protocol)
	return &renderer{
		in:        in,
		config:    in.Config.ClusterConfiguration,
		node:      nodeConfigOf(in),
		host:      names.Host(in.Machine.Name),
		namespace: in.NestedCluster.Spec.HostNamespace,
		disk:      map[string]*file{},
		secret:    pki.Files{},
		ports:     map[int32]string{names.AgentPort: names.Agent, names.MetricsPort: names.Agent},
	}
}

func (r *renderer) localEtcd() bool { return !r.config.Etcd.External.IsDefined() }

// serviceDNS returns the DNS name of the machine's own Service.
func (r *renderer) serviceDNS() string { return names.ServiceDNS(r.host, r.namespace) }

// Package podrender turns a machine's kubeadm configuration into what runs it in the super cluster.
// It first builds kubeadm's four static pods, then folds them and the vn-agent into the machine's two pods.
// It needs no client, clock, environment or disk, and leaves its input alone.
//
// Start at ControlPlane in render.go. The prefix of a file's name says which of its stages the file belongs to:
//
//   - input_ reads and checks the settings, the network, the node's configuration and the bootstrap data's files.
//   - kubeadm_ builds what kubeadm would: the static pods and their patches, the certificates and kubeadm-config.
//   - container_ folds a static pod into a container, with its files, variables, probes and resources.
//   - machine_ puts the containers and the agent into the machine's pods, and adds its Service and its volume.
//   - workers_ renders what virtual and external workers need, including the auxiliaries.
//
// The files without a prefix serve every stage.
package podrender

import (
	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// Keys of the machine's record from which etcd reads its initial cluster at every start.
const (
	EtcdStateKey = "etcd-initial-cluster-state"
	EtcdPeersKey = "etcd-initial-cluster"
)

// EtcdVotesKey is the key that a record lacks while the machine's etcd member is a learner. The kubelet does not start the
// API server without it, which would exit on a learner's first answer and then be restarted ever more slowly.
const EtcdVotesKey = "etcd-member-is-promoted"

// Input is everything that a machine is rendered from. All of it comes from the management side.
type Input struct {
	Cluster       *clusterv1.Cluster
	NestedCluster *infrav1.NestedCluster
	Machine       *clusterv1.Machine
	Settings      infrav1.MachineSettings
	// Config is the spec of the Machine's KubeadmConfig.
	Config bootstrapv1.KubeadmConfigSpec
	// Init says whether Config's initConfiguration or its joinConfiguration applies.
	Init bool
	// Files are the decoded files of the bootstrap data by cleaned absolute path, the CAs among them.
	Files map[string][]byte
	// SecretFiles has the content of those AddedFiles that come from Secrets, by their paths.
	SecretFiles map[string][]byte
	// Staying names the other Machines that no rollout is about to replace.
	Staying []string
	// SuperIPFamily is the primary family of the super cluster's network.
	SuperIPFamily corev1.IPFamily
	// SuperServiceRanges are the super cluster's, which a tenant with virtual workers shares. Nil if they are not known.
	SuperServiceRanges []string
	AgentImage         string
	// ImageMirror, if set, stands in for registry.k8s.io.
	ImageMirror string
	// Metrics has the agent pass on the components' metrics.
	Metrics bool
	// Policy checks the images and the settings, and adds its placement. If it is nil, everything is allowed.
	Policy *policy.Policy
	// Admitted is true for pods that a policy has allowed before. They get its placement, and are not checked again.
	Admitted bool
}

// Machine is a rendered machine. It is stored as JSON in the machine's record, where later releases read it.
type Machine struct {
	APIPod         *corev1.Pod                   `json:"apiPod"`
	ControllersPod *corev1.Pod                   `json:"controllersPod"`
	Service        *corev1.Service               `json:"service"`
	Volume         *corev1.PersistentVolumeClaim `json:"volume,omitempty"`
	Certificates   pki.Plan                      `json:"certificates"`
	// ClusterConfiguration is the text of the tenant's kubeadm-config.
	ClusterConfiguration string `json:"clusterConfiguration"`
	// DNS is set for a tenant with virtual workers.
	DNS *translate.DNS `json:"dns,omitempty"`
	// Workers is set for a tenant with external workers.
	Workers *phases.Workers `json:"workers,omitempty"`
	// OwnClientCAs is false in a record whose components trust every certificate of a CA's chain for clients.
	OwnClientCAs bool `json:"ownClientCAs,omitempty"`
	// Warnings name each setting that was left out, as "field: reason".
	Warnings []string `json:"warnings,omitempty"`

	// Agent has a key of its own in the record.
	Agent agentconfig.Config `json:"-"`
	// Files are the machine's Secret without its leaf certificates: the CAs and service account keys under
	// pki.SecretKey, the kubeconfigs, and the user's files that a container mounts.
	Files pki.Files `json:"-"`
}

// WorkersType returns the type of workers of the tenant for which the machine was rendered.
func (m *Machine) WorkersType() infrav1.WorkersType {
	switch {
	case m.DNS != nil:
		return infrav1.WorkersVirtual
	case m.Workers != nil:
		return infrav1.WorkersExternal
	}
	return infrav1.WorkersNone
}

// Flag returns the value that a container of the api pod is given for a flag, or "".
func (m *Machine) Flag(container, name string) string {
	for _, c := range m.APIPod.Spec.Containers {
		if c.Name == container && len(c.Command) > 0 {
			parsed, _ := parseFlags(c.Command[1:])
			return parsed.value(name)
		}
	}
	return ""
}

package podrender

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// configAnnotation carries an auxiliary's configuration, so that the pod is all there is to keep.
const configAnnotation = "capn.cluster.x-k8s.io/config"

// Auxiliary is a worker's agent, the syncer or a konnectivity server: a pod that holds no state. Its Service and its Secret
// have one name.
type Auxiliary struct {
	Pod     *corev1.Pod
	Service *corev1.Service
	// Certificates are a server's, then a client's.
	Certificates pki.Plan
	// Replicas is zero for a pod without a Deployment.
	Replicas int32
	Warnings []string
}

// Capacity returns the resources that a worker with these settings offers.
func Capacity(settings infrav1.MachineSettings) corev1.ResourceList {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("16"), corev1.ResourceMemory: resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("256Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	maps.Copy(capacity, settings.Capacity)
	return capacity
}

// Worker renders a virtual worker. Of its KubeadmConfig, only the Node's labels and taints count.
func Worker(in Input) (*Auxiliary, error) {
	r := newPodRenderer(in)
	r.checkMachineSettings()
	r.warnOfHostSettings()
	if len(in.Config.Files) > 0 {
		r.warn("files", "left out, since a virtual worker has no disk")
	}
	if in.Settings.Etcd != (infrav1.EtcdImage{}) {
		r.warn("NestedMachine.spec.etcd", "left out, since a worker runs no etcd")
	}
	if !equality.Semantic.DeepEqual(in.Settings.APIServer, infrav1.APIServerAdditions{}) {
		r.warn("NestedMachine.spec.apiServer", "left out, since a worker runs no API server")
	}
	if len(in.Settings.Sidecars) > 0 {
		r.warn(sidecarsField, "left out, since a worker runs no API server")
	}
	for _, name := range slices.Sorted(maps.Keys(in.Settings.Capacity)) {
		quantity, extended := in.Settings.Capacity[name], strings.Contains(string(name), "/")
		if _, whole := quantity.AsInt64(); !isLabel(string(name), "") || quantity.Sign() < 0 || !whole && (extended || name == corev1.ResourcePods) {
			r.refuse(item("NestedMachine.spec.capacity", string(name)), "is not a Node's capacity; give a resource's name and a positive quantity, whole for pods and devices")
		}
	}
	config := agentconfig.Config{
		Namespace: r.namespace, Host: r.host, Node: r.agentNode(),
		Worker: &agentconfig.Worker{Namespace: names.WorkloadNamespace(r.namespace), Capacity: Capacity(in.Settings)},
	}
	// Cluster API lifts this once it has labelled the Node.
	if !slices.ContainsFunc(config.Node.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&clusterv1.NodeUninitializedTaint) }) {
		config.Node.Taints = append(config.Node.Taints, clusterv1.NodeUninitializedTaint)
	}
	text, err := json.Marshal(config)
	worker := r.auxiliary(names.WorkerPod, names.WorkerAccount, r.agent(annotationVolume(agentconfig.ConfigKey)), text,
		pki.Request{Name: agentconfig.ServerCert, CommonName: in.Machine.Name, SANs: []string{in.Machine.Name}},
		pki.Request{Name: agentconfig.ClientCert, CommonName: "system:node:" + in.Machine.Name, Organization: []string{user.NodesGroup}})
	return worker, errors.Join(err, r.verdict())
}

// Syncer renders a tenant's syncer, on the nodes that one of its control plane pods may use.
func Syncer(nested *infrav1.NestedCluster, config translate.Config, beside *corev1.Pod, image string) (*Auxiliary, error) {
	r := besideControlPlane(names.Syncer, Input{NestedCluster: nested, AgentImage: image}, beside)
	c := r.ownProgram(names.Syncer, annotationVolume(translate.ConfigKey), translate.ClientCert, translate.ServerCert)
	c.container.Ports = []corev1.ContainerPort{{Name: "admission", ContainerPort: names.SyncerPort, Protocol: corev1.ProtocolTCP}}
	c.container.ReadinessProbe = httpProbe("/readyz", false, intstr.FromInt32(names.SyncerHealthPort), 1, 3)
	c.container.ReadinessProbe.SuccessThreshold = 1
	// The Service needs a moment to stop sending admission requests.
	c.container.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 2}}}
	text, err := json.Marshal(config)
	syncer := r.auxiliary(names.Syncer, names.SyncerAccount, c, text,
		pki.Request{Name: translate.ServerCert, CommonName: names.Syncer},
		// No RBAC rule that the tenant's administrators can delete stands between the syncer and its work.
		pki.Request{Name: translate.ClientCert, CommonName: "capn-syncer", Organization: []string{user.SystemPrivilegedGroup}})
	syncer.Replicas = 1
	syncer.Service.Spec.Ports = append(syncer.Service.Spec.Ports, corev1.ServicePort{Name: "metrics-api", Port: names.InClusterPort, TargetPort: intstr.FromString("admission")})
	return syncer, errors.Join(err, r.verdict())
}

func besideControlPlane(name string, in Input, pod *corev1.Pod) *renderer {
	in.Machine = &clusterv1.Machine{}
	in.Settings.Placement = infrav1.Placement{
		NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations,
		PriorityClassName: pod.Spec.PriorityClassName, RuntimeClassName: ptr.Deref(pod.Spec.RuntimeClassName, ""),
	}
	r := newPodRenderer(in)
	r.host = name
	return r
}

func (r *renderer) auxiliary(kind, account string, c *component, config []byte, server, client pki.Request) *Auxiliary {
	pod := r.pod(kind, []*component{c})
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, configAnnotation, string(config))
	pod.Spec.ServiceAccountName = account
	// The default five minutes on a lost node are as long as the tenant waits before it evicts a virtual node's pods.
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
			Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(20)),
		})
	}
	var ports []corev1.ServicePort
	for _, port := range c.container.Ports {
		ports = append(ports, corev1.ServicePort{Name: port.Name, Port: port.ContainerPort, TargetPort: intstr.FromString(port.Name)})
	}
	server.CA, server.Server, server.SANs = pki.ClusterCA, true, append(server.SANs, r.serviceDNS())
	client.CA, client.Client = pki.ClusterCA, true
	return &Auxiliary{
		Pod: pod, Warnings: r.warnings,
		Certificates: pki.Plan{Algorithm: bootstrapv1.EncryptionAlgorithmECDSAP256, Leaves: []pki.Request{server, client}},
		Service: &corev1.Service{ObjectMeta: r.objectMeta(r.host, map[string]string{infrav1.PodLabel: kind}), Spec: corev1.ServiceSpec{
			IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
			Selector:       map[string]string{infrav1.MachineLabel: r.host},
			Ports:          ports,
		}},
	}
}

func annotationVolume(file string) corev1.VolumeSource {
	return corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{{
		Path: file, FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.annotations['" + configAnnotation + "']"},
	}}}}
}

package podrender

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

const (
	// nonRoot is the user of distroless images.
	nonRoot int64 = 65532

	defaultShutdownDelay = 2 * time.Second
	maxShutdownDelay     = 5 * time.Minute
	// outliveSeconds is how long etcd and the egress proxy keep serving an API server that is shutting down after the default delay.
	outliveSeconds = 6
)

func (r *renderer) apiPod(components []*component) *corev1.Pod {
	apiServer := components[len(components)-1]
	delay, _ := time.ParseDuration(apiServer.flags.value("shutdown-delay-duration"))
	if r.externalWorkers() {
		components = append(slices.Clip(components), r.egressProxy())
	}
	if r.in.Settings.Placement.RuntimeClassName != "" {
		components = append(slices.Clip(components), &component{name: names.Relay, container: corev1.Container{
			Name: names.Relay, Image: r.in.AgentImage, Args: []string{names.Relay}, Resources: r.resources(names.Agent, "", corev1.ResourceRequirements{}),
		}})
	}
	pod := r.pod(names.APIPod, components)
	pod.Spec.Affinity.PodAntiAffinity = r.spreading()
	r.addSidecars(pod, apiServer)

	extraSeconds := int64((min(max(delay, defaultShutdownDelay), maxShutdownDelay) - defaultShutdownDelay) / time.Second)
	pod.Spec.TerminationGracePeriodSeconds = ptr.To(corev1.DefaultTerminationGracePeriodSeconds + extraSeconds)
	for i, container := range pod.Spec.Containers {
		if container.Name != names.APIServer {
			pod.Spec.Containers[i].Lifecycle = &corev1.Lifecycle{
				PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: outliveSeconds + extraSeconds}},
			}
		}
	}
	return pod
}

// spreading returns the anti-affinity that prefers a node without another replica. In a rollout there may be none, and it
// is then better to share one with a machine that is about to go.
func (r *renderer) spreading() *corev1.PodAntiAffinity {
	replicas := map[string]string{infrav1.TenantLabel: r.in.NestedCluster.Spec.TenantID, infrav1.PodLabel: names.APIPod}
	terms := onSameNodeAs(replicas)
	if len(r.in.Staying) > 0 {
		staying := onSameNodeAs(replicas)[0]
		byHost := metav1.LabelSelectorRequirement{Key: infrav1.MachineLabel, Operator: metav1.LabelSelectorOpIn}
		for _, machine := range r.in.Staying {
			byHost.Values = append(byHost.Values, names.Host(machine))
		}
		staying.PodAffinityTerm.LabelSelector.MatchExpressions = []metav1.LabelSelectorRequirement{byHost}
		terms = append(terms, staying)
	}
	if r.in.Machine.Spec.FailureDomain == "" { // KubeadmControlPlane has not spread it over the zones
		zone := onSameNodeAs(replicas)[0]
		zone.Weight, zone.PodAffinityTerm.TopologyKey = 50, corev1.LabelTopologyZone
		terms = append(terms, zone)
	}
	return &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms}
}

func (r *renderer) controllersPod(components []*component) *corev1.Pod {
	pod := r.pod(names.ControllersPod, append(slices.Clip(components), r.agent(r.recordVolume())))
	pod.Spec.ServiceAccountName = r.host
	pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: onSameNodeAs(map[string]string{
			infrav1.MachineLabel: r.host,
			infrav1.PodLabel:     names.APIPod,
		}),
	}
	return pod
}

func (r *renderer) pod(kind string, components []*component) *corev1.Pod {
	placement := r.in.Settings.Placement.DeepCopy()
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: r.objectMeta(names.Pod(r.host, kind), map[string]string{infrav1.PodLabel: kind}),
		Spec: corev1.PodSpec{
			Hostname:                     r.host,
			EnableServiceLinks:           ptr.To(false),
			AutomountServiceAccountToken: ptr.To(false),
			NodeSelector:                 placement.NodeSelector,
			Tolerations:                  placement.Tolerations,
			PriorityClassName:            placement.PriorityClassName,
			Affinity:                     &corev1.Affinity{NodeAffinity: r.zoneAffinity()},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:        ptr.To(true),
				RunAsUser:           ptr.To(nonRoot),
				RunAsGroup:          ptr.To(nonRoot),
				FSGroup:             ptr.To(nonRoot),
				FSGroupChangePolicy: ptr.To(corev1.FSGroupChangeOnRootMismatch),
				SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	pod.Labels, pod.Annotations = labels.Merge(r.in.Settings.PodMetadata.Labels, pod.Labels), maps.Clone(r.in.Settings.PodMetadata.Annotations)
	if placement.RuntimeClassName != "" {
		pod.Spec.RuntimeClassName = &placement.RuntimeClassName
	}
	for i := range r.in.Settings.ImagePullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: names.PullSecret(r.host, i)})
	}
	for _, c := range components {
		container := c.escaped()
		r.confine(&container)
		if container.Name == names.APIServer {
			// The official image sets this capability on the program's file, so it cannot be executed without.
			container.SecurityContext.Capabilities.Add = []corev1.Capability{"NET_BIND_SERVICE"}
		}
		pod.Spec.Containers = append(pod.Spec.Containers, container)
		pod.Spec.Volumes = append(pod.Spec.Volumes, c.volumes...)
	}
	allowLowPorts(pod)
	return pod
}

// confine gives a container what every container of the provider's pods has.
func (r *renderer) confine(container *corev1.Container) {
	container.ImagePullPolicy = r.pullPolicy()
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: ptr.To(false),
		ReadOnlyRootFilesystem:   ptr.To(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

// allowLowPorts lets a non-root process bind a port such as 443. The sysctl is per pod, and one of the safe ones.
func allowLowPorts(pod *corev1.Pod) {
	const firstUnprivileged = 1024
	lowest := int32(firstUnprivileged)
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			lowest = min(lowest, port.ContainerPort)
		}
	}
	if lowest < firstUnprivileged {
		pod.Spec.SecurityContext.Sysctls = []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: strconv.Itoa(int(lowest))}}
	}
}

func (r *renderer) objectMeta(name string, moreLabels map[string]string) metav1.ObjectMeta {
	own := map[string]string{infrav1.TenantLabel: r.in.NestedCluster.Spec.TenantID, infrav1.MachineLabel: r.host}
	return metav1.ObjectMeta{Name: name, Namespace: r.namespace, Labels: labels.Merge(own, moreLabels)}
}

func (r *renderer) zoneAffinity() *corev1.NodeAffinity {
	zone := r.in.Machine.Spec.FailureDomain
	if zone == "" {
		return nil
	}
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
		}}},
	}}
}

func onSameNodeAs(selector map[string]string) []corev1.WeightedPodAffinityTerm {
	return []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
		LabelSelector: &metav1.LabelSelector{MatchLabels: selector},
		TopologyKey:   corev1.LabelHostname,
	}}}
}

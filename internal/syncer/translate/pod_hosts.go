package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/capn-provider/capn/internal/etchosts"
)

const (
	// hostsName is that of the init container which writes a pod's /etc/hosts, and of the volume that holds the file.
	hostsName = "capn-hosts"
	// HelperPullSecret is in the workload namespace. It has the operator's credentials for Config.Helper, if it needs any.
	HelperPullSecret = "capn.registry"

	helperUser = 65532
)

// Helper is the provider's image, from which a pod may need an init container.
type Helper struct {
	Image string `json:"image"`
	// Private is true if HelperPullSecret exists.
	Private bool `json:"private,omitempty"`
}

func hostname(pod *corev1.Pod) string {
	name := strings.ReplaceAll(cmp.Or(pod.Spec.Hostname, pod.Name), ".", "-")
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-")
}

// hasFullName reports whether a kubelet would give the pod a name in the cluster's domain.
func hasFullName(pod *corev1.Pod) bool {
	return pod.Spec.Subdomain != "" && pod.Spec.HostnameOverride == nil
}

// hostnames gives a pod its names. The real kubelet would put the super cluster's namespace and domain in the pod's full
// name, and the pod's address is known only once it starts. So an init container rewrites /etc/hosts.
func (t *podTranslation) hostnames() {
	spec := &t.copied.Spec
	spec.Hostname, spec.HostnameOverride = hostname(t.pod), t.pod.Spec.HostnameOverride
	if !hasFullName(t.pod) {
		return
	}
	full := strings.Join([]string{spec.Hostname, t.pod.Spec.Subdomain, t.pod.Namespace, "svc", t.DNS.Domain}, ".")
	if ptr.Deref(t.pod.Spec.SetHostnameAsFQDN, false) {
		if spec.HostnameOverride = &full; len(full) > validation.DNS1123LabelMaxLength {
			t.refuse("spec.setHostnameAsFQDN: %s is longer than the %d characters that a host name may have; shorten the name or the subdomain", full, validation.DNS1123LabelMaxLength)
		}
	}
	if HasContainer(t.pod, hostsName) || slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == hostsName }) {
		t.refuse("spec: on a virtual node, a pod with a subdomain needs the name %s for itself; rename that container or volume", hostsName)
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if !slices.ContainsFunc(containers[i].VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == etchosts.Path }) {
				containers[i].VolumeMounts = append(containers[i].VolumeMounts, corev1.VolumeMount{Name: hostsName, MountPath: etchosts.Path, SubPath: etchosts.File})
			}
		}
	}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: hostsName, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	spec.InitContainers = slices.Insert(spec.InitContainers, 0, corev1.Container{
		Name: hostsName, Image: t.Helper.Image, ImagePullPolicy: corev1.PullIfNotPresent, Args: []string{etchosts.Command, full},
		VolumeMounts: []corev1.VolumeMount{{Name: hostsName, MountPath: etchosts.Dir}}, Resources: t.helperResources(),
		SecurityContext: &corev1.SecurityContext{
			RunAsUser: new(cmp.Or(t.DNS.User, helperUser)), RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}, SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	})
	if t.Helper.Private {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: HelperPullSecret})
	}
}

// AboutHelper reports whether an event about a copy is about the init container that writes /etc/hosts.
func AboutHelper(about corev1.ObjectReference) bool {
	return about.FieldPath == "spec.initContainers{"+hostsName+"}"
}

// helperResources are those of the pod's first container, cut to what the init container needs. So the pod's quality of
// service and its share of a quota stay as they are.
func (t *podTranslation) helperResources() corev1.ResourceRequirements {
	var own corev1.ResourceRequirements
	if containers := t.copied.Spec.Containers; len(containers) > 0 {
		own = containers[0].Resources
	}
	cut := func(list corev1.ResourceList) corev1.ResourceList {
		kept := corev1.ResourceList{}
		for name, most := range map[corev1.ResourceName]string{corev1.ResourceCPU: "500m", corev1.ResourceMemory: "64Mi", corev1.ResourceEphemeralStorage: "1Ei"} {
			if quantity, named := list[name]; named {
				kept[name] = slices.MinFunc([]resource.Quantity{quantity.DeepCopy(), resource.MustParse(most)}, func(a, b resource.Quantity) int { return a.Cmp(b) })
			}
		}
		return kept
	}
	resources := corev1.ResourceRequirements{Requests: cut(own.Requests), Limits: cut(own.Limits)}
	least := resource.MustParse("32Mi")
	if limit, limited := resources.Limits[corev1.ResourceMemory]; limited && limit.Cmp(least) < 0 && t.pod.Spec.Resources == nil {
		if resources.Limits[corev1.ResourceMemory] = least; resources.Requests.Memory().Equal(limit) {
			resources.Requests[corev1.ResourceMemory] = least
		}
	}
	return resources
}

// showHelperFailure says why a pod waits for the init container that it does not have in the tenant.
func showHelperFailure(pod, copied *corev1.Pod) {
	statuses := copied.Status.InitContainerStatuses
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == hostsName })
	if i < 0 || !hasFullName(pod) {
		return
	}
	var reason, message string
	switch state := statuses[i].State; {
	case state.Waiting != nil && state.Waiting.Message != "":
		reason, message = state.Waiting.Reason, InPodsWords(state.Waiting.Message, pod, copied)
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		reason, message = state.Terminated.Reason, fmt.Sprintf("it exited with code %d", state.Terminated.ExitCode)
	default:
		return
	}
	message = "The container " + hostsName + ", which writes the pod's /etc/hosts in the super cluster, has failed; tell the operator: " + message
	pod.Status.Message = cmp.Or(pod.Status.Message, message)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			waiting.Reason, waiting.Message = reason, message
		}
	}
}

// borrowsCredentials reports whether the kubelet would pull one of the pod's own images with the operator's credentials.
// Those are limited to the provider's repository, but a kubelet uses them for every name that begins like it.
func (c Config) borrowsCredentials(pod *corev1.Pod, image string) bool {
	if !c.Helper.Private || !hasFullName(pod) {
		return false
	}
	helper, helperErr := reference.ParseNormalizedNamed(c.Helper.Image)
	own, err := reference.ParseNormalizedNamed(image)
	return helperErr == nil && err == nil && own.Name() != helper.Name() && strings.HasPrefix(own.Name(), helper.Name())
}

const borrowedCredentials = "a pod with a subdomain cannot use an image whose name begins with that of the provider's own; copy the image to another repository"

// ErrNoHostnameOverride is for a pod whose copy the super cluster would store without its spec.hostnameOverride.
const ErrNoHostnameOverride = Refusal("spec: setHostnameAsFQDN and hostnameOverride need the feature HostnameOverride in the super cluster, " +
	"which Kubernetes has from version 1.35; remove the field, and use hostname -f for the pod's full name")

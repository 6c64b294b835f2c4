package translate

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capn-provider/capn/internal/names"
)

func (t *podTranslation) environment(container *corev1.Container) {
	// A kubelet lets the container's own variables win over those of Services.
	own := sets.New[string]()
	for _, source := range container.EnvFrom {
		for _, key := range t.Keys(source) {
			own.Insert(source.Prefix + key)
		}
		if ref := source.ConfigMapRef; ref != nil {
			t.name(&ref.Name)
		}
		if ref := source.SecretRef; ref != nil {
			t.name(&ref.Name)
		}
	}
	for i, variable := range container.Env {
		own.Insert(variable.Name)
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			t.name(&from.ConfigMapKeyRef.Name)
		case from.SecretKeyRef != nil:
			t.name(&from.SecretKeyRef.Name)
		case from.FieldRef != nil:
			if value, known := field(t.pod, t.NodeIP, from.FieldRef.FieldPath); known {
				// The kubelet expands $(NAME) in a plain value.
				container.Env[i] = corev1.EnvVar{Name: variable.Name, Value: strings.ReplaceAll(value, "$", "$$")}
			}
		}
	}
	if t.linkBytes > maxPodBytes { // the pod will be refused, and further containers would only fill the syncer's memory
		return
	}
	links := slices.DeleteFunc(t.serviceLinks(), func(link corev1.EnvVar) bool { return own.Has(link.Name) })
	for _, link := range links {
		t.linkBytes += link.Size()
	}
	container.Env = append(links, container.Env...)
}

// serviceLinks returns the variables that name Services. They always name the tenant's API, which hides each variable that
// would name the super cluster's.
func (t *podTranslation) serviceLinks() []corev1.EnvVar {
	services := map[string]corev1.ServiceSpec{"kubernetes": {
		ClusterIP: t.APIAddress, Ports: []corev1.ServicePort{{Name: "https", Port: names.InClusterPort, Protocol: corev1.ProtocolTCP}},
	}}
	for _, service := range t.Services {
		if ptr.Deref(t.pod.Spec.EnableServiceLinks, true) && net.ParseIP(service.Spec.ClusterIP) != nil && service.Name != "kubernetes" {
			services[service.Name] = service.Spec
		}
	}
	var links []corev1.EnvVar
	for _, name := range slices.Sorted(maps.Keys(services)) {
		add := func(suffix, value string) {
			links = append(links, corev1.EnvVar{Name: strings.ToUpper(strings.ReplaceAll(name+"_"+suffix, "-", "_")), Value: value})
		}
		address := services[name].ClusterIP
		add("SERVICE_HOST", address)
		for i, port := range services[name].Ports {
			number, protocol := strconv.Itoa(int(port.Port)), strings.ToLower(string(port.Protocol))
			url, stem := protocol+"://"+net.JoinHostPort(address, number), "PORT_"+number+"_"+protocol
			if i == 0 {
				add("SERVICE_PORT", number)
				add("PORT", url)
			}
			if port.Name != "" {
				add("SERVICE_PORT_"+port.Name, number)
			}
			add(stem, url)
			add(stem+"_PROTO", protocol)
			add(stem+"_PORT", number)
			add(stem+"_ADDR", address)
		}
	}
	return links
}

// field returns the downward API's value in the tenant. The pod's addresses are left to the real kubelet.
func field(pod *corev1.Pod, nodeIP, path string) (value string, known bool) {
	path, key, subscripted := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	if entries, isMap := map[string]map[string]string{"metadata.labels": pod.Labels, "metadata.annotations": pod.Annotations}[path]; isMap {
		if subscripted {
			return entries[key], true
		}
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			lines = append(lines, fmt.Sprintf("%s=%q", key, entries[key]))
		}
		return strings.Join(lines, "\n"), true
	}
	value, known = map[string]string{
		"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "metadata.uid": string(pod.UID),
		"spec.nodeName": pod.Spec.NodeName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.hostIP": nodeIP, "status.hostIPs": nodeIP,
	}[path]
	return value, known
}

// downwardKey returns the annotation of a copy from which a file of the downward API is fed, so that it follows changes.
func downwardKey(path string) string { return "field." + domain + hashed("path", path) }

func downwardAnnotations(pod *corev1.Pod) map[string]string {
	annotations := map[string]string{}
	for _, source := range projections(pod) {
		for _, file := range ptr.Deref(source.DownwardAPI, corev1.DownwardAPIProjection{}).Items {
			if ref := file.FieldRef; ref != nil {
				annotations[downwardKey(ref.FieldPath)], _ = field(pod, "", ref.FieldPath)
			}
		}
	}
	return annotations
}

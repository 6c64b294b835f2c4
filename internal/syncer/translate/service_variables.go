package translate

import (
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/capn-provider/capn/internal/names"
)

// A kubelet gives a starting container variables that name Services, and lets all of the container's own win over them.
// A copy gets the same from a ConfigMap that comes first in its envFrom. Each namespace has two, which are named like the copies
// of ConfigMaps with these names. No ConfigMap of a tenant can have them.
const (
	// ServiceVariables names the tenant's API and the namespace's Services.
	ServiceVariables = "variables for Services"
	// APIVariables names only the API. It is for pods with enableServiceLinks: false.
	APIVariables = "variables for the API"
)

// variablesAnnotation holds the "namespace/name" of one of those ConfigMaps. With an OriginAnnotation, the syncer that a
// new one replaces would delete the ConfigMap as an orphan.
const variablesAnnotation = domain + "variables"

// VariablesKey returns the tenant's namespace and the name above, if the object is one of those ConfigMaps.
func VariablesKey(object metav1.Object) (types.NamespacedName, bool) {
	namespace, name, ok := strings.Cut(object.GetAnnotations()[variablesAnnotation], "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, ok
}

// FirstSources names the ConfigMaps that come first in the envFrom of a copy's containers.
func FirstSources(copied *corev1.Pod) (configMaps []string) {
	for _, container := range Containers(copied) {
		if len(container.EnvFrom) > 0 && container.EnvFrom[0].ConfigMapRef != nil {
			configMaps = append(configMaps, container.EnvFrom[0].ConfigMapRef.Name)
		}
	}
	return configMaps
}

// VariablesOf returns the name of the ConfigMap from which a pod gets its variables for Services.
func VariablesOf(pod *corev1.Pod) string {
	if ptr.Deref(pod.Spec.EnableServiceLinks, true) {
		return ServiceVariables
	}
	return APIVariables
}

// Variables returns one of those ConfigMaps. It always names the tenant's API, which hides each
// variable that would name the super cluster's. It leaves off, and fits is false, at the size that a ConfigMap may have.
func (c Config) Variables(key types.NamespacedName, services []corev1.Service) (_ *corev1.ConfigMap, fits bool) {
	configMap := &corev1.ConfigMap{Data: map[string]string{}, ObjectMeta: metav1.ObjectMeta{
		Namespace: c.Namespace, Name: Name(key.Namespace, key.Name), Annotations: map[string]string{variablesAnnotation: key.String()},
	}}
	size := 0
	add := func(name, value string) {
		if size += len(name) + len(value); size <= corev1.MaxSecretSize {
			configMap.Data[name] = value
		}
	}
	for _, service := range services {
		if net.ParseIP(service.Spec.ClusterIP) != nil && service.Name != "kubernetes" {
			serviceVariables(service.Name, service.Spec, add)
		}
	}
	serviceVariables("kubernetes", corev1.ServiceSpec{
		ClusterIP: c.APIAddress, Ports: []corev1.ServicePort{{Name: "https", Port: names.InClusterPort, Protocol: corev1.ProtocolTCP}},
	}, add)
	return configMap, size <= corev1.MaxSecretSize
}

func serviceVariables(name string, spec corev1.ServiceSpec, yield func(name, value string)) {
	add := func(suffix, value string) {
		yield(strings.ToUpper(strings.ReplaceAll(name+"_"+suffix, "-", "_")), value)
	}
	add("SERVICE_HOST", spec.ClusterIP)
	for i, port := range spec.Ports {
		number, protocol := strconv.Itoa(int(port.Port)), strings.ToLower(string(port.Protocol))
		url, stem := protocol+"://"+net.JoinHostPort(spec.ClusterIP, number), "PORT_"+number+"_"+protocol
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
		add(stem+"_ADDR", spec.ClusterIP)
	}
}

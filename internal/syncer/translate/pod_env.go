package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// environment leaves whatever can change to the real kubelet, which reads it each time the container starts.
func (t *podTranslation) environment(container *corev1.Container) {
	services := corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: VariablesOf(t.pod)}}}
	container.EnvFrom = slices.Insert(container.EnvFrom, 0, services)
	for _, source := range container.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			t.name(&ref.Name)
		}
		if ref := source.SecretRef; ref != nil {
			t.name(&ref.Name)
		}
	}
	for i, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			t.name(&from.ConfigMapKeyRef.Name)
		case from.SecretKeyRef != nil:
			t.name(&from.SecretKeyRef.Name)
		case from.FieldRef != nil && canChange(from.FieldRef):
			follow(from.FieldRef)
		case from.FieldRef != nil:
			if value, known := field(t.pod, t.NodeIP, from.FieldRef.FieldPath); known {
				// The kubelet expands $(NAME) in a plain value.
				container.Env[i] = corev1.EnvVar{Name: variable.Name, Value: strings.ReplaceAll(value, "$", "$$")}
			}
		}
	}
}

func canChange(ref *corev1.ObjectFieldSelector) bool {
	return strings.HasPrefix(ref.FieldPath, "metadata.labels") || strings.HasPrefix(ref.FieldPath, "metadata.annotations")
}

// follow points a reference at the annotation in which the copy has the field of the tenant's pod.
func follow(ref *corev1.ObjectFieldSelector) {
	ref.FieldPath = "metadata.annotations['" + downwardKey(ref.FieldPath) + "']"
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

// downwardKey returns the annotation of a copy from which a file or a variable of the downward API is fed.
func downwardKey(path string) string { return "field." + domain + hashed("path", path) }

func downwardAnnotations(pod *corev1.Pod) map[string]string {
	annotations := map[string]string{}
	add := func(ref *corev1.ObjectFieldSelector) {
		annotations[downwardKey(ref.FieldPath)], _ = field(pod, "", ref.FieldPath)
	}
	for _, source := range projections(pod) {
		for _, file := range ptr.Deref(source.DownwardAPI, corev1.DownwardAPIProjection{}).Items {
			if file.FieldRef != nil {
				add(file.FieldRef)
			}
		}
	}
	for _, container := range Containers(pod) {
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.FieldRef != nil && canChange(from.FieldRef) {
				add(from.FieldRef)
			}
		}
	}
	return annotations
}

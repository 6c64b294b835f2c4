package translate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"
)

// volumes translates a pod's volumes. A claim's name stands in for that of its copy, which the syncer looks up afterwards.
func (t *podTranslation) volumes() {
	for i := range t.copied.Spec.Volumes {
		switch volume := &t.copied.Spec.Volumes[i]; {
		case volume.EmptyDir != nil:
		case volume.Image != nil:
			t.pull(fmt.Sprintf("spec.volumes[%d].image.pullPolicy", i), volume.Image.Reference, &volume.Image.PullPolicy)
		case volume.ConfigMap != nil:
			t.name(&volume.ConfigMap.Name)
		case volume.Secret != nil:
			t.name(&volume.Secret.SecretName)
		case volume.DownwardAPI != nil:
			downwardFiles(volume.DownwardAPI.Items)
		case volume.PersistentVolumeClaim != nil:
			t.name(&volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil: // the tenant's controller manager makes the claim
			claim := Name(t.pod.Namespace, ephemeral.VolumeClaimName(t.pod, volume))
			volume.VolumeSource = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		case volume.Projected != nil:
			for j := range volume.Projected.Sources {
				t.projection(fmt.Sprintf("spec.volumes[%d].projected.sources[%d]", i, j), &volume.Projected.Sources[j])
			}
		default:
			t.refuse("spec.volumes[%d]: a virtual node cannot mount this type; use emptyDir, configMap, secret, downwardAPI, projected, image or a claim", i)
		}
	}
}

// ClaimOf returns the name of the claim that one of a pod's volumes mounts. It is empty for other types of volume.
func ClaimOf(pod *corev1.Pod, volume *corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return ephemeral.VolumeClaimName(pod, volume)
	}
	return ""
}

func (t *podTranslation) projection(field string, source *corev1.VolumeProjection) {
	switch {
	case source.ConfigMap != nil:
		t.name(&source.ConfigMap.Name)
	case source.Secret != nil:
		t.name(&source.Secret.Name)
	case source.DownwardAPI != nil:
		downwardFiles(source.DownwardAPI.Items)
	case source.ServiceAccountToken != nil:
		token := source.ServiceAccountToken
		*source = corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: TokensName(t.pod)},
			Items:                []corev1.KeyToPath{{Key: tokenKey(token), Path: token.Path, Mode: tokenMode(t.copied)}},
		}}
	case *source != corev1.VolumeProjection{}:
		t.refuse("%s: a virtual node cannot project this type; use configMap, secret, downwardAPI or serviceAccountToken", field)
	}
}

// tokenMode returns the mode of a token's file, or nil for the volume's default. A kubelet uses 0600 if it knows who will
// read the token, and gives the file to that group or user. It gives a Secret's file only to the group, so a user other than
// root needs the file readable for all. That exposes nothing: all of the pod's containers are that user.
func tokenMode(pod *corev1.Pod) *int32 {
	security := ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	users := sets.New[int64]()
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		users.Insert(ptr.Deref(cmp.Or(ptr.Deref(container.SecurityContext, corev1.SecurityContext{}).RunAsUser, security.RunAsUser), -1))
	}
	switch {
	case security.FSGroup != nil, users.Equal(sets.New[int64](0)):
		return new(int32(0o600))
	case users.Len() == 1 && !users.Has(-1):
		return new(int32(0o644))
	}
	return nil
}

func downwardFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		if file.FieldRef != nil {
			follow(file.FieldRef)
		}
	}
}

// projections lists a pod's volumes of configuration as if all were projected.
func projections(pod *corev1.Pod) (sources []corev1.VolumeProjection) {
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.Projected != nil:
			sources = append(sources, volume.Projected.Sources...)
		case volume.ConfigMap != nil:
			sources = append(sources, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: volume.ConfigMap.LocalObjectReference}})
		case volume.Secret != nil:
			sources = append(sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: volume.Secret.SecretName}}})
		case volume.DownwardAPI != nil:
			sources = append(sources, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: volume.DownwardAPI.Items}})
		}
	}
	return sources
}

// Tokens returns the tokens that a pod asks for, by their keys in its Secret.
func Tokens(pod *corev1.Pod) map[string]corev1.ServiceAccountTokenProjection {
	tokens := map[string]corev1.ServiceAccountTokenProjection{}
	for _, source := range projections(pod) {
		if token := source.ServiceAccountToken; token != nil {
			tokens[tokenKey(token)] = *token
		}
	}
	return tokens
}

func tokenKey(token *corev1.ServiceAccountTokenProjection) string {
	return hashed("token", fmt.Sprintf("%q %d", token.Audience, ptr.Deref(token.ExpirationSeconds, 0)))
}

// Uses names the ConfigMaps and Secrets that a pod reads.
func Uses(pod *corev1.Pod) (configMaps, secrets []string) {
	maps, keys := sets.New[string](), sets.New[string]()
	for _, ref := range pod.Spec.ImagePullSecrets {
		keys.Insert(ref.Name)
	}
	for _, source := range projections(pod) {
		if source.ConfigMap != nil {
			maps.Insert(source.ConfigMap.Name)
		}
		if source.Secret != nil {
			keys.Insert(source.Secret.Name)
		}
	}
	for _, container := range Containers(pod) {
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef != nil {
				maps.Insert(source.ConfigMapRef.Name)
			}
			if source.SecretRef != nil {
				keys.Insert(source.SecretRef.Name)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				maps.Insert(from.ConfigMapKeyRef.Name)
			} else if from != nil && from.SecretKeyRef != nil {
				keys.Insert(from.SecretKeyRef.Name)
			}
		}
	}
	return sets.List(maps), sets.List(keys.Delete(""))
}

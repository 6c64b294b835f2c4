// Package pullsecret narrows registry credentials. Pull secrets and an image go in; a Docker configuration that a kubelet
// uses only for that image's repository comes out.
package pullsecret

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
)

type dockerConfig struct {
	Auths map[string]json.RawMessage `json:"auths"`
}

// ForImage returns the content of a Secret of type dockerconfigjson, or nil if none of the Secrets has credentials for the
// image. Like a kubelet, it passes over a Secret that it cannot decode, and prefers the entry that says most.
func ForImage(image string, secrets []*corev1.Secret) []byte {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return nil
	}
	for _, secret := range secrets {
		var config dockerConfig
		if secret.Type == corev1.SecretTypeDockercfg {
			_ = json.Unmarshal(secret.Data[corev1.DockerConfigKey], &config.Auths)
		} else {
			_ = json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config)
		}
		for _, key := range slices.Backward(slices.Sorted(maps.Keys(config.Auths))) {
			if matches(key, named) {
				text, _ := json.Marshal(dockerConfig{Auths: map[string]json.RawMessage{named.Name(): config.Auths[key]}}) // it was decoded from JSON
				return text
			}
		}
	}
	return nil
}

// matches applies a kubelet's rules. A key may be a URL, the labels of its host may be patterns, and its path is a prefix.
func matches(key string, image reference.Named) bool {
	host, prefix, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
	if strings.HasPrefix(prefix, "v1/") || strings.HasPrefix(prefix, "v2/") {
		prefix = prefix[len("v1/"):]
	}
	if host == "index.docker.io" {
		host = "docker.io"
	}
	sameHost, _ := path.Match(strings.ReplaceAll(host, ".", "/"), strings.ReplaceAll(reference.Domain(image), ".", "/"))
	return sameHost && strings.HasPrefix(reference.Path(image), prefix)
}

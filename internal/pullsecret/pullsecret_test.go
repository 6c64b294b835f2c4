package pullsecret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/pullsecret"
)

func TestCredentialsAreNarrowedToOneRepository(t *testing.T) {
	forKey := func(image, key string) string {
		return string(pullsecret.ForImage(image, []*corev1.Secret{
			{Type: corev1.SecretTypeDockercfg, Data: map[string][]byte{corev1.DockerConfigKey: []byte("damaged")}},
			{Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(`{"auths": {"` + key + `": {"auth": "right"}, "other.example": {"auth": "wrong"}}}`)}},
		}))
	}
	for _, key := range []string{"eu.registry.example", "*.registry.example", "https://eu.registry.example/v2/", "eu.registry.example/team"} {
		assert.JSONEq(t, `{"auths": {"eu.registry.example/team/capn": {"auth": "right"}}}`, forKey("eu.registry.example/team/capn:v1", key), key)
	}
	for _, key := range []string{"registry.example", "*.example", "eu.registry.example:5000", "eu.registry.example/others"} {
		assert.Empty(t, forKey("eu.registry.example/team/capn:v1", key), key)
	}
	assert.JSONEq(t, `{"auths": {"docker.io/team/capn": {"auth": "right"}}}`, forKey("team/capn:v1", "https://index.docker.io/v1/"))
}

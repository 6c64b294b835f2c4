package syncer_test

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/capn-provider/capn/internal/syncer"
)

func webhookConfiguration(t require.TestingT) *registrationv1.MutatingWebhookConfiguration {
	configuration := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "capn-syncer"}}
	tenant.get(t, configuration)
	return configuration
}

func webhookURL(t require.TestingT) string {
	return *webhookConfiguration(t).Webhooks[0].ClientConfig.URL
}

func setWebhookURL(t *testing.T, url string) {
	configuration := webhookConfiguration(t)
	configuration.Webhooks[0].ClientConfig.URL = &url
	require.NoError(t, tenant.Update(t.Context(), configuration))
}

// review asks the suite's webhook to admit a new Service named web, and returns the HTTP status.
func review(t require.TestingT, url, namespace string) int {
	caller, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: serving.LocalServingCAData}})
	require.NoError(t, err)
	response, err := caller.Post(url, "application/json", strings.NewReader(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"request": {"uid": "1", "operation": "CREATE", "namespace": "`+namespace+`", "object": {"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}}}}`))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestWebhookServesOnlyACallerWithTheSecret(t *testing.T) {
	namespace := newSerialNamespace(t)
	copied := copyOf(decode[corev1.Service](t, namespace, `{metadata: {name: web}}`))

	for _, path := range []string{"/services", "/services/", "/services/" + rand.Text()} {
		assert.Equal(t, http.StatusForbidden, review(t, admissionURL()+path, namespace), path)
	}
	assert.True(t, super.absent(copied))
	assert.Equal(t, http.StatusOK, review(t, webhookURL(t), namespace))
}

func TestWebhooksSecretChangesWithNoFailedWrite(t *testing.T) {
	namespace, withoutSecret := newSerialNamespace(t), admissionURL()+"/services"
	requireServed := func() { require.ErrorContains(t, probeWebhook(t), "spec.externalIPs") }

	t.Log("A syncer of the first release serves no other path, and is still there.")
	stopSyncer()
	setWebhookURL(t, withoutSecret)
	replaceSyncer(t, func(*syncer.Options) {})
	consistently(func() {
		requireServed()
		require.Equal(t, withoutSecret, webhookURL(t))
	})

	t.Log("Each syncer replaces the path that it finds, once the handover is over.")
	for range 2 {
		old := webhookURL(t)
		replaceSyncer(t, func(o *syncer.Options) { o.Handover = 2 * time.Second })
		eventually(t, func(c *assert.CollectT) {
			if assert.ErrorContains(t, probeWebhook(c), "spec.externalIPs", "it serves throughout") {
				require.NotEqual(c, old, webhookURL(c))
			}
		})
		consistently(requireServed)
		eventually(t, func(c *assert.CollectT) { require.Equal(c, http.StatusForbidden, review(c, old, namespace)) })
	}

	t.Log("A syncer accepts the secret that its successor chooses.")
	successors := withoutSecret + "/" + rand.Text()
	setWebhookURL(t, successors)
	consistently(func() {
		requireServed()
		require.Equal(t, successors, webhookURL(t))
	})
}

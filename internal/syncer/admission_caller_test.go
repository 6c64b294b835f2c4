package syncer

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAPIServersErrorIsRepeatedWithoutTheSecret(t *testing.T) {
	err := fmt.Errorf(`failed to call webhook: Post "https://syncer%s?timeout=10s": EOF`, newSecretPath())
	const want = `failed to call webhook: Post "https://syncer/services/REDACTED?timeout=10s": EOF`

	assert.Equal(t, want, inTenantsWords(err.Error(), client.ObjectKey{Namespace: "a", Name: "b"}))
	assert.EqualError(t, redactedError{err}, want)
}

// countedReads is a reader that finds every object empty.
type countedReads struct {
	client.Reader
	count int
}

func (r *countedReads) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	r.count++
	return nil
}

func TestCallersWithoutTheSecretCauseOnlySoManyReads(t *testing.T) {
	reads := &countedReads{}
	w := &serviceWebhook{syncer: &syncer{tenant: side{apiReader: reads}}, lookups: flowcontrol.NewTokenBucketRateLimiter(0.001, 2)}

	for range 5 {
		response := httptest.NewRecorder()
		w.ServeHTTP(response, httptest.NewRequest(http.MethodPost, newSecretPath(), http.NoBody))
		assert.Equal(t, http.StatusForbidden, response.Code)
	}

	assert.Equal(t, 2, reads.count)
}

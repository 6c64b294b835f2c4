package syncer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAPIServersErrorIsRepeatedWithoutTheSecret(t *testing.T) {
	err := fmt.Errorf(`failed to call webhook: Post "https://syncer%s?timeout=10s": EOF`, newSecretPath())
	const want = `failed to call webhook: Post "https://syncer/services/REDACTED?timeout=10s": EOF`

	assert.Equal(t, want, inTenantsWords(err.Error(), client.ObjectKey{Namespace: "a", Name: "b"}))
	assert.EqualError(t, redactedError{err}, want)
}

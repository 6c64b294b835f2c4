package supercluster

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

func TestCacheUnderABudgetGetsEachListInOneResponse(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "labelSelector=a", r.URL.RawQuery)
	}))
	defer server.Close()
	config := &rest.Config{Host: server.URL}
	new(budget).apply(config, &cache.Options{})
	caller, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	list := func(query string) error {
		response, err := caller.Get(server.URL + "?" + query)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}

	require.NoError(t, list("labelSelector=a&limit=500"))
	require.ErrorContains(t, list("labelSelector=a&continue=more"), "has split a list")
}

package supercluster_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/internal/supercluster"
)

func fetch(t *testing.T, answer http.HandlerFunc) (int, string, error) {
	server := httptest.NewServer(answer)
	defer server.Close()
	response, err := (&http.Client{Transport: supercluster.Distrust(100)(http.DefaultTransport)}).Get(server.URL)
	require.NoError(t, err)
	defer func() { assert.NoError(t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

func TestResponseEndsAtItsLimit(t *testing.T) {
	for size, want := range map[int]error{100: nil, 101: supercluster.ErrTooLarge} {
		_, body, err := fetch(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat("x", size)) })

		require.ErrorIs(t, err, want)
		assert.Len(t, body, 100)
	}
}

func TestRedirectIsNeitherFollowedNorQuoted(t *testing.T) {
	code, body, err := fetch(t, func(w http.ResponseWriter, r *http.Request) {
		if assert.Equal(t, "/", r.URL.Path) {
			http.Redirect(w, r, "/confidential", http.StatusFound)
		}
	})

	require.NoError(t, err)
	assert.Equal(t, http.StatusFound, code)
	assert.NotContains(t, body, "confidential")
}

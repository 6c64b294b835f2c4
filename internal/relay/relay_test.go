package relay_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/relay"
)

func TestRelayCarriesARequestAndEndsWithItsConnection(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer server.Close()
	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	ended := make(chan struct{})
	exec := func(ctx context.Context, _ client.ObjectKey, command []string, stdin io.Reader, stdout io.Writer) error {
		defer close(ended)
		return relay.Serve(ctx, command[2], stdin, stdout)
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return relay.Dial(ctx, exec, client.ObjectKey{}, port), nil
	}}

	response, err := (&http.Client{Transport: transport}).Get("http://pod")

	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusTeapot, response.StatusCode)
	transport.CloseIdleConnections()
	<-ended
}

package netprobe

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/kubeadm/pki/pkitest"
)

func TestHandshakeTellsTheServerFromAnotherAndFromNone(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	address, own := server.Listener.Addr().String(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	other := pkitest.NewCA(t, "other", nil).Files(pki.ClusterCA)[pki.SecretKey("ca.crt")]

	require.NoError(t, Handshake(t.Context(), address, own))
	require.ErrorContains(t, Handshake(t.Context(), address, other), "unknown authority")
	server.Close()
	require.ErrorContains(t, Handshake(t.Context(), address, own), "refused")
}

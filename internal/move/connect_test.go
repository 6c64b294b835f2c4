package move

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capn-provider/capn/internal/host"
)

// Any author can write a move Secret, and so choose the server.
func TestSourceIsNeitherFollowedElsewhereNorQuoted(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if assert.NotEqual(t, "/confidential", r.URL.Path) {
			http.Redirect(w, r, "/confidential", http.StatusFound)
		}
	}))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	transfer := Transfer{
		Source: SourceCredentials{Address: Address{Server: server.URL, CA: ca}},
		Target: host.Tenant{Client: fake.NewFakeClient(), Namespace: "host"},
	}

	_, err := transfer.connect(t.Context())

	require.ErrorContains(t, err, server.URL+": it answers with the HTTP status 302")
	assert.NotContains(t, err.Error(), "confidential")
}

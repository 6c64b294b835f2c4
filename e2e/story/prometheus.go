package story

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// StartPrometheus runs a real Prometheus with this configuration until the test ends. It does not wait for it to listen.
func StartPrometheus(t *testing.T, cache *tools.Cache, address, config string) promv1.API {
	t.Helper()
	program, err := cache.Prometheus(t.Context())
	require.NoError(t, err)
	dir := t.TempDir()
	configFile := filepath.Join(dir, "config")
	require.NoError(t, os.WriteFile(configFile, []byte(config), 0o600))
	Serve(t, program, "--config.file="+configFile, "--storage.tsdb.path="+dir, "--web.listen-address="+address)
	connection, err := api.NewClient(api.Config{Address: "http://" + address})
	require.NoError(t, err)
	return promv1.NewAPI(connection)
}

package story

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/sandbox"
)

// InstallLastRelease replaces the provider's manager, CRDs and RBAC with those of the last release. If the story ends
// before it has upgraded, the working tree's are installed again.
func (m Management) InstallLastRelease(t *testing.T) (upgrade func(*testing.T)) {
	require.NoError(t, m.Sandbox.PublishReleased(t.Context(), Tools(t)))
	upgraded := false
	t.Cleanup(func() {
		if !upgraded {
			require.NoError(t, m.Sandbox.Reinstall(context.Background(), sandbox.ProviderVersion))
		}
	})
	require.NoError(t, m.Sandbox.Reinstall(t.Context(), sandbox.ReleasedVersion))
	return func(t *testing.T) {
		m.Clusterctl(t, "upgrade", "apply", "--infrastructure", "nested:"+sandbox.ProviderVersion, "--wait-providers")
		upgraded = true
	}
}

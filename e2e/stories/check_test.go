package stories

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/check"
)

// runCheck runs "capn check", and returns its results by name.
func runCheck(t *testing.T, m story.Management, flags ...string) map[string]check.Result {
	out, err := exec.CommandContext(t.Context(), "bin/capn", append([]string{"check", "-o", "json", "--kubeconfig", m.KubeconfigFile()}, flags...)...).Output()
	var report check.Report
	require.NoError(t, json.Unmarshal(out, &report), "%v", err)
	assert.Equal(t, report.Passed, err == nil, "its exit code")
	results := map[string]check.Result{}
	for _, result := range report.Checks {
		t.Log(result)
		results[result.Name] = result
	}
	assert.NotContains(t, story.Run(t, "", m.Command("kubectl", "get", "namespaces,persistentvolumes")...), "capn-check")
	return results
}

func TestCheckPassesWhereTenantsWork(t *testing.T) {
	t.Parallel()

	results := runCheck(t, story.Connect(t))

	assert.Len(t, results, 11)
	for _, result := range results {
		assert.Equal(t, check.Passed, result.Status, result)
	}
}

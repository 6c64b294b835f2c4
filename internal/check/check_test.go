package check_test

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capn-provider/capn/internal/check"
	"github.com/capn-provider/capn/internal/testenv"
)

// interrupter ends a run as soon as a check begins.
type interrupter struct {
	*check.Printer
	at   string
	stop func()
}

func (i interrupter) Begin(name string) {
	if name == i.at {
		i.stop()
	}
}

// The cluster is an API server alone: it has no Cluster API, runs no pod, and finishes no deletion.
func TestEveryFailureHasItsCauseAndARemedy(t *testing.T) {
	env := &envtest.Environment{}
	config, err := testenv.Start(env)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	options := check.Options{DefaultImage: "example.com/capn:v1", KubernetesVersion: "v1.34.3", Timeout: 3 * time.Second}
	var out strings.Builder
	printer := &check.Printer{Results: &out, Progress: io.Discard, JSON: true}

	passed, err := check.Run(t.Context(), config, options, printer)

	require.NoError(t, err)
	require.NoError(t, printer.Finish(passed))
	var report check.Report
	require.NoError(t, json.Unmarshal([]byte(out.String()), &report))
	assert.False(t, report.Passed)
	lines := map[string]string{}
	for _, result := range report.Checks {
		lines[result.Name] = string(result.Status) + " " + result.Message
		assert.Equal(t, result.Status == check.Failed, result.Remedy != "", result.Name)
	}
	for name, want := range map[string]string{
		"Kubernetes": "^Passed", "Cluster API": "^Failed .*does not serve Cluster", "Namespace": "^Passed",
		"Provider's image": "^Failed Waiting for pod", "DNS": "^Skipped", "Cleanup": "^Failed namespace capn-check-",
	} {
		assert.Regexp(t, want, lines[name], name)
	}

	t.Run("an interrupted run deletes its namespace", func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())

		_, err := check.Run(ctx, config, options, interrupter{&check.Printer{Results: io.Discard}, "Provider's image", stop})

		require.ErrorIs(t, err, context.Canceled)
		api, err := client.New(config, client.Options{})
		require.NoError(t, err)
		var namespaces corev1.NamespaceList
		require.NoError(t, api.List(t.Context(), &namespaces))
		deleted := 0
		for _, namespace := range namespaces.Items {
			if strings.HasPrefix(namespace.Name, "capn-check-") && !namespace.DeletionTimestamp.IsZero() {
				deleted++
			}
		}
		assert.Equal(t, 2, deleted)
	})
}

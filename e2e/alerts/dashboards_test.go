package alerts

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type dashboard struct {
	Templating struct {
		List []struct{ Type, Name, Query, AllValue string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
}

var (
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	legendLabel = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

func TestEachPanelHasData(t *testing.T) {
	server, _ := watchFleet(t)
	// answer waits for the first scrape, and for the first evaluation of the rules.
	answer := func(t *testing.T, query string) (samples model.Vector) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			value, _, err := server.Query(t.Context(), query, time.Time{})
			require.NoError(c, err)
			samples, _ = value.(model.Vector)
			require.NotEmpty(c, samples)
		}, time.Minute, 200*time.Millisecond, query)
		return samples
	}
	// The tenant that is down has an alert, and every series that a healthy one has.
	chosen := map[string]string{"namespace": "default", "cluster": "down"}
	want := map[string]model.SampleValue{
		"Tenants": 10, "Available": 7, "Not available": 2, "Hibernated": 1, "etcd full": 1, "Fullest etcd databases": 0.81, "Control plane": 0,
	}
	files, err := filepath.Glob("../../config/monitoring/dashboard-*.json")
	require.NoError(t, err)

	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			var board dashboard
			require.NoError(t, json.Unmarshal(text, &board))
			variables := map[string]string{}
			expand := func(query string) string {
				return os.Expand(query, func(name string) string { return variables[name] })
			}
			for _, variable := range board.Templating.List {
				if variable.Type != "query" {
					continue
				}
				parts := labelValues.FindStringSubmatch(expand(variable.Query))
				require.NotNil(t, parts, variable.Query)
				assert.Contains(t, answer(t, parts[1]).String(), parts[2]+`="`+chosen[variable.Name]+`"`)
				variables[variable.Name] = cmp.Or(variable.AllValue, chosen[variable.Name])
			}
			require.NotEmpty(t, board.Panels)
			for _, panel := range board.Panels {
				require.NotEmpty(t, panel.Targets, panel.Title)
				for _, target := range panel.Targets {
					first := answer(t, expand(target.Expr))[0]
					for _, label := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
						assert.Contains(t, first.Metric, model.LabelName(label[1]), "the legend of %s", panel.Title)
					}
					if value, known := want[panel.Title]; known {
						assert.InDelta(t, float64(value), float64(first.Value), 0, panel.Title)
						delete(want, panel.Title)
					}
				}
			}
		})
	}
	assert.Empty(t, want, "no dashboard has these panels")
}

//go:build bench

package stories

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/stretchr/testify/assert"
)

var benchRounds = flag.Int("bench.rounds", 5, "how many times to take each measure")

// figures are a value from each round for each row, in the order of their first appearance.
type figures struct {
	rows   []string
	values map[string][]float64
	// limits has the greatest median that a row may have.
	limits map[string]float64
}

func (f *figures) add(row string, value float64) {
	if f.values[row] == nil {
		f.rows = append(f.rows, row)
	}
	f.values[row] = append(f.values[row], value)
}

// addLimited is add for a row that fails the benchmark if its median is above the limit.
func (f *figures) addLimited(row string, value, limit float64) {
	f.add(row, value)
	f.limits[row] = limit
}

func (f *figures) assertLimits(t *testing.T) {
	t.Helper()
	for row, limit := range f.limits {
		assert.LessOrEqual(t, median(f.values[row]), limit, "the median of: %s", row)
	}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (f *figures) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\n\tmedian\tleast\tmost\trounds")
	for _, row := range f.rows {
		values := slices.Sorted(slices.Values(f.values[row]))
		_, _ = fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.2f\t%d\n", row, values[len(values)/2], values[0], values[len(values)-1], len(values))
	}
	_ = table.Flush() // a Builder does not fail
	return text.String()
}

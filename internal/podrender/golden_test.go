package podrender_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/podrender"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGoldenMachines(t *testing.T) {
	for _, name := range []string{"plain", "hardened"} {
		t.Run(name, func(t *testing.T) {
			spec, err := os.ReadFile("testdata/" + name + ".yaml")
			require.NoError(t, err)
			machine := render(t, string(spec))

			got, err := yaml.Marshal(struct {
				*podrender.Machine
				Node       agentconfig.Node `json:"node"`
				SecretKeys []string         `json:"secretKeys"`
			}{machine, machine.Agent.Node, slices.Sorted(maps.Keys(machine.Files))})
			require.NoError(t, err)

			golden := "testdata/" + name + ".golden.yaml"
			if *update {
				require.NoError(t, os.WriteFile(golden, got, 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got), "if the change is intended, run go test with -update")
		})
	}
}

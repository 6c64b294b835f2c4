package story

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// WithRecipe adds a recipe's first block to the manifests. The pairs replace its example names with the story's.
func (n *Tenant) WithRecipe(t *testing.T, heading string, pairs ...string) *Tenant {
	t.Helper()
	for document := range strings.SplitSeq(strings.NewReplacer(pairs...).Replace(ManualBlocks(t, "recipes.md", heading, "yaml")[0]), "\n---\n") {
		if strings.HasPrefix(document, "kind: NestedMachineTemplate\n") {
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), n.Template))
		} else {
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), n.ControlPlane))
		}
	}
	return n
}

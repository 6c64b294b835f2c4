package story

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// RecipeBlocks returns the YAML blocks under a heading of docs/recipes.md.
func RecipeBlocks(t *testing.T, heading string) (blocks []string) {
	t.Helper()
	page, err := os.ReadFile("docs/recipes.md")
	require.NoError(t, err)
	_, section, found := strings.Cut(string(page), "\n## "+heading+"\n")
	require.True(t, found, "docs/recipes.md has no heading %q", heading)
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range yamlBlock.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// WithRecipe adds a recipe's first block to the manifests. The pairs replace its example names with the story's.
func (n *Tenant) WithRecipe(t *testing.T, heading string, pairs ...string) *Tenant {
	t.Helper()
	for document := range strings.SplitSeq(strings.NewReplacer(pairs...).Replace(RecipeBlocks(t, heading)[0]), "\n---\n") {
		if strings.HasPrefix(document, "kind: NestedMachineTemplate\n") {
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), n.Template))
		} else {
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), n.ControlPlane))
		}
	}
	return n
}

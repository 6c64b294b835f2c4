package groups

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryStoryIsInExactlyOneGroup(t *testing.T) {
	listed := slices.Concat(slices.Collect(maps.Values(readGroups(t)))...)

	assert.ElementsMatch(t, stories(t, "slow"), listed, "list A has the stories; give each of them one line in e2e/groups/groups.txt")
}

func TestQuickGroupIsWhatCIRuns(t *testing.T) {
	assert.ElementsMatch(t, stories(t), readGroups(t)["quick"], "a story is in the group quick exactly if it lacks the build tag slow")
}

// readGroups returns the stories of each group.
func readGroups(t *testing.T) map[string][]string {
	text, err := os.ReadFile("groups.txt")
	require.NoError(t, err)
	groups := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 0 && !strings.HasPrefix(line, "#") {
			require.Regexp(t, `^[a-z][a-z-]* +Test\w+( anywhere)?\n$`, line, "a line is a group, a story, and perhaps the word anywhere")
			groups[fields[0]] = append(groups[fields[0]], fields[1])
		}
	}
	return groups
}

// stories returns the names of the tests that a build of e2e/stories with these tags has.
func stories(t *testing.T, tags ...string) (names []string) {
	context := build.Default
	context.BuildTags = tags
	pkg, err := context.ImportDir("../stories", 0)
	require.NoError(t, err)
	for _, name := range slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil && strings.HasPrefix(function.Name.Name, "Test") {
				names = append(names, function.Name.Name)
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

package release_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/release"
)

func TestManifestsNameTheImage(t *testing.T) {
	r, out := release.Release{Source: "../..", Version: "v0.1.7", Image: "registry.example/team/provider"}, t.TempDir()

	require.NoError(t, r.WriteManifests(out))

	read := func(file string) string {
		text, err := os.ReadFile(filepath.Join(out, "infrastructure-nested", "v0.1.7", file))
		require.NoError(t, err)
		return string(text)
	}
	assert.Contains(t, read("infrastructure-components.yaml"), "image: ${CAPN_IMAGE_MIRROR:=registry.example/team}/provider:v0.1.7\n")
	for _, variable := range []string{`CAPN_IMAGE_MIRROR:=""`, `CAPN_MOVE_SOURCE_URL:=""`, "CAPN_IMAGE_PULL_SECRETS:=[]"} {
		assert.Contains(t, read("infrastructure-components.yaml"), ": ${"+variable+"}\n")
	}
	assert.Contains(t, read("install.yaml"), "image: registry.example/team/provider:v0.1.7\n")
	assert.NotContains(t, read("install.yaml"), "${")
	assert.NotContains(t, read("super-cluster.yaml"), "cluster.x-k8s.io\n", "it needs no right to Cluster API's objects")
	for _, file := range []string{"metadata.yaml", "cluster-template.yaml", "cluster-template-topology.yaml", "clusterclass-nested.yaml"} {
		assert.NotEmpty(t, read(file))
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for message, r := range map[string]release.Release{
		"vMAJOR.MINOR.PATCH": {Version: "0.1.0", Image: "registry.example/capn"},
		"metadata.yaml":      {Version: "v9.0.0", Image: "registry.example/capn"},
		"without a tag":      {Version: "v0.1.0", Image: "registry.example/capn:latest"},
	} {
		r.Source = "../.."
		require.ErrorContains(t, r.WriteManifests(t.TempDir()), message)
	}
}

package release_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capn-provider/capn/e2e/release"
)

var example = release.Release{Source: "../..", Version: "v0.1.7", Image: "registry.example/team/provider"}

// objects are keyed by KIND/NAME.
type objects map[string]*unstructured.Unstructured

func decode(t *testing.T, text string) objects {
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		all[object.GetKind()+"/"+object.GetName()] = object
	}
}

func as[T any](t *testing.T, object *unstructured.Unstructured) (typed T) {
	require.NotNil(t, object)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true))
	return typed
}

// writeManifests returns a reader of the release's files.
func writeManifests(t *testing.T) func(file string) string {
	out := t.TempDir()
	require.NoError(t, example.WriteManifests(out))
	return func(file string) string {
		text, err := os.ReadFile(filepath.Join(out, "infrastructure-nested", "v0.1.7", file))
		require.NoError(t, err)
		return string(text)
	}
}

func TestManifestsNameTheImage(t *testing.T) {
	read := writeManifests(t)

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

// clusterctl delete removes only the cluster-wide RBAC whose name begins with the provider's namespace.
func TestOnlyTheTenantsRolesOutliveTheProvider(t *testing.T) {
	text := writeManifests(t)("infrastructure-components.yaml")

	var left []string
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var object metav1.PartialObjectMetadata
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		if strings.HasPrefix(object.Kind, "ClusterRole") && !strings.HasPrefix(object.Name, "capn-system-") {
			left = append(left, object.Name)
		}
	}

	assert.ElementsMatch(t, []string{"capn-syncer", "capn-syncer-custom", "capn-worker"}, left)
}

func TestMistakesAreRefused(t *testing.T) {
	for message, r := range map[string]release.Release{
		"vMAJOR.MINOR.PATCH": {Version: "0.1.0", Image: "registry.example/capn"},
		"metadata.yaml":      {Version: "v9.0.0", Image: "registry.example/capn"},
		"without a tag":      {Version: "v0.1.0", Image: "registry.example/capn:latest"},
	} {
		r.Source = "../.."
		require.ErrorContains(t, r.WriteManifests(t.TempDir()), message)
		_, err := r.WriteChart(t.TempDir())
		require.ErrorContains(t, err, message)
	}
}

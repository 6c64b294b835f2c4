package docs_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/testenv"
)

var (
	yamlBlock = regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```")
	// othersFields begin the fragments that belong to clusterctl, kustomize, kubeadm and the Gateway API.
	othersFields = []string{"providers", "patches", "clusterConfiguration", "allowedRoutes"}
)

// candidates returns the objects that an example may stand for. A fragment with no kind is a spec, or a part of one.
func candidates(example map[string]any) (objects []*unstructured.Unstructured) {
	given := unstructured.Unstructured{Object: example}
	kinds := []string{given.GetKind()}
	switch {
	case slices.ContainsFunc(othersFields, func(field string) bool { return example[field] != nil }):
		return nil
	case given.GetKind() == "" && example["spec"] == nil:
		given.Object = map[string]any{"spec": example}
		fallthrough
	case given.GetKind() == "":
		kinds = []string{"NestedCluster", "NestedMachineTemplate", "NestedPolicy"}
	case !strings.HasPrefix(given.GetKind(), "Nested"):
		return nil
	}
	for _, kind := range kinds {
		object := given.DeepCopy()
		object.SetKind(kind)
		if object.GetAPIVersion() == "" {
			object.SetAPIVersion(infrav1.GroupVersion.String())
			object.SetName("example")
			if spec, isObject := object.Object["spec"].(map[string]any); isObject && kind == "NestedPolicy" {
				spec["namespaceSelector"] = map[string]any{}
			}
		}
		object.SetNamespace(metav1.NamespaceDefault)
		objects = append(objects, object)
	}
	return objects
}

func TestExamplesAreAccepted(t *testing.T) {
	env := &envtest.Environment{CRDDirectoryPaths: []string{testenv.Path("config/crd/bases")}}
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	config, err := testenv.Start(env)
	require.NoError(t, err)
	api, err := client.New(config, client.Options{})
	require.NoError(t, err)
	pages, err := filepath.Glob("*.md")
	require.NoError(t, err)

	accepted := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range yamlBlock.FindAllSubmatch(text, -1) {
			for document := range strings.SplitSeq(string(block[1]), "\n---\n") {
				var parsed any
				require.NoError(t, yaml.UnmarshalStrict([]byte(document), &parsed), "%s:\n%s", page, document)
				example, isObject := parsed.(map[string]any)
				if !isObject {
					continue
				}
				var refusals []error
				if slices.ContainsFunc(candidates(example), func(object *unstructured.Unstructured) bool {
					err := api.Create(t.Context(), object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
					refusals = append(refusals, err)
					return err == nil
				}) {
					accepted++
				} else {
					require.NoError(t, errors.Join(refusals...), "%s:\n%s", page, document)
				}
			}
		}
	}
	assert.Greater(t, accepted, 20)
}

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestCustomResourceNamesOnlyItsOwnNamespacesObjects(t *testing.T) {
	kind := *decode[infrav1.CustomResource](t, `{hostNames: [spec.hosts], returnedSecrets: [{path: spec.into}],
		references: [{path: spec.to.name, kind: Service}, {path: spec.to.namespace, kind: Namespace}, {path: spec.key, kind: Secret}]}`)
	translated := func(spec string) (*unstructured.Unstructured, error) {
		object := decode[unstructured.Unstructured](t, `{apiVersion: a/v1, kind: A, metadata: {namespace: shop, name: a}, spec: `+spec+`}`)
		before := object.DeepCopy()
		defer func() { require.Equal(t, before, object) }()
		copied := &unstructured.Unstructured{Object: map[string]any{}}
		return copied, routeConfig.Custom(kind, copied, object)
	}
	for spec, field := range map[string]string{
		`{to: {namespace: kube-system}}`: "spec.to.namespace", `{to: db}`: "spec.to.name", `{key: {name: other}}`: "spec.key", `{into: 7}`: "spec.into",
		`{hosts: [shop.example, bank.example]}`: "bank.example", `{hosts: ["bank.example,a.shop.example"]}`: "not a host name",
	} {
		_, err := translated(spec)
		require.ErrorContains(t, err, field, spec)
	}

	copied, err := translated(`{to: [{name: db, namespace: shop}, {name: ""}], key: same, into: same, other: db}`)

	require.NoError(t, err)
	spec, custom := copied.Object["spec"].(map[string]any), translate.NamesIn(copied)
	assert.Equal(t, []any{map[string]any{"name": translate.Name("shop", "db"), "namespace": "workloads"}, map[string]any{"name": ""}}, spec["to"])
	assert.Equal(t, "db", spec["other"])
	assert.Equal(t, map[string]string{spec["key"].(string): "same"}, custom.Secrets)
	assert.Equal(t, map[string]string{spec["into"].(string): "same"}, custom.Returned)
	assert.NotContains(t, []any{spec["key"], translate.Name("shop", "same")}, spec["into"], "the operator would write over another copy")
}

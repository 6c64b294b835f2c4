package release_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestOperatorFindsTheComponents(t *testing.T) {
	read := writeManifests(t)

	got := decode(t, read("operator.yaml"))

	provider, source := got["InfrastructureProvider/nested"], as[corev1.ConfigMap](t, got["ConfigMap/capn-components-v0.1.7"])
	selector, _, err := unstructured.NestedStringMap(provider.Object, "spec", "fetchConfig", "selector", "matchLabels")
	require.NoError(t, err)
	require.NotEmpty(t, selector)
	assert.Subset(t, source.Labels, selector)
	assert.Equal(t, provider.GetNamespace(), source.Namespace)
	assert.Subset(t, provider.Object["spec"], map[string]any{"version": source.Labels["provider.cluster.x-k8s.io/version"]})
	assert.Equal(t, read("metadata.yaml"), source.Data["metadata"])
	reader, err := gzip.NewReader(bytes.NewReader(source.BinaryData["components"]))
	require.NoError(t, err)
	components, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, read("infrastructure-components.yaml"), string(components))
	assert.Less(t, len(read("operator.yaml")), validation.TotalAnnotationSizeLimitB, "kubectl apply copies it into an annotation")
}

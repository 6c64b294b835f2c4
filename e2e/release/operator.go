package release

import (
	"bytes"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// forOperator returns the manifests from which cluster-api-operator installs this version, with nothing to download.
func (r Release) forOperator(components, metadata []byte) ([]byte, error) {
	// kubectl apply copies an object into an annotation, which is too small for the plain text.
	compressed, err := compress(components)
	if err != nil {
		return nil, err
	}
	const label, provider = "provider-components", "nested"
	var documents [][]byte
	for _, object := range []any{
		metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
			ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}},
		},
		corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: "capn-components-" + r.Version,
				Labels:      map[string]string{label: provider, "provider.cluster.x-k8s.io/version": r.Version},
				Annotations: map[string]string{"provider.cluster.x-k8s.io/compressed": "true"},
			},
			Data:       map[string]string{"metadata": string(metadata)},
			BinaryData: map[string][]byte{"components": compressed},
		},
		map[string]any{
			"apiVersion": "operator.cluster.x-k8s.io/v1alpha2", "kind": "InfrastructureProvider",
			"metadata": metav1.ObjectMeta{Namespace: namespace, Name: provider},
			"spec": map[string]any{
				"version": r.Version,
				// Without this, the operator would fetch the archived project of the same name.
				"fetchConfig": map[string]any{"selector": metav1.LabelSelector{MatchLabels: map[string]string{label: provider}}},
			},
		},
	} {
		text, err := yaml.Marshal(object)
		if err != nil {
			return nil, fmt.Errorf("writing the operator's manifests: %w", err)
		}
		documents = append(documents, text)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

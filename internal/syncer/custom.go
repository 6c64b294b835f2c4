package syncer

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// addCustomResources copies the custom resources that the operator lists. It starts on each kind once that can be listed in
// both clusters.
func (s *syncer) addCustomResources(context.Context) error {
	for _, listed := range s.Policy.CustomResources {
		apart, err := s.withOwnCaches()
		if err != nil {
			return err
		}
		m := mirror[*unstructured.Unstructured]{
			syncer: apart, kind: &unstructured.Unstructured{},
			down: func(_ context.Context, copied, original *unstructured.Unstructured) error {
				copyField(copied, original, "spec")
				return nil
			},
			up: func(original, copied *unstructured.Unstructured) {
				copyField(original, copied, "status")
				// Each side counts its own generations.
				if observed, found, _ := unstructured.NestedInt64(copied.Object, "status", "observedGeneration"); found {
					generation := original.GetGeneration() - min(1, copied.GetGeneration()-observed)
					_ = unstructured.SetNestedField(original.Object, generation, "status", "observedGeneration") // the status is a map
				}
			},
			obsolete: func(copied, original *unstructured.Unstructured) bool {
				return copied.GetAnnotations()[translate.UIDAnnotation] != "" && !translate.Copies(copied, original)
			},
		}
		m.kind.SetGroupVersionKind(schema.GroupVersionKind(listed))
		if err := firstError(apart.countCustom(m.kind), m.start(listed.Kind+"."+listed.Group, m.sync)); err != nil {
			return err
		}
	}
	return nil
}

func copyField(to, from *unstructured.Unstructured, name string) {
	if value, found := from.DeepCopy().Object[name]; found {
		to.Object[name] = value
	} else {
		delete(to.Object, name)
	}
}

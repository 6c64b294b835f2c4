// Command crdbounds narrows the CRDs in the files that it is given to the values that the manager can use. controller-gen's
// schemas for a quantity, a time and Kubernetes' own types admit more, and no marker reaches a map's values or a field of another module.
package main

import (
	"fmt"
	"log"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	// quantityPattern has a whole exponent, as the parser requires, and a short one, which keeps rounding cheap.
	// config/admission/decodable-kubeadm.yaml has the same bounds.
	quantityPattern   = `^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$`
	maxQuantityLength = 64
	// timePattern adds to the format date-time, which also admits lower case, any offset and trailing text.
	timePattern = `^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$`
)

func main() {
	for _, file := range os.Args[1:] {
		if err := rewrite(file); err != nil {
			log.Fatalf("%s: %s", file, err)
		}
	}
}

func rewrite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd struct { // without a status
		metav1.TypeMeta
		Metadata metav1.ObjectMeta                            `json:"metadata"`
		Spec     apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		bound(version.Schema.OpenAPIV3Schema)
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(file, fmt.Appendf(nil, "---\n%s", text), 0o644)
}

// bound narrows a schema and all that are in it.
func bound(s *schema) {
	switch {
	case s.XIntOrString && s.Pattern != "": // a plain IntOrString has no pattern
		s.Pattern, s.MaxLength = quantityPattern, new(int64(maxQuantityLength))
	case s.Format == "date-time":
		s.Pattern = timePattern
	case s.Items != nil:
		bound(s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		bound(s.AdditionalProperties.Schema)
	}
	for name := range s.Properties {
		edit(s, name, bound)
	}
	validateKubernetesType(s)
}

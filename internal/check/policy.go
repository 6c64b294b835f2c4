package check

import (
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// ReadPolicy returns the rules of the NestedPolicy in a file. A cluster has none before the install, and a remote one never has.
func ReadPolicy(path string) (infrav1.PolicyRules, error) {
	var policy infrav1.NestedPolicy
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &policy)
	}
	if err == nil && policy.Kind != "NestedPolicy" {
		err = fmt.Errorf("the first document of %s is not a NestedPolicy; put that first", path)
	}
	return policy.Spec.PolicyRules, err
}

package policyfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
)

// read returns the rules that mean what the file meant, or nil if the operator has none.
// A misspelt field or a second document is an error, since it would lift a limit.
func read(path string) (*infrav1.PolicyRules, error) {
	// This is how a kubelet mounts an optional ConfigMap that does not exist. One with a misspelt key is not empty.
	if keys, err := os.ReadDir(filepath.Join(filepath.Dir(path), "..data")); err == nil && len(keys) == 0 {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rules, err := parse(text)
	if rules != nil {
		rewriteEmptyLists(rules)
	}
	return rules, err
}

func parse(text []byte) (found *infrav1.PolicyRules, _ error) {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		var rules *infrav1.PolicyRules // stays nil for an empty document
		if err := errors.Join(err, yaml.UnmarshalStrict(document, &rules)); err != nil {
			return nil, err
		}
		if rules != nil && found != nil {
			return nil, errors.New("it has more than one document; merge them")
		}
		found = cmp.Or(found, rules)
	}
}

// rewriteEmptyLists keeps the meaning of the lists that did not allow nothing when a file had them empty.
func rewriteEmptyLists(rules *infrav1.PolicyRules) {
	for _, list := range []*[]string{&rules.ImageRepositories, &rules.PriorityClasses, &rules.StorageClasses, &rules.Endpoints.Domains, &rules.Endpoints.Annotations} {
		if *list != nil && len(*list) == 0 {
			*list = []string{policy.All}
		}
	}
	if len(rules.Endpoints.Types) == 0 {
		rules.Endpoints.Types = nil
	}
	if len(rules.Workloads.StorageClasses) == 0 {
		rules.Workloads.StorageClasses = nil
	}
}

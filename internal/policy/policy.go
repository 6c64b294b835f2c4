// Package policy reads the operator's rules for all tenants from the manager's policy file.
package policy

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// Policy is the content of the policy file. Outside Workloads, an empty list allows everything.
type Policy struct {
	ImageRepositories []string      `json:"imageRepositories,omitempty"`
	PriorityClasses   []string      `json:"priorityClasses,omitempty"`
	StorageClasses    []string      `json:"storageClasses,omitempty"`
	Endpoints         Endpoints     `json:"endpoints,omitzero"`
	HostNamespace     HostNamespace `json:"hostNamespace,omitzero"`
	Workloads         Workloads     `json:"workloads,omitzero"`
}

// HostNamespace is what every host namespace gets.
type HostNamespace struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Quota is the hard limits of a ResourceQuota.
	Quota corev1.ResourceList `json:"quota,omitempty"`
	// Egress is where the control plane may connect besides itself and DNS.
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitempty"`
	// MetricsFrom are those who may scrape the components. If there are none, new machines do not offer that.
	MetricsFrom []networkingv1.NetworkPolicyPeer `json:"metricsFrom,omitempty"`
}

// Load reads a policy file. A misspelt field or a second document is an error, since it would lift a limit.
func Load(path string) (Policy, error) {
	// This is how a kubelet mounts an optional ConfigMap that does not exist. One with a misspelt key is not empty.
	if keys, err := os.ReadDir(filepath.Join(filepath.Dir(path), "..data")); err == nil && len(keys) == 0 {
		return Policy{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Policy{}, fmt.Errorf("reading the policy file: %w", err)
	}
	policy, err := parse(text)
	if err != nil {
		return Policy{}, fmt.Errorf("reading the policy file %s: %w", path, err)
	}
	problems := append(policy.HostNamespace.validate(field.NewPath("hostNamespace")), policy.Workloads.validate(field.NewPath("workloads"))...)
	if len(problems) > 0 {
		return Policy{}, fmt.Errorf("reading the policy file %s: %w", path, problems.ToAggregate())
	}
	return policy, nil
}

func parse(text []byte) (Policy, error) {
	var found *Policy
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return ptr.Deref(found, Policy{}), nil
		}
		var policy *Policy // stays nil for an empty document
		if err := errors.Join(err, yaml.UnmarshalStrict(document, &policy)); err != nil {
			return Policy{}, err
		}
		if policy != nil && found != nil {
			return Policy{}, errors.New("it has more than one document; merge them")
		}
		found = cmp.Or(found, policy)
	}
}

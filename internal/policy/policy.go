// Package policy reads the operator's rules for all tenants from the manager's policy file.
package policy

import (
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

// Policy is the content of the policy file. An empty list allows everything.
type Policy struct {
	ImageRepositories []string      `json:"imageRepositories,omitempty"`
	PriorityClasses   []string      `json:"priorityClasses,omitempty"`
	StorageClasses    []string      `json:"storageClasses,omitempty"`
	HostNamespace     HostNamespace `json:"hostNamespace,omitzero"`
}

// HostNamespace is what every host namespace gets.
type HostNamespace struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Quota is the hard limits of a ResourceQuota.
	Quota corev1.ResourceList `json:"quota,omitempty"`
	// Egress is where the control plane may connect besides itself and DNS.
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitempty"`
}

// Load reads a policy file. A misspelt field is an error, since it would lift a limit.
func Load(path string) (Policy, error) {
	var policy Policy
	text, err := os.ReadFile(path)
	if err != nil {
		return policy, fmt.Errorf("reading the policy file: %w", err)
	}
	if err := yaml.UnmarshalStrict(text, &policy); err != nil {
		return policy, fmt.Errorf("reading the policy file %s: %w", path, err)
	}
	root := field.NewPath("hostNamespace")
	problems := metavalidation.ValidateLabels(policy.HostNamespace.Labels, root.Child("labels"))
	problems = append(problems, apivalidation.ValidateAnnotations(policy.HostNamespace.Annotations, root.Child("annotations"))...)
	if len(problems) > 0 {
		return policy, fmt.Errorf("reading the policy file %s: %w", path, problems.ToAggregate())
	}
	return policy, nil
}

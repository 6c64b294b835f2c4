// Package policy decides which of the operator's rules apply to a tenant, and what they allow. NestedPolicies and a
// namespace's labels go in; rules with every built-in value filled in come out. It needs no cluster.
package policy

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// All is the entry of a list that allows everything.
const All = "*"

// Policy is the rules that apply to a tenant. Nothing in it is left out, so a nil list allows nothing.
type Policy struct {
	// Name is the NestedPolicy's, or infrav1.BuiltInPolicy.
	Name string
	infrav1.PolicyRules
}

// Choose returns the policy that applies to a namespace with these labels: of those that select it, the one with the
// highest priority, and among equals the first by name. It returns nil if none selects the namespace.
func Choose(policies []infrav1.NestedPolicy, namespace labels.Set) (chosen *infrav1.NestedPolicy) {
	for i := range policies {
		next := &policies[i]
		better := chosen == nil || cmp.Or(cmp.Compare(chosen.Spec.Priority, next.Spec.Priority), strings.Compare(next.Name, chosen.Name)) < 0
		if better && Selects(next.Spec.NamespaceSelector, namespace) {
			chosen = next
		}
	}
	return chosen
}

// Selects reports whether a selector matches the labels. One that cannot be parsed, which the API refuses, matches none.
func Selects(selector metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	return err == nil && parsed.Matches(set)
}

// String names the policy in a sentence.
func (p Policy) String() string {
	if p.Name == infrav1.BuiltInPolicy {
		return "the built-in policy"
	}
	return "NestedPolicy " + p.Name
}

// Allows reports whether a list of names has this one, or All.
func Allows(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, All)
}

// AllowsKey reports whether a list of annotations' keys allows this one. An entry that ends in * is a prefix.
func AllowsKey(list []string, key string) bool {
	return slices.ContainsFunc(list, func(allowed string) bool {
		prefix, isPrefix := strings.CutSuffix(allowed, All)
		return key == allowed || isPrefix && strings.HasPrefix(key, prefix)
	})
}

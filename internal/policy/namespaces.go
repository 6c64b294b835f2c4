package policy

import (
	"fmt"
	"slices"
	"strings"
)

// hostNamespacePrefix keeps a host namespace from being named like a top-level domain, whose names it would then answer
// for in every pod's DNS search path, or like a namespace that the operator's selectors trust.
const hostNamespacePrefix = "capn-"

// CheckHostNamespace checks the name of a host namespace that is yet to be created.
func (p Policy) CheckHostNamespace(name string) []Problem {
	const field = "spec.hostNamespace"
	prefixes := append([]string{hostNamespacePrefix}, p.HostNamespace.Prefixes...)
	switch {
	case name == "capn-system" || name == "capn-remote" || strings.HasSuffix(name, "-workloads"):
		return []Problem{{field, "the provider keeps capn-system, capn-remote and the names that end in -workloads for itself; create the cluster with another name, or with none"}}
	case !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return []Problem{{field, fmt.Sprintf("under %s it must begin with %s; create the cluster with such a name or with none, or ask the operator to add to hostNamespace.prefixes",
			p, strings.Join(prefixes, " or "))}}
	}
	return nil
}

package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Endpoints limits how tenants are exposed. An empty list allows everything.
type Endpoints struct {
	// Types are allowed beside ClusterIP.
	Types []infrav1.EndpointType `json:"types,omitempty"`
	// Domains hold the host names that a TLSRoute or an Ingress may claim.
	Domains []string `json:"domains,omitempty"`
	// Annotations are the keys that may be set.
	Annotations []string `json:"annotations,omitempty"`
}

// Check lists what the operator does not allow of an endpoint with this host.
func (e Endpoints) Check(endpoint infrav1.Endpoint, host string) (problems []string) {
	if len(e.Types) > 0 && endpoint.Type != infrav1.EndpointClusterIP && !slices.Contains(e.Types, endpoint.Type) {
		problems = append(problems, fmt.Sprintf("spec.endpoint.type: the operator does not allow %s; create the cluster with one of %v", endpoint.Type, e.Types))
	}
	inDomain := func(domain string) bool { return strings.HasSuffix(strings.ToLower(host), "."+domain) }
	if len(e.Domains) > 0 && endpoint.Type.Routed() && !slices.ContainsFunc(e.Domains, inDomain) {
		problems = append(problems, fmt.Sprintf("spec.endpoint.host: the operator does not allow %s; create the cluster with a name under one of %v", host, e.Domains))
	}
	for _, key := range slices.Sorted(maps.Keys(endpoint.Annotations)) {
		if len(e.Annotations) > 0 && !slices.Contains(e.Annotations, key) {
			problems = append(problems, fmt.Sprintf("spec.endpoint.annotations[%s]: the operator does not allow it; use only %v", key, e.Annotations))
		}
	}
	return problems
}

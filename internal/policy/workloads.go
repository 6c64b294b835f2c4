package policy

import (
	"strings"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// ForSyncer returns the rules for the syncer of the NestedCluster with this tenantID, namespace and name. They have the
// tenant's own ingress domains. They lack the quota, so that a change to it does not replace the syncer.
func (p Policy) ForSyncer(tenantID, namespace, name string) infrav1.WorkloadPolicy {
	rules := p.Workloads.DeepCopy()
	rules.Quota = nil
	// With its dots, the name "shop.other" would lie within the domain of the tenant "other".
	filler := strings.NewReplacer("{tenantID}", tenantID, "{namespace}", namespace, "{name}", strings.ReplaceAll(name, ".", "-"))
	for i, domain := range rules.IngressDomains {
		rules.IngressDomains[i] = filler.Replace(domain)
	}
	return *rules
}

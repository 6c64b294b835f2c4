package v1alpha1

// What the manager writes in the super cluster about the things that a policy has allowed. No author can write there, so a
// tenant can keep these things when its policy becomes stricter, and no new tenant can claim to have had them.
const (
	// AdmittedAnnotation holds a hash of what was allowed: on a host namespace of the endpoint, on a worker's Service of
	// its placement, and on the konnectivity servers' Service of their image.
	AdmittedAnnotation = "capn.cluster.x-k8s.io/admitted"
	// HostLabelPrefix and the hash of a host name make the label by which a host namespace holds that name. Its value is the
	// endpoint's type, followed by the port if other tenants may use the name on other ports.
	HostLabelPrefix = "host.capn.cluster.x-k8s.io/"
	// ExceededLimitsAnnotation, on a ResourceQuota, has the policy's limits that the tenant already exceeded when they were
	// set. The quota has that use in their place.
	ExceededLimitsAnnotation = "capn.cluster.x-k8s.io/exceeded-limits"
)

// ExceedsPolicyReason goes with a WithinPolicy condition that is False.
const ExceedsPolicyReason = "ExceedsPolicy"

// TooManyTenantsReason goes with the Ready condition of a new NestedCluster whose namespace has all the tenants that it may have.
const TooManyTenantsReason = "TooManyTenants"

// TenantIDConflictReason goes with the Ready condition of a NestedCluster whose tenantID is another tenant's.
const TenantIDConflictReason = "TenantIDConflict"

package v1alpha1

// NetworkProbeAnnotation has the result of the last probe of NetworkPolicy, on a host namespace. Removing it starts another.
const NetworkProbeAnnotation = "capn.cluster.x-k8s.io/network-probe"

// Reasons of the SyncerReady condition while a tenant's workloads may not start.
const (
	ProbingNetworkReason           = "ProbingNetwork"
	NetworkPolicyNotEnforcedReason = "NetworkPolicyNotEnforced"
	NetworkProbeFailedReason       = "NetworkProbeFailed"
)

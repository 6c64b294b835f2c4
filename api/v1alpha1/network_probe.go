package v1alpha1

// NetworkProbeAnnotation, on a host namespace, has the result of the last probe of NetworkPolicy. Removing it starts another.
const NetworkProbeAnnotation = "capn.cluster.x-k8s.io/network-probe"

// Reasons of the SyncerReady condition while a tenant's workloads may not start.
const (
	ProbingNetworkReason           = "ProbingNetwork"
	NetworkPolicyNotEnforcedReason = "NetworkPolicyNotEnforced"
	NetworkProbeFailedReason       = "NetworkProbeFailed"
)

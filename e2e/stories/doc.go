// Package stories holds the end-to-end tests, one user story to a file. They run in a sandbox, against the real
// Cluster API, kubelet, etcd and API servers. The build tags "slow", "soak", "bench" and "conformance" add the long ones.
// Each story needs a line in e2e/groups/groups.txt.
package stories

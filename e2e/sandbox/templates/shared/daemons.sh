# What the boot scripts of the hub and the nodes have in common.

# booted tells `sandbox up`, which reads standard output to its end, that mounts and network are in place.
booted() {
	echo booted
	exec >&2
}

# daemon runs a program in the background and restarts it when it exits, so the order of starting does not matter.
daemon() {
	while :; do
		"$@" >>"$1.log" 2>&1 || true
		sleep 1
	done &
}

# The conntrack limit belongs to the whole machine, and lowering an OOM score needs a capability that may be missing.
kube_proxy() {
	daemon kube-proxy --kubeconfig={{.Sandbox.Dir}}/admin.kubeconfig --cluster-cidr={{.Net.Range}} \
		--conntrack-max-per-core=0 --oom-score-adj=0 "$@"
}

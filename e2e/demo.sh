#!/bin/sh
# Creates the tenant "demo". It runs inside "sandbox exec".
set -eu
kubeconfig=bin/demo.kubeconfig

clusterctl generate cluster demo -i nested | kubectl apply -f -
echo 'Waiting for Cluster API to find the tenant available, which takes about 40 s'
if ! kubectl wait cluster/demo --for=condition=Available --timeout=5m; then
	clusterctl describe cluster demo --show-conditions all
	exit 1
fi
(umask 077 && clusterctl get kubeconfig demo >"$kubeconfig")
kubectl --kubeconfig "$kubeconfig" annotate namespace default demo=written --overwrite
kubectl --kubeconfig "$kubeconfig" get nodes,pods -A

cat <<EOF

The tenant "demo" is running.
  Use it:        bin/sandbox exec -- kubectl --kubeconfig $kubeconfig get pods -A
  See its pods:  bin/sandbox exec -- kubectl get nestedmachines,pods -A
  Stop it all:   bin/sandbox down
EOF

#!/bin/sh
# Creates the tenant "demo". It runs inside "sandbox exec".
set -eu
kubeconfig=bin/demo.kubeconfig

clusterctl generate cluster demo -i nested --flavor virtual-workers --worker-machine-count 1 | kubectl apply -f -
echo 'Waiting for Cluster API to find the tenant available, which takes about a minute'
if ! kubectl wait cluster/demo --for=condition=Available --timeout=5m; then
	clusterctl describe cluster demo --show-conditions all
	exit 1
fi
(umask 077 && clusterctl get kubeconfig demo >"$kubeconfig")
e2e/demo-app.sh "$kubeconfig" capn.local/busybox:sandbox

cat <<EOF

The tenant "demo" is running, with the app "hello".
  Use it:        bin/sandbox exec -- kubectl --kubeconfig $kubeconfig get pods -A
  See its pods:  bin/sandbox exec -- kubectl get nestedmachines,pods -A
  Stop it all:   bin/sandbox down
EOF

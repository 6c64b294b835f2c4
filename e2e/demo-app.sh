#!/bin/sh
# Runs a web server in a tenant, and calls it by its Service's name.
# Usage: e2e/demo-app.sh KUBECONFIG BUSYBOX_IMAGE
set -eu
export KUBECONFIG="$1"

retry() {
	for _ in $(seq 60); do
		"$@" 2>/dev/null && return
		sleep 2
	done
	"$@"
}

echo 'Starting an app in the tenant'
retry kubectl get --raw /readyz >/dev/null
kubectl create deployment hello --image "$2" --dry-run=client -o yaml -- \
	sh -c 'echo "Hello from $(hostname)" >/tmp/index.html && exec httpd -f -p 8080 -h /tmp' | kubectl apply -f -
kubectl rollout status deployment hello --timeout=5m
kubectl create service clusterip hello --tcp 80:8080 --dry-run=client -o yaml | kubectl apply -f -
kubectl rollout status -n kube-system deployment coredns --timeout=5m
kubectl get nodes,pods,services -A
echo
echo '$ kubectl exec deployment/hello -- wget -qO- http://hello'
retry kubectl exec deployment/hello -- timeout 5 wget -qO- http://hello

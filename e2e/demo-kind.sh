#!/bin/sh
# Installs the release in bin/release on a kind cluster, and creates the tenant "demo" there.
set -eu
context=$1
case $context in
kind-?*) ;;
*)
	echo "CONTEXT must be that of a kind cluster, such as kind-capn. For any other cluster, see docs/install.md." >&2
	exit 1
	;;
esac
for program in kind kubectl clusterctl; do
	command -v "$program" >/dev/null || { echo "Install $program first." >&2 && exit 1; }
done
export KUBERNETES_VERSION="${KUBERNETES_VERSION:-v1.34.3}" CLUSTER_TOPOLOGY=true

# A kubeconfig of its own leaves the current context alone.
(umask 077 && kubectl config view --context "$context" --minify --flatten >bin/kind.kubeconfig)
export KUBECONFIG="$PWD/bin/kind.kubeconfig"
clusterctl() { command clusterctl --config bin/release/clusterctl.yaml "$@"; }

architecture=$(kubectl get nodes -o 'jsonpath={.items[0].status.nodeInfo.architecture}')
kind load image-archive "bin/release/capn-$architecture.tar" --name "${context#kind-}"
kubectl get deployment -n capn-system capn-manager >/dev/null 2>&1 || clusterctl init --infrastructure nested --wait-providers
clusterctl generate cluster demo -i nested --flavor virtual-workers --worker-machine-count 1 | kubectl apply -f -
echo 'Waiting for the images to be pulled and the tenant to be available'
kubectl wait cluster/demo --for=condition=Available --timeout=10m

(umask 077 && clusterctl get kubeconfig demo >bin/demo.kubeconfig)
kubectl --kubeconfig bin/demo.kubeconfig config set-cluster demo --server=https://localhost:16443
namespace=$(kubectl get nestedcluster demo -o 'jsonpath={.spec.hostNamespace}')
kubectl port-forward -n "$namespace" service/apiserver 16443:6443 >/dev/null &
trap 'kill $!' EXIT
e2e/demo-app.sh bin/demo.kubeconfig busybox:1.37
cat <<EOF

The tenant "demo" is running, with the app "hello".
  Reach it:   kubectl --context $context port-forward -n $namespace service/apiserver 16443:6443 &
  Use it:     kubectl --kubeconfig bin/demo.kubeconfig get pods -A
  Delete it:  kubectl --context $context delete cluster demo
EOF

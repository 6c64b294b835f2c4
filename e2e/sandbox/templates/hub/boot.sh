# The first process of the hub: the bridge between the nodes, and everything that must outlive any one of them.
set -eu
state={{.Sandbox.Dir}}
. "$state/daemons.sh"

mount --no-mtab --make-rslave /
mount --no-mtab -t proc proc /proc
mount --no-mtab -t tmpfs tmpfs /run
echo hub >/proc/sys/kernel/hostname

ip link set lo up
ip link add nodes address 02:00:00:00:00:01 up type bridge
ip address add {{.Net.HubIP}}/24 dev nodes
{{- range .Nodes}}
ip route add {{.PodRange}} via {{.IP}}
{{- end}}
# A connection to a ClusterIP needs some route before kube-proxy's rules get to rewrite it. There is no default route.
ip route add {{.Net.ServiceRange}} dev nodes
ip route add {{.Net.LoadBalancerRange}} dev nodes
echo 1 >/proc/sys/net/ipv4/ip_forward
# Traffic between two nodes is none of the business of the hub's kube-proxy.
if [ -e /proc/sys/net/bridge/bridge-nf-call-iptables ]; then
	echo 0 >/proc/sys/net/bridge/bridge-nf-call-iptables
fi
booted

daemon registry --address={{.Net.Registry}}

# etcd listens on sockets, which leaves its usual ports to commands on this network. Its data dies with the sandbox.
daemon etcd --data-dir=etcd --unsafe-no-fsync --log-level=warn \
	--listen-client-urls=unix://etcd-client:0 --advertise-client-urls=unix://etcd-client:0 \
	--listen-peer-urls=unix://etcd-peer:0

# With the sandbox's CA as a system root, webhooks need no caBundle.
export SSL_CERT_FILE="$state/ca.crt"
daemon kube-apiserver --etcd-servers=unix://etcd-client:0 \
	--bind-address={{.Net.HubIP}} --advertise-address={{.Net.HubIP}} --service-cluster-ip-range={{.Net.ServiceRange}} \
	--authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement --allow-privileged \
	--client-ca-file="$state/ca.crt" --tls-cert-file="$state/apiserver.crt" --tls-private-key-file="$state/apiserver.key" \
	--kubelet-certificate-authority="$state/ca.crt" --kubelet-preferred-address-types=InternalIP \
	--kubelet-client-certificate="$state/apiserver.crt" --kubelet-client-key="$state/apiserver.key" \
	--proxy-client-cert-file="$state/apiserver.crt" --proxy-client-key-file="$state/apiserver.key" \
	--requestheader-client-ca-file="$state/ca.crt" --requestheader-allowed-names=kube-apiserver \
	--requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group \
	--service-account-issuer=https://kubernetes.default.svc.cluster.local \
	--service-account-key-file="$state/apiserver.key" --service-account-signing-key-file="$state/apiserver.key"

export KUBECONFIG="$state/admin.kubeconfig"
until kubectl --cache-dir=/run/kubectl get --raw=/readyz >/dev/null 2>&1; do sleep 1; done

daemon kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 \
	--root-ca-file="$state/ca.crt" --service-account-private-key-file="$state/apiserver.key" \
	--flex-volume-plugin-dir=/run/flexvolume --kube-api-qps=100 --kube-api-burst=200
daemon kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
daemon coredns -conf Corefile
kube_proxy --bind-address={{.Net.HubIP}}
export POD_NAMESPACE=kube-system POD_NAME=hub
daemon kube-router --kubeconfig="$KUBECONFIG" --run-loadbalancer --loadbalancer-ip-range={{.Net.LoadBalancerRange}}
daemon local-path-provisioner start --namespace=kube-system --service-account-name=default --health-port=10280 \
	--helper-image={{.BusyboxImage}} --kube-client-qps=50 --kube-client-burst=100

until [ -e "$state/bin/traefik" ]; do sleep 1; done
daemon traefik --global.checknewversion=false --entrypoints.web.address={{.Net.HubIP}}:80 --entrypoints.websecure.address={{.Net.HubIP}}:443 \
	--entrypoints.websecure.transport.respondingtimeouts.readtimeout=0 \
	--providers.kubernetesgateway --providers.kubernetesgateway.statusaddress.ip={{.Net.HubIP}} --providers.kubernetesingressnginx \
	--providers.kubernetesingress --providers.kubernetesingress.ingressendpoint.ip={{.Net.HubIP}}
wait

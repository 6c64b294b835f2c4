# The first process of a node.
set -eu
. {{.Sandbox.Dir}}/daemons.sh

mount --no-mtab --make-rslave /
echo {{.Node.Name}} >/proc/sys/kernel/hostname

# Until /proc is mounted anew, the hub can be found in it.
hub=/proc/{{.HubPID}}/ns/net
nsenter --net=$hub ip link delete {{.Node.Name}} 2>/dev/null || true
ip link add eth0 address {{.Node.MAC}} type veth peer name {{.Node.Name}} netns $hub
nsenter --net=$hub ip link set {{.Node.Name}} master nodes up
ip link set lo up
ip link set eth0 up
ip address add {{.Node.IP}}/24 dev eth0
ip route add default via {{.Net.HubIP}}
{{- range .Nodes}}
ip route add {{if eq .Name $.Node.Name}}unreachable {{.PodRange}}{{else}}{{.PodRange}} via {{.IP}}{{end}}
{{- end}}
echo 1 >/proc/sys/net/ipv4/ip_forward

mount --no-mtab -t proc proc /proc
mount --no-mtab --bind {{.Sandbox.Dir}}/resolv.conf /etc/resolv.conf
mount --no-mtab -t tmpfs tmpfs /run
# The kubelet has fixed paths under /var. The state directory stays visible, so a volume has one path everywhere.
mkdir -p var/log .{{.StateRoot}}
mount --bind {{.StateRoot}} .{{.StateRoot}}
mount --rbind var/lib /var/lib
mount --bind var/log /var/log
# A kubelet sets these for the whole machine. It gets plain files to write to instead.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
	kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
	copy=/run/sysctl-${setting##*/}
	cat /proc/sys/$setting >"$copy"
	mount --bind "$copy" /proc/sys/$setting
done
mount --make-rshared /
booted

mkdir -p /run/cni
cp pods.conflist /run/cni
daemon containerd --config=containerd.toml
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
daemon kubelet --config=kubelet.yaml --kubeconfig=kubelet.kubeconfig --node-ip={{.Node.IP}} \
	--node-labels=topology.kubernetes.io/zone={{.Node.Zone}} --housekeeping-interval=1m
kube_proxy
wait

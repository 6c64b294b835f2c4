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
{{- if .Worker}}
iptables --append INPUT --source {{.Net.WorkerRange}} --jump ACCEPT
iptables --append INPUT --in-interface eth0 --source {{.Net.Range}} --match conntrack --ctstate NEW --jump DROP
# kubeadm writes to /etc, and kube-proxy's pod has a directory made in /lib.
for dir in etc lib; do
	mkdir -p $dir $dir.work
	mount --no-mtab -t overlay overlay -o lowerdir=/$dir/,upperdir=$PWD/$dir,workdir=$PWD/$dir.work /$dir
done
{{- end}}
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

mkdir -p /run/cni /run/registries/capn.local
cp hosts.toml /run/registries/capn.local
{{- if not .Worker}}
cp pods.conflist /run/cni
{{- end}}
daemon containerd --config=containerd.toml
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
{{- if .Worker}}
# What kubeadm's unit for systemd does, with the sandbox's own settings as a drop-in.
mkdir -p kubelet.d
cp kubelet.yaml kubelet.d/sandbox.conf
until [ -e /var/lib/kubelet/config.yaml ] && [ -e /var/lib/kubelet/kubeadm-flags.env ]; do sleep 0.2; done
. /var/lib/kubelet/kubeadm-flags.env
daemon kubelet --config=/var/lib/kubelet/config.yaml --config-dir=kubelet.d --housekeeping-interval=1m \
	--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf $KUBELET_KUBEADM_ARGS
{{- else}}
daemon kubelet --config=kubelet.yaml --kubeconfig=kubelet.kubeconfig --node-ip={{.Node.IP}} \
	--node-labels=topology.kubernetes.io/zone={{.Node.Zone}} --housekeeping-interval=1m
kube_proxy
{{- if not .Sandbox.Unenforced}}
daemon kube-router --kubeconfig={{.Sandbox.Dir}}/admin.kubeconfig --hostname-override={{.Node.Name}} \
	--service-cluster-ip-range={{.Net.ServiceRange}}
{{- end}}
{{- end}}
wait

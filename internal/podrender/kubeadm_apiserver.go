package podrender

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/names"
)

const addressTypesFlag = "kubelet-preferred-address-types"

func (r *renderer) apiServer() *component {
	config := r.config.APIServer
	c := &component{
		name:       names.APIServer,
		field:      "clusterConfiguration.apiServer",
		image:      r.kubernetesImage(names.APIServer),
		imageField: "clusterConfiguration.imageRepository",
		defaults: flags{
			advertiseFlag,
			{"allow-privileged", "true"},
			{"client-ca-file", r.certPath("ca.crt")},
			{"enable-admission-plugins", "NodeRestriction"},
			{"enable-bootstrap-token-auth", "true"},
			{"kubelet-client-certificate", r.certPath("apiserver-kubelet-client.crt")},
			{"kubelet-client-key", r.certPath("apiserver-kubelet-client.key")},
			{addressTypesFlag, "InternalIP,ExternalIP,Hostname"},
			{"proxy-client-cert-file", r.certPath("front-proxy-client.crt")},
			{"proxy-client-key-file", r.certPath("front-proxy-client.key")},
			{"requestheader-allowed-names", "front-proxy-client"},
			{"requestheader-client-ca-file", r.certPath("front-proxy-ca.crt")},
			{"requestheader-extra-headers-prefix", "X-Remote-Extra-"},
			{"requestheader-group-headers", "X-Remote-Group"},
			{"requestheader-username-headers", "X-Remote-User"},
			{"secure-port", strconv.Itoa(int(r.node.bindPort()))},
			{"service-account-issuer", "https://kubernetes.default.svc." + r.network.dnsDomain},
			{"service-account-key-file", r.certPath("sa.pub")},
			{"service-account-signing-key-file", r.certPath("sa.key")},
			{"service-cluster-ip-range", r.network.services},
			{"tls-cert-file", r.certPath("apiserver.crt")},
			{"tls-private-key-file", r.certPath("apiserver.key")},
		},
		origins:       map[string]string{"secure-port": r.node.endpointField + ".bindPort"},
		builtinMounts: []hostMount{builtinMount("ca-certs", systemCADirs[0]), builtinMount("k8s-certs", r.certDir)},
		extraArgs:     config.ExtraArgs,
		extraVolumes:  config.ExtraVolumes,
		extraEnvs:     config.ExtraEnvs,
		health:        healthPaths{live: "/livez", ready: "/readyz", https: true, readySeconds: 5, startsReady: true},
		adapt:         r.adaptAPIServer,
		ownEnv: []corev1.EnvVar{{Name: podIPEnv, ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "status.podIP"},
		}}},
	}
	if !c.hasExtraArg("authorization-config") {
		c.defaults = append(c.defaults, flag{"authorization-mode", "Node,RBAC"})
	}
	r.addEtcdClientFlags(c)
	return c
}

func (r *renderer) addEtcdClientFlags(c *component) {
	if r.localEtcd() {
		c.ownEnv = append(c.ownEnv, r.recordEnv(etcdVotesEnv, EtcdVotesKey))
		c.defaults = append(c.defaults,
			flag{"etcd-servers", "https://" + hostPort("127.0.0.1", names.EtcdClientPort)},
			flag{"etcd-cafile", r.certPath("etcd/ca.crt")},
			flag{"etcd-certfile", r.certPath("apiserver-etcd-client.crt")},
			flag{"etcd-keyfile", r.certPath("apiserver-etcd-client.key")})
		return
	}
	const field = "clusterConfiguration.etcd.external"
	external := r.config.Etcd.External
	if r.config.Etcd.Local.IsDefined() {
		r.refuse(field, "is set together with etcd.local; remove one of them")
	}
	if len(external.Endpoints) == 0 {
		r.refuse(field+".endpoints", "is empty; list the etcd cluster's client URLs")
	}
	// With kubeadm's /registry, two tenants on one etcd would be one cluster.
	c.defaults = append(c.defaults, flag{"etcd-prefix", "/capn/" + r.in.NestedCluster.Spec.TenantID})
	for _, setting := range []struct{ flag, field, value string }{
		{"etcd-servers", "endpoints", strings.Join(external.Endpoints, ",")},
		{"etcd-cafile", "caFile", external.CAFile},
		{"etcd-certfile", "certFile", external.CertFile},
		{"etcd-keyfile", "keyFile", external.KeyFile},
	} {
		if setting.value != "" {
			c.defaults = append(c.defaults, flag{setting.flag, setting.value})
			c.origins[setting.flag] = field + "." + setting.field
		}
	}
}

func (r *renderer) adaptAPIServer(c *component) {
	r.advertisePodIP(c)
	r.serve(c, names.APIServerPortName, "6443")
	r.apiServerPort = c.probePort
	if c.probePort != r.node.bindPort() {
		r.warn(c.flagField("secure-port"), "KubeadmControlPlane reads the certificate's expiry at port %d; set %s.bindPort to the same port",
			r.node.bindPort(), r.node.endpointField)
	}
	r.refuseInTreeCloudProvider(c)
	for _, name := range []string{"cloud-provider", "cloud-config"} {
		if c.flags.has(name) {
			r.warn(c.flagField(name), "left out, since the API server has no use for it and rejects it from v1.33")
			c.flags.remove(name)
		}
	}
	for _, addressType := range c.flags.list(addressTypesFlag) {
		if !slices.Contains(addressTypes, corev1.NodeAddressType(addressType)) {
			r.refuse(c.flagField(addressTypesFlag), "lists an unknown address type; choose from %v", addressTypes)
		}
	}
	r.checkVirtualAPIServer(c)
	r.adaptExternalAPIServer(c)
	r.shareVolumes(c)
	r.auditLog(c)
	if !c.flags.has("external-hostname") { // the issuer's discovery would name the pod's address, which no certificate has
		c.flags.addDefaults(flag{"service-account-jwks-uri", "https://kubernetes.default.svc." + r.network.dnsDomain + "/openid/v1/jwks"})
	}
	// The endpoint needs a moment to stop sending new connections, and watches would otherwise hold up the exit.
	c.flags.addDefaults(
		flag{"shutdown-delay-duration", defaultShutdownDelay.String()},
		flag{"shutdown-send-retry-after", "true"},
		flag{"shutdown-watch-termination-grace-period", "1s"})
}

func (r *renderer) advertisePodIP(c *component) {
	const reason = "replaced by the pod's address, the only one that the API server has"
	if address := r.node.endpoint.AdvertiseAddress; address != "" && !isWildcard(address) {
		r.warn(r.node.endpointField+".advertiseAddress", reason)
	}
	if address := c.flags.value(advertiseFlag.name); address != "" && address != advertiseFlag.value && !isWildcard(address) {
		r.warn(c.flagField(advertiseFlag.name), reason)
	}
	c.flags.set(advertiseFlag.name, advertiseFlag.value)

	// The API server does not start if it is to publish an address outside the family of its first service range.
	if primaryFamily(c.flags.value("service-cluster-ip-range")) != r.in.SuperIPFamily {
		c.flags.addDefaults(flag{reconcilerFlag, "none"})
		if c.flags.value(reconcilerFlag) != "none" {
			r.refuse(c.flagField(reconcilerFlag), "the super cluster's pods are %s and the first service range is not; "+
				"remove the flag or put an %[1]s range first", r.in.SuperIPFamily)
		}
	}
}

func (r *renderer) refuseInTreeCloudProvider(c *component) {
	if provider := c.flags.value("cloud-provider"); provider != "" && provider != "external" {
		r.refuse(c.flagField("cloud-provider"), "Kubernetes has no in-tree cloud providers from v1.31; remove the flag or set it to external")
	}
}

// addressTypes are in the order of the API server's own default.
var addressTypes = []corev1.NodeAddressType{
	corev1.NodeHostName, corev1.NodeInternalDNS, corev1.NodeInternalIP, corev1.NodeExternalDNS, corev1.NodeExternalIP,
}

func preferredAddressType(apiServer *component) corev1.NodeAddressType {
	return cmp.Or(corev1.NodeAddressType(cmp.Or(apiServer.flags.list(addressTypesFlag)...)), addressTypes[0])
}

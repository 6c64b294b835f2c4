package podrender

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver/v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capn-provider/capn/internal/names"
)

const (
	etcdField      = "clusterConfiguration.etcd.local"
	etcdDataVolume = "etcd-data"
	metricsFlag    = "listen-metrics-urls"
	// firstEtcdHTTPPort is the port of etcd's HTTP API, unless its metrics have that one.
	firstEtcdHTTPPort = 2383
)

func (r *renderer) etcd() *component {
	local := r.config.Etcd.Local
	dataDir := r.etcdDataDir()
	c := &component{
		name:       names.Etcd,
		field:      etcdField,
		image:      r.etcdImage(),
		imageField: "clusterConfiguration.imageRepository",
		defaults: flags{
			{"advertise-client-urls", "https://" + hostPort(r.serviceDNS(), names.EtcdClientPort)},
			{"cert-file", r.certPath("etcd/server.crt")},
			{"client-cert-auth", "true"},
			{"data-dir", dataDir},
			{"initial-advertise-peer-urls", names.PeerURL(r.host, r.namespace)},
			etcdPeersFlag,
			{"key-file", r.certPath("etcd/server.key")},
			{"listen-client-urls", "https://" + hostPort(wildcard, names.EtcdClientPort)},
			{metricsFlag, "http://" + hostPort(wildcard, 2381)},
			{"listen-peer-urls", "https://" + hostPort(wildcard, names.EtcdPeerPort)},
			{"name", r.in.Machine.Name},
			{"peer-cert-file", r.certPath("etcd/peer.crt")},
			{"peer-client-cert-auth", "true"},
			{"peer-key-file", r.certPath("etcd/peer.key")},
			{"peer-trusted-ca-file", r.certPath("etcd/ca.crt")},
			{"snapshot-count", "10000"},
			{"trusted-ca-file", r.certPath("etcd/ca.crt")},
		},
		builtinMounts: []hostMount{builtinMount(etcdDataVolume, dataDir), builtinMount("etcd-certs", r.certPath("etcd"))},
		extraArgs:     local.ExtraArgs,
		extraEnvs:     local.ExtraEnvs,
		// A learner is not ready until it is promoted, which must not count as a failed start.
		health:     healthPaths{live: "/livez", ready: "/readyz", readySeconds: 2},
		adapt:      r.adaptEtcd,
		ownEnv:     []corev1.EnvVar{r.recordEnv(etcdPeersEnv, EtcdPeersKey), r.recordEnv(etcdStateEnv, EtcdStateKey)},
		alsoMounts: []string{r.certPath("etcd/healthcheck-client.crt"), r.certPath("etcd/healthcheck-client.key")},
	}
	if local.ImageRepository != "" || local.ImageTag != "" {
		c.imageField = etcdField + ".imageRepository and imageTag"
	}
	c.defaults = append(c.defaults, r.etcdVersionFlags(c.image)...)
	return c
}

func (r *renderer) etcdDataDir() string {
	return r.directory(etcdField+".dataDir", r.config.Etcd.Local.DataDir, "/var/lib/etcd")
}

func (r *renderer) recordEnv(name, key string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: r.host},
		Key:                  key,
	}}}
}

// progressInterval returns how often etcd tells a quiet watch its revision. An API server has a watch for each of some sixty
// resources, so kubeadm's 5 s are a fifth of an idle tenant's CPU. They are needed only if the API server cannot ask etcd
// when it needs a fresh cache.
func (r *renderer) progressInterval(etcd semver.Version) string {
	cannotAsk := slices.ContainsFunc(r.config.APIServer.ExtraArgs, func(arg bootstrapv1.Arg) bool {
		return arg.Name == "feature-gates" && noConsistentLists.MatchString(ptr.Deref(arg.Value, ""))
	})
	if cannotAsk || etcd.LT(semver.Version{Major: 3, Minor: 5, Patch: 13}) {
		return "5s"
	}
	return "60s"
}

var noConsistentLists = regexp.MustCompile(`\b(ConsistentListFromCache|AllBeta) *= *(?i:f|0)`)

// etcdVersionFlags returns the two of kubeadm's flags that etcd 3.6 renamed, as the image's version spells them.
func (r *renderer) etcdVersionFlags(image string) flags {
	version, ok := imageVersion(image)
	if !ok {
		version, _ = imageVersion("etcd:" + defaultEtcdTag(r.version))
	}
	if version.LT(semver.Version{Major: 3, Minor: 6}) {
		return flags{{"experimental-initial-corrupt-check", "true"}, {"experimental-watch-progress-notify-interval", r.progressInterval(version)}}
	}
	return flags{{"feature-gates", "InitialCorruptCheck=true"}, {"watch-progress-notify-interval", r.progressInterval(version)}}
}

func (r *renderer) adaptEtcd(c *component) {
	r.followEtcdImage(c)
	// etcd matches a peer's address against the SANs of its client certificate, and pod addresses change.
	added := flags{
		etcdStateFlag,
		{"peer-client-cert-file", r.certPath(etcdPeerClient + ".crt")},
		{"peer-client-key-file", r.certPath(etcdPeerClient + ".key")},
	}
	c.flags.addDefaults(added...)
	c.commitLessOften()
	r.checkReservedEtcdFlags(c, slices.Concat(c.defaults, added))
	r.listen(c, c.field, names.EtcdPortName, strconv.Itoa(names.EtcdClientPort))
	r.listen(c, c.field, names.EtcdPeerPortName, strconv.Itoa(names.EtcdPeerPort))
	r.adaptEtcdMetrics(c)
	r.moveEtcdHTTP(c)
	for _, output := range c.flags.list("log-outputs") {
		if !slices.Contains([]string{"default", "stdout", "stderr"}, output) {
			r.logFile(c, "log-outputs", output, defaultLogMiB)
		}
	}

	dataDir := r.etcdDataDir()
	if within(dataDir, r.certDir) || within(r.certDir, dataDir) {
		r.refuse(etcdField+".dataDir", "overlaps the certificate directory %s; choose another directory", r.certDir)
	}
	c.mount(dataDir, false, corev1.Volume{Name: etcdDataVolume, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: r.host},
	}})
}

// moveEtcdHTTP gives etcd's HTTP API a port of its own, as etcd advises. On a shared port, gRPC goes through Go's general
// HTTP server, which costs more CPU for each request and can starve watches.
func (r *renderer) moveEtcdHTTP(c *component) {
	port := int32(firstEtcdHTTPPort)
	for r.ports[port] != "" {
		port++
	}
	r.ports[port] = c.name
	c.flags.set("listen-client-http-urls", "https://"+hostPort("127.0.0.1", port))
}

// commitLessOften lengthens the interval at which etcd wakes to commit its database, even when idle. A write is on disk before
// that, in the write-ahead log. etcd does not start with both the flag and its variable.
func (c *component) commitLessOften() {
	if !slices.ContainsFunc(c.static.Spec.Containers[0].Env, func(v corev1.EnvVar) bool { return v.Name == "ETCD_BACKEND_BATCH_INTERVAL" }) {
		c.flags.addDefaults(flag{"backend-batch-interval", "500ms"})
	}
}

// followEtcdImage checks the etcd that will really run, which a patch may have changed.
func (r *renderer) followEtcdImage(c *component) {
	switch version, ok := imageVersion(c.container.Image); {
	case !ok:
		r.warn(c.imageField, "the tag names no etcd version, so the flags are those for %s", defaultEtcdTag(r.version))
	case version.LT(semver.Version{Major: 3, Minor: 5, Patch: 11}):
		r.refuse(c.imageField, "etcd %s has no /livez endpoint to probe; use 3.5.11 or later", version)
	}
	before, after := r.etcdVersionFlags(c.image), r.etcdVersionFlags(c.container.Image)
	if slices.Equal(before, after) {
		return
	}
	c.flags = slices.DeleteFunc(c.flags, func(f flag) bool { return slices.Contains(before, f) && !c.hasExtraArg(f.name) })
	c.flags.addDefaults(after...)
}

var metricsURL = regexp.MustCompile(`^(https?)://(.*):(\d+)/?$`)

// adaptEtcdMetrics finds the port for the probes, which have no client certificate and so need plain HTTP.
func (r *renderer) adaptEtcdMetrics(c *component) {
	field := c.flagField(metricsFlag)
	var urls []string
	for url := range strings.SplitSeq(c.flags.value(metricsFlag), ",") {
		parts := metricsURL.FindStringSubmatch(url)
		if parts == nil {
			c.probePort = 0
			break
		}
		scheme, host, port := parts[1], parts[2], parts[3]
		if !isWildcard(host) {
			r.warn(field, "the address is replaced by %s, since probes reach a pod at its own address", wildcard)
		}
		url = scheme + "://" + wildcard + ":" + port
		if slices.Contains(urls, url) {
			continue
		}
		urls = append(urls, url)
		number := r.listen(c, field, fmt.Sprintf("etcd-metrics-%d", len(urls)), port)
		if scheme == "http" && c.probePort == 0 {
			c.probePort = number
		}
	}
	if c.probePort == 0 {
		r.refuse(field, "the probes need a plain HTTP URL with a port; list URLs such as http://0.0.0.0:2381")
	}
	c.flags.set(metricsFlag, strings.Join(urls, ","))
}

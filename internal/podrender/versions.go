package podrender

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/distribution/reference"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capn-provider/capn/internal/names"
)

const (
	oldestMinor, newestMinor = 31, 37
	defaultImageRepository   = "registry.k8s.io"
	// coreDNSTag is kubeadm's for v1.34. KubeadmControlPlane upgrades CoreDNS only when dns.imageTag is set.
	coreDNSTag = "v1.12.1"
)

// etcdTags are kubeadm's defaults, by Kubernetes minor version.
var etcdTags = map[uint64]string{
	31: "3.5.15-0",
	32: "3.5.16-0",
	33: "3.5.21-0",
	34: "3.6.5-0",
	35: "3.6.6-0",
	36: "3.6.8-0",
	37: "3.7.0-0",
}

// From these patch releases on, kubeadm's etcd is 3.5.24. It repairs promoted learners, which otherwise turn back
// into learners in the upgrade to 3.6.
var firstWithEtcd3524 = map[uint64]uint64{31: 14, 32: 10, 33: 6}

func defaultEtcdTag(kubernetes semver.Version) string {
	if first, found := firstWithEtcd3524[kubernetes.Minor]; found && kubernetes.Patch >= first {
		return "3.5.24-0"
	}
	return etcdTags[kubernetes.Minor]
}

func (r *renderer) kubernetesVersion() semver.Version {
	text := r.in.Machine.Spec.Version
	version, err := semver.Parse(strings.TrimPrefix(text, "v"))
	if err != nil || version.Major != 1 || etcdTags[version.Minor] == "" {
		r.refuse("version", "%q is not supported; use a full Kubernetes version from v1.%d.0 to v1.%d.x", text, oldestMinor, newestMinor)
		return semver.Version{Major: 1, Minor: newestMinor}
	}
	return version
}

// Images lists what a tenant of this version runs by default.
func Images(version, mirror, agent string) ([]string, error) {
	r := &renderer{in: Input{Machine: &clusterv1.Machine{Spec: clusterv1.MachineSpec{Version: version}}, ImageMirror: mirror}}
	r.version = r.kubernetesVersion()
	r.checkImage("--image-mirror", r.etcdImage())
	if err := r.verdict(); err != nil {
		return nil, err
	}
	if mirror != "" {
		agent = mirror + "/" + path.Base(agent)
	}
	return []string{
		agent, r.etcdImage(), r.kubernetesImage(names.APIServer), r.kubernetesImage(names.ControllerManager), r.kubernetesImage(names.Scheduler), r.coreDNSImage(),
		r.kubernetesImage("kube-proxy"), r.konnectivityImage("server"), r.konnectivityImage("agent"),
	}, nil
}

func (r *renderer) imageRepository() string { return r.mirrored(r.config.ImageRepository) }

func (r *renderer) mirrored(repository string) string {
	if repository == "" || repository == defaultImageRepository {
		return cmp.Or(r.in.ImageMirror, defaultImageRepository)
	}
	return repository
}

func (r *renderer) etcdImage() string {
	local := r.config.Etcd.Local
	return r.mirrored(cmp.Or(local.ImageRepository, r.config.ImageRepository)) + "/etcd:" + cmp.Or(local.ImageTag, defaultEtcdTag(r.version))
}

func (r *renderer) coreDNSImage() string {
	repository := r.mirrored(cmp.Or(r.config.DNS.ImageRepository, r.config.ImageRepository))
	if repository == defaultImageRepository {
		repository += "/coredns"
	}
	return repository + "/coredns:" + cmp.Or(r.config.DNS.ImageTag, coreDNSTag)
}

func (r *renderer) kubernetesImage(name string) string {
	// A tag cannot hold the plus sign of a version's build metadata.
	return r.imageRepository() + "/" + name + ":v" + strings.ReplaceAll(r.version.String(), "+", "_")
}

func (r *renderer) checkImage(field, image string) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		r.refuse(field, "does not give a valid image name; write it as registry/path, in lower case and without a scheme")
		return
	}
	allowed := r.in.Limits.ImageRepositories
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(prefix string) bool { return within(named.Name(), prefix) }) {
		r.refuse(field, "the operator does not allow the image %s; use one from %s", named.Name(), strings.Join(allowed, ", "))
	}
}

// imageVersion reads the release from an image's tag, without a suffix such as "-0".
func imageVersion(image string) (semver.Version, bool) {
	ref, _ := reference.Parse(image)
	tagged, ok := ref.(reference.Tagged)
	if !ok {
		return semver.Version{}, false
	}
	release, _, _ := strings.Cut(strings.ReplaceAll(tagged.Tag(), "_", "-"), "-")
	version, err := semver.Parse(strings.TrimPrefix(release, "v"))
	return version, err == nil
}

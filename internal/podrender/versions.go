package podrender

import (
	"cmp"
	"path"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/distribution/reference"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capn-provider/capn/internal/names"
)

const (
	oldestMinor, newestMinor = 31, 37
	defaultImageRepository   = "registry.k8s.io"
)

// coreDNSTags are kubeadm's, by Kubernetes' minor version. Earlier ones get the first. KubeadmControlPlane upgrades CoreDNS only
// when dns.imageTag is set.
var coreDNSTags = map[uint64]string{34: "v1.12.1", 35: "v1.13.1", 36: "v1.14.2", 37: "v1.14.6"}

// etcdTags are the default images of etcd's minor versions. They are later patch releases than kubeadm's, whose
// etcd can corrupt its data in a defragmentation. Name only a tag that registry.k8s.io is known to have.
var etcdTags = map[uint64]string{5: "3.5.35-0", 6: "3.6.16-0", 7: "3.7.3-0"}

// etcdMinors are the minor versions of etcd that kubeadm pairs with those of Kubernetes.
var etcdMinors = map[uint64]uint64{31: 5, 32: 5, 33: 5, 34: 6, 35: 6, 36: 6, 37: 7}

func defaultEtcdTag(kubernetes semver.Version) string { return EtcdTag(etcdMinors[kubernetes.Minor]) }

// EtcdTag returns the default image tag for a minor version of etcd 3, or "".
func EtcdTag(minor uint64) string { return etcdTags[minor] }

// EtcdVersion returns the version that the tag of the machine's etcd image names. If it names none, it returns
// the default for the machine's Kubernetes, whose flags the machine was given, and false.
func (m *Machine) EtcdVersion() (_ semver.Version, named bool) {
	for _, c := range m.APIPod.Spec.Containers {
		if version, ok := imageVersion(c.Image); ok && c.Name == names.Etcd {
			return version, true
		}
	}
	kubernetes, _ := semver.ParseTolerant(m.Agent.Node.Version)
	version, _ := imageVersion("etcd:" + defaultEtcdTag(kubernetes))
	return version, false
}

func (r *renderer) kubernetesVersion() semver.Version {
	text := r.in.Machine.Spec.Version
	version, err := semver.Parse(strings.TrimPrefix(text, "v"))
	if err != nil || version.Major != 1 || defaultEtcdTag(version) == "" {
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
	repository := cmp.Or(r.config.DNS.ImageRepository, r.config.ImageRepository, defaultImageRepository)
	if repository == defaultImageRepository { // a mirror has the same paths, or it could not be a pull-through cache
		repository = r.mirrored(repository) + "/coredns"
	}
	return repository + "/coredns:" + cmp.Or(r.config.DNS.ImageTag, coreDNSTags[max(34, r.version.Minor)])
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
	if r.in.Policy != nil && !r.in.Admitted {
		for _, problem := range r.in.Policy.CheckImage(field, named.Name()) {
			r.refuse(field, "%s", problem.Text)
		}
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

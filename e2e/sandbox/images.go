package sandbox

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capn-provider/capn/e2e/sandbox/image"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

const (
	// BusyboxImage has a shell and the usual commands, for pods that tests need.
	BusyboxImage = "capn.local/busybox:sandbox"

	pauseImage = "capn.local/pause:sandbox"
	// kubeadmRepository is kubeadm's default imageRepository.
	kubeadmRepository = "registry.k8s.io/"
)

// baseImages returns the images that the sandbox itself needs and those that kubeadm names for each release.
func baseImages(ctx context.Context, cache *tools.Cache) ([]image.Image, error) {
	busybox := staticBusybox()
	applets, err := busyboxApplets(ctx)
	if err != nil {
		return nil, err
	}
	dns, err := cache.CoreDNS(ctx)
	if err != nil {
		return nil, err
	}

	shell := map[string]string{"/bin/busybox": busybox}
	images := []image.Image{
		{Name: BusyboxImage, Programs: shell, Links: applets},
		{Name: pauseImage, Programs: shell, User: image.NonRoot, Entrypoint: []string{"/bin/busybox", "sleep", "2147483647"}},
		{
			Name: kubeadmRepository + "coredns/coredns:v" + tools.CoreDNSRelease, User: image.NonRoot, Entrypoint: []string{"/coredns"},
			Programs: map[string]string{"/coredns": dns["coredns"]}, BindsLowPorts: true,
		},
	}
	konnectivity, err := cache.Konnectivity(ctx)
	if err != nil {
		return nil, err
	}
	for name, program := range konnectivity {
		images = append(images, managerImage(kubeadmRepository+"kas-network-proxy/"+name+":"+tools.KonnectivityRelease, "/"+name, program))
	}
	for _, release := range tools.Releases {
		programs, err := cache.Kubernetes(ctx, release)
		if err != nil {
			return nil, err
		}
		for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			images = append(images, image.Image{
				Name:     kubeadmRepository + component + ":" + release.Version,
				Programs: map[string]string{"/usr/local/bin/" + component: programs[component]},

				BindsLowPorts: component == "kube-apiserver",
			})
		}
		for _, tag := range release.EtcdTags {
			images = append(images, image.Image{
				Name: kubeadmRepository + "etcd:" + tag,
				Programs: map[string]string{
					"/usr/local/bin/etcd":    programs["etcd"],
					"/usr/local/bin/etcdctl": programs["etcdctl"],
					"/bin/busybox":           busybox,
				},
				Links: applets,
			})
		}
	}
	return images, nil
}

// busyboxApplets returns the links that make /bin/busybox the usual commands.
func busyboxApplets(ctx context.Context) (map[string]string, error) {
	list, err := tools.Output(exec.CommandContext(ctx, staticBusybox(), "--list"))
	applets := map[string]string{}
	for applet := range strings.FieldsSeq(string(list)) {
		applets["/bin/"+applet] = "busybox"
	}
	delete(applets, "/bin/busybox")
	return applets, err
}

// withLibraries returns these files of this machine and the libraries that they need, each under its own path.
func withLibraries(ctx context.Context, programs ...string) (map[string]string, error) {
	needed, err := tools.Output(exec.CommandContext(ctx, "ldd", programs...))
	files := map[string]string{}
	for _, word := range append(strings.Fields(string(needed)), programs...) {
		if strings.HasPrefix(word, "/") && !strings.HasSuffix(word, ":") {
			files[word] = word
		}
	}
	return files, err
}

func managerImage(name, path, program string) image.Image {
	return image.Image{Name: name, User: image.NonRoot, Entrypoint: []string{path}, Programs: map[string]string{path: program}}
}

// cachedArchives returns an archive of each image.
func cachedArchives(cache *tools.Cache, images []image.Image) ([]string, error) {
	const file = "image.tar"
	var archives []string
	for _, i := range images {
		fingerprint, err := i.Fingerprint()
		if err != nil {
			return nil, err
		}
		dir, err := cache.Ensure("image-"+fingerprint, "assembling "+i.Name, func(dir string) error {
			return i.Write(filepath.Join(dir, file))
		})
		if err != nil {
			return nil, err
		}
		archives = append(archives, filepath.Join(dir, file))
	}
	return archives, nil
}

// kubeProxyImages have this machine's iptables, with its extensions and libraries.
func kubeProxyImages(ctx context.Context, cache *tools.Cache) ([]image.Image, error) {
	iptables, err := filepath.EvalSymlinks(systemProgram("iptables"))
	if err != nil {
		return nil, err
	}
	extensions, err := filepath.Glob("/usr/lib*/xtables/*.so")
	multiarch, multiarchErr := filepath.Glob("/usr/lib/*/xtables/*.so")
	files, lddErr := withLibraries(ctx, slices.Concat([]string{iptables}, extensions, multiarch)...)
	if err := errors.Join(err, multiarchErr, lddErr); err != nil {
		return nil, err
	}
	links := map[string]string{}
	for _, name := range []string{"iptables", "iptables-save", "iptables-restore"} {
		links["/usr/bin/"+name] = iptables
	}
	var images []image.Image
	for _, release := range tools.Releases {
		programs, err := cache.Kubernetes(ctx, release)
		if err != nil {
			return nil, err
		}
		files["/usr/local/bin/kube-proxy"] = programs["kube-proxy"]
		images = append(images, image.Image{Name: kubeadmRepository + "kube-proxy:" + release.Version, Programs: maps.Clone(files), Links: links})
	}
	return images, nil
}

package sandbox

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/capn-provider/capn/e2e/sandbox/image"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

const testImages = kubeadmRepository + "e2e-test-images/"

// testPackages have the programs that the conformance tests run in their pods, beside those of BusyBox.
func testPackages() map[string]string {
	return map[string]string{
		"bash": systemProgram("bash"), "bind9-dnsutils": systemProgram("dig"), "curl": systemProgram("curl"),
		"libc-bin": systemProgram("getent"), "netcat-openbsd": systemProgram("nc.openbsd"),
	}
}

// ConformanceImages returns archives of stand-ins for the images that Kubernetes' conformance tests name. Each has what
// those tests use of the real image.
func ConformanceImages(ctx context.Context, cache *tools.Cache) ([]string, error) {
	if err := errors.Join(ensurePackages(ctx, cache.Log, hostPackages), ensurePackages(ctx, cache.Log, testPackages)); err != nil {
		return nil, err
	}
	built, err := cache.Conformance(ctx)
	if err != nil {
		return nil, err
	}
	kubernetes, kubernetesErr := cache.Kubernetes(ctx, tools.Current)
	source, sourceErr := cache.KubernetesSource(ctx)
	applets, appletsErr := busyboxApplets(ctx)
	utilities, err := withLibraries(ctx, slices.Collect(maps.Values(testPackages()))...)
	if err := errors.Join(kubernetesErr, sourceErr, appletsErr, err); err != nil {
		return nil, err
	}
	var errs []error
	upstream := func(file string) string {
		text, err := os.ReadFile(filepath.Join(source, "test", "images", file))
		errs = append(errs, err)
		return string(text)
	}

	small := image.Image{Programs: map[string]string{"/bin/busybox": staticBusybox()}, Links: applets, Texts: map[string]string{
		"/etc/passwd":        "root:x:0:0::/root:/bin/sh\nuser-defined-in-image:x:1000:1000::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
		"/etc/group":         "root:x:0:\nuser-defined-in-image:x:1000:\ngroup-defined-in-image:x:50000:user-defined-in-image\nnobody:x:65534:\n",
		"/etc/nsswitch.conf": "hosts: files dns\n",
		"/root/.profile":     "",
	}}
	// Debian's BusyBox has a shell that drops variables with a dash in their names, and prefers its own commands.
	shell := extend(small, image.Image{Programs: utilities, Links: map[string]string{
		"/bin/sh": systemProgram("bash"), "/bin/bash": systemProgram("bash"), "/usr/local/bin/nc": systemProgram("nc.openbsd"),
	}})
	agnhost := extend(shell, image.Image{
		Programs: map[string]string{"/agnhost": built["agnhost"]}, Links: map[string]string{"/agnhost-2": "agnhost"},
		Texts: map[string]string{"/localhost.crt": upstream("agnhost/porter/localhost.crt"), "/localhost.key": upstream("agnhost/porter/localhost.key")},
	})
	const page = "/usr/local/apache2/htdocs/index.html"
	images := []image.Image{
		extend(agnhost, image.Image{Name: testImages + "agnhost:2.56", Entrypoint: []string{"/agnhost"}, Cmd: []string{"pause"}}),
		// One test knows the messages of BusyBox's /bin/sh. Those that need Bash find sh on the PATH.
		extend(shell, image.Image{Name: testImages + "busybox:1.37.0-1", Cmd: []string{"sh"}, Links: map[string]string{
			"/bin/sh": "busybox", "/usr/local/bin/sh": systemProgram("bash"),
		}}),
		extend(shell, image.Image{Name: testImages + "jessie-dnsutils:1.7", Cmd: []string{"sh"}}),
		extend(small, image.Image{Name: testImages + "nonroot:1.4", User: "1234", Cmd: []string{"sh"}}),
		extend(small, image.Image{
			Name: kubeadmRepository + "pause:3.10.1", User: "65535:65535", Entrypoint: []string{"/pause"}, Texts: map[string]string{"/pause": untilStopped("sleep 2147483647")},
		}),
		{Name: testImages + "nonewprivs:1.3", Programs: map[string]string{"/usr/local/bin/nnp": built["nnp"]}, Setuid: true, Cmd: []string{"nnp"}},
		{Name: kubeadmRepository + "etcd:3.6.4-0", Programs: map[string]string{"/usr/local/bin/etcd": kubernetes["etcd"]}},
		{
			Name: testImages + "sample-apiserver:1.29.2", Programs: map[string]string{"/sample-apiserver": built["sample-apiserver"]},
			// The test grants only the rights that version 1.29 needs.
			Entrypoint: []string{"/sample-apiserver", "--disable-admission-plugins=ValidatingAdmissionPolicy,MutatingAdmissionPolicy"},
		},
	}
	for _, name := range []string{"httpd:2.4.38-4", "httpd:2.4.39-4", "nginx:1.14-4", "nginx:1.15-4"} {
		images = append(images, extend(shell, image.Image{Name: testImages + name, Cmd: []string{"/serve"}, Texts: map[string]string{
			page: "<html><body><h1>It works!</h1></body></html>\n", "/serve": untilStopped("httpd -f -p 80 -h " + filepath.Dir(page)),
			"/etc/image": name, // a test of an update expects another image ID
		}}))
	}
	for _, name := range []string{"kitten", "nautilus"} {
		images = append(images, extend(agnhost, image.Image{
			Name: testImages + name + ":1.7", Entrypoint: []string{"/agnhost"}, Cmd: []string{"test-webserver"},
			Texts: map[string]string{"/data.json": upstream(name + "/html/data.json")},
		}))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return cachedArchives(cache, images)
}

// extend returns an image that also has the files of the base.
func extend(base, own image.Image) image.Image {
	union := func(lower, upper map[string]string) map[string]string {
		all := map[string]string{}
		maps.Copy(all, lower)
		maps.Copy(all, upper)
		return all
	}
	own.Programs, own.Texts, own.Links = union(base.Programs, own.Programs), union(base.Texts, own.Texts), union(base.Links, own.Links)
	return own
}

// untilStopped returns a script that runs a command, and ends at once when its container is stopped.
func untilStopped(command string) string {
	return "#!/bin/sh\ntrap 'exit 0' TERM INT\n" + command + " &\nwait\n"
}

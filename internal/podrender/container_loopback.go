package podrender

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/names"
)

var (
	loopbackName = regexp.MustCompile(`^((.+\.)?localhost|localhost[46]?(\.localdomain[46]?)?|ip6-localhost|ip6-loopback)$`)
	// shortLoopback matches the spellings of 127.0.0.0/8 that a C library accepts, such as 127.1.
	shortLoopback = regexp.MustCompile(`^(127|0177|0x7f)(\.(\d+|0x[0-9a-f]+)){1,3}$`)
	// resolverPrefix starts a gRPC target, and the address follows it.
	resolverPrefix = regexp.MustCompile(`^(dns|passthrough):(//[^/]*/)?`)
	schemePorts    = map[string]string{"http": "80", "https": "443"}
)

// checkLoopback warns of each setting that sends one of a pod's components to the pod itself, unless a component
// listens there or a sidecar may. On a host it would reach a static pod or a service, and a machine runs neither.
func (r *renderer) checkLoopback(pod []*component) {
	listens := func(port string) bool {
		return slices.ContainsFunc(pod, func(c *component) bool {
			return slices.ContainsFunc(c.container.Ports, func(p corev1.ContainerPort) bool { return strconv.Itoa(int(p.ContainerPort)) == port })
		})
	}
	remedy := "run the server elsewhere, and give an address that the pod reaches"
	if pod[len(pod)-1].name == names.APIServer {
		if len(r.in.Settings.Sidecars) > 0 {
			return
		}
		remedy = "run the server as a sidecar in " + sidecarsField + ", or give the address of one that runs elsewhere"
	}
	for _, c := range pod {
		for _, to := range r.destinations(c) {
			// The address stays out of the message, since it may come from a Secret.
			if port, local := localPort(to.address); local && !listens(port) {
				r.warn(to.field, "%s leads to the pod itself, where nothing listens; %s", to.key, remedy)
			}
		}
	}
}

// localPort reports whether a URL, a gRPC target or a host and port leads back to the caller, and to which port.
func localPort(address string) (port string, local bool) {
	address = resolverPrefix.ReplaceAllString(strings.ToLower(strings.TrimSpace(address)), "")
	if hasAnyPrefix(address, "unix:", "unixs:", "unix-abstract:") {
		return "", true
	}
	if _, err := netip.ParseAddr(address); err == nil {
		address = net.JoinHostPort(address, "")
	}
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return "", false
	}
	return cmp.Or(parsed.Port(), schemePorts[parsed.Scheme]), isLoopback(strings.TrimSuffix(parsed.Hostname(), "."))
}

// isLoopback reports whether a host is a loopback address. So is an empty host or a wildcard, which a dialer takes to mean its
// own host.
func isLoopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().IsLoopback() || ip.WithZone("").Unmap().IsUnspecified()
	}
	if number, err := strconv.ParseUint(host, 0, 32); err == nil {
		return number == 0 || number>>24 == 127
	}
	return host == "" || loopbackName.MatchString(host) || shortLoopback.MatchString(host)
}

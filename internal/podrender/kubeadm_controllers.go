package podrender

import (
	"slices"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/internal/names"
)

// The stems of the two controllers' kubeconfigs and certificates.
const (
	controllerManagerStem = "controller-manager"
	schedulerStem         = "scheduler"
)

func kubeconfigPath(stem string) string { return "/etc/kubernetes/" + stem + ".conf" }

func controllerFlags(stem string) flags {
	return flags{
		{"authentication-kubeconfig", kubeconfigPath(stem)},
		{"authorization-kubeconfig", kubeconfigPath(stem)},
		{"bind-address", wildcard},
		{"kubeconfig", kubeconfigPath(stem)},
		{"leader-elect", "true"},
	}
}

func (r *renderer) controllerManager() *component {
	config := r.config.ControllerManager
	c := &component{
		name:       names.ControllerManager,
		field:      "clusterConfiguration.controllerManager",
		image:      r.kubernetesImage(names.ControllerManager),
		imageField: "clusterConfiguration.imageRepository",
		defaults: append(controllerFlags(controllerManagerStem), flags{
			{"client-ca-file", r.certPath("ca.crt")},
			{"cluster-name", r.in.Cluster.Name},
			{"cluster-signing-cert-file", r.certPath("ca.crt")},
			{"cluster-signing-key-file", r.certPath("ca.key")},
			{"controllers", "*,bootstrapsigner,tokencleaner"},
			{"requestheader-client-ca-file", r.certPath("front-proxy-ca.crt")},
			{"root-ca-file", r.certPath("ca.crt")},
			{"service-account-private-key-file", r.certPath("sa.key")},
			{"use-service-account-credentials", "true"},
		}...),
		builtinMounts: []hostMount{
			builtinMount("ca-certs", systemCADirs[0]),
			builtinMount("k8s-certs", r.certDir),
			builtinMount("kubeconfig", kubeconfigPath(controllerManagerStem)),
		},
		extraArgs:    config.ExtraArgs,
		extraVolumes: config.ExtraVolumes,
		extraEnvs:    config.ExtraEnvs,
		health:       healthPaths{live: "/healthz", https: true},
		adapt: func(c *component) {
			r.adaptController(c, controllerManagerStem, "controller-mgr", "10257")
			r.refuseInTreeCloudProvider(c)
		},
	}
	if r.network.pods != "" {
		c.defaults = append(c.defaults,
			flag{"allocate-node-cidrs", "true"},
			flag{"cluster-cidr", r.network.pods},
			flag{"service-cluster-ip-range", r.network.services})
	}
	return c
}

func (r *renderer) scheduler() *component {
	config := r.config.Scheduler
	c := &component{
		name:          names.Scheduler,
		field:         "clusterConfiguration.scheduler",
		image:         r.kubernetesImage(names.Scheduler),
		imageField:    "clusterConfiguration.imageRepository",
		defaults:      controllerFlags(schedulerStem),
		builtinMounts: []hostMount{builtinMount("kubeconfig", kubeconfigPath(schedulerStem))},
		extraArgs:     config.ExtraArgs,
		extraVolumes:  config.ExtraVolumes,
		extraEnvs:     config.ExtraEnvs,
		// It is not ready while the API is away, which must not count as a failed start.
		health: healthPaths{live: "/livez", ready: "/readyz", https: true, readySeconds: 3},
		adapt:  func(c *component) { r.adaptController(c, schedulerStem, "scheduler", "10259") },
	}
	r.configureVirtualScheduler(c)
	if r.version.Minor < 32 {
		c.health = healthPaths{live: "/healthz", https: true}
	}
	return c
}

// checkSchedulerConfig looks at the kubeconfig in the scheduler's configuration, which replaces the flag's.
func (r *renderer) checkSchedulerConfig(c *component, view view) {
	config, ok := readConfig[schedulerv1.KubeSchedulerConfiguration](r, c, view, "config")
	if ok {
		r.checkVirtualScheduler(c, config)
	}
	r.checkReference(c, view, "config", "clientConnection.kubeconfig", config.ClientConnection.Kubeconfig)
}

func (r *renderer) adaptController(c *component, stem, portName, defaultPort string) {
	r.serve(c, portName, defaultPort)
	// Without a certificate the component generates an RSA key at every start, which is slow on a busy node.
	c.flags.addDefaults(
		flag{"tls-cert-file", r.certPath(stem + "-server.crt")},
		flag{"tls-private-key-file", r.certPath(stem + "-server.key")})
	c.lengthenLease()
	r.addOwnFile(kubeconfigPath(stem), &file{key: stem + ".conf", content: r.kubeconfig(c, stem), onlyFor: []string{c.name}})
}

// leaseFlags replace the components' own 15 s, 10 s and 2 s. With those, a leader exits whenever a busy node holds up
// its API for ten seconds, and the renewals are most of what an idle tenant writes.
var leaseFlags = flags{
	{"leader-elect-lease-duration", "30s"},
	{"leader-elect-renew-deadline", "25s"},
	{"leader-elect-retry-period", "5s"},
}

// lengthenLease adds leaseFlags, unless the user has set one of the times, or may have in a configuration file, which
// flags override. A component refuses to start with times that do not fit together.
func (c *component) lengthenLease() {
	usersConfig := c.flags.has("config") && c.flagField("config") != c.field
	if !usersConfig && !slices.ContainsFunc(leaseFlags, func(f flag) bool { return c.flags.has(f.name) }) {
		c.flags.addDefaults(leaseFlags...)
	}
}

func (r *renderer) kubeconfig(c *component, stem string) []byte {
	ca, client := r.certPath("ca.crt"), r.certPath(stem+"-client")
	c.alsoMounts = append(c.alsoMounts, ca, client+".crt", client+".key")
	return r.kubeconfigText(c.field, hostPort(r.serviceDNS(), r.apiServerPort), ca, client)
}

// kubeconfigText returns a kubeconfig that names certificate files rather than holding them, so that renewed ones take
// effect.
func (r *renderer) kubeconfigText(field, server, ca, client string) []byte {
	const name = "local"
	text, err := yaml.Marshal(clientcmdv1.Config{
		APIVersion:     "v1",
		Kind:           "Config",
		Clusters:       []clientcmdv1.NamedCluster{{Name: name, Cluster: clientcmdv1.Cluster{Server: "https://" + server, CertificateAuthority: ca}}},
		AuthInfos:      []clientcmdv1.NamedAuthInfo{{Name: name, AuthInfo: clientcmdv1.AuthInfo{ClientCertificate: client + ".crt", ClientKey: client + ".key"}}},
		Contexts:       []clientcmdv1.NamedContext{{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name}}},
		CurrentContext: name,
	})
	if err != nil {
		r.refuse(field, "writing the kubeconfig: %v; report this as a bug", err)
	}
	return text
}

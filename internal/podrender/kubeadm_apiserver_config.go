package podrender

import (
	"bytes"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	apiserverv1beta1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
	"sigs.k8s.io/yaml"
)

// checkAPIServerConfig looks into the settings that a flag or a configuration file can hold.
func (r *renderer) checkAPIServerConfig(c *component, view view) {
	r.checkAuthorizers(c, view)
	r.adaptProbesToAnonymousAccess(c, view)
	r.checkSockets(c, view)
	const admissionFlag = "admission-control-config-file"
	admission, _ := readConfig[apiserverv1.AdmissionConfiguration](r, c, view, admissionFlag)
	for i, plugin := range admission.Plugins {
		if plugin.Configuration == nil {
			r.checkReference(c, view, admissionFlag, item("plugins", i)+".path", plugin.Path)
		}
	}
}

// checkReference refuses a configuration file that names a file which the container does not get.
// It leaves the name out, since the configuration may come from a Secret.
func (r *renderer) checkReference(c *component, view view, flagName, key, name string) {
	if name == "" {
		return
	}
	config := c.flags.value(flagName)
	if !path.IsAbs(name) {
		name = path.Join(path.Dir(config), name)
	}
	if view[path.Clean(name)] == nil {
		r.refuse(c.flagField(flagName), "no files entry supplies the file that %s names in %s; add one or name a file that %s has", key, config, c.name)
	}
}

// readConfig decodes the file that a flag names. An absent or empty file says nothing, and is not an error here.
func readConfig[T any](r *renderer, c *component, view view, name string) (config T, ok bool) {
	f := view[path.Join("/", c.flags.value(name))]
	if f == nil || len(bytes.TrimSpace(f.content)) == 0 {
		return config, false
	}
	if yaml.Unmarshal(f.content, &config) != nil {
		r.refuse(c.flagField(name), "%s is not a valid configuration for this flag; correct its files entry", f.path)
		return config, false
	}
	return config, true
}

func (r *renderer) checkAuthorizers(c *component, view view) {
	name, modes := "authorization-mode", c.flags.list("authorization-mode")
	if c.flags.value("authorization-config") != "" {
		if c.flags.has(name) {
			r.refuse(c.flagField(name), "the API server does not start with both this flag and authorization-config; remove one")
		}
		name, modes = "authorization-config", nil
		config, ok := readConfig[apiserverv1beta1.AuthorizationConfiguration](r, c, view, name)
		if !ok {
			return
		}
		for _, authorizer := range config.Authorizers {
			modes = append(modes, authorizer.Type)
		}
	}
	if !slices.Contains(modes, "Node") || !slices.Contains(modes, "RBAC") {
		r.refuse(c.flagField(name), "the vn-agent needs the Node authorizer, and the controllers need RBAC; list both")
	}
}

// adaptProbesToAnonymousAccess keeps the kubelet, which probes without credentials, from killing an API server
// that answers it with 401.
func (r *renderer) adaptProbesToAnonymousAccess(c *component, view view) {
	var name string
	var open []apiserverv1beta1.AnonymousAuthCondition
	config, _ := readConfig[apiserverv1beta1.AuthenticationConfiguration](r, c, view, "authentication-config")
	switch anonymous := config.Anonymous; {
	case isFalse(c.flags.value("anonymous-auth")):
		name = "anonymous-auth"
	case slices.Contains(c.flags.list("authorization-mode"), "AlwaysAllow"):
		// The API server turns anonymous access off by itself then.
		name = "authorization-mode"
	case anonymous != nil && (!anonymous.Enabled || len(anonymous.Conditions) > 0):
		name, open = "authentication-config", anonymous.Conditions
	default:
		return
	}
	isOpen := func(path string) bool {
		return slices.Contains(open, apiserverv1beta1.AnonymousAuthCondition{Path: path})
	}
	for _, probe := range probesOf(&c.container) {
		get := probe.HTTPGet
		if get == nil || len(get.HTTPHeaders) > 0 || isOpen(get.Path) {
			continue
		}
		// A startup probe that passed as soon as the port opened would leave a slow start to the liveness probe.
		if probe == c.container.StartupProbe && isOpen(c.health.live) {
			get.Path = c.health.live
			continue
		}
		probe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: get.Port}}
		r.warn(c.flagField(name), "without anonymous access the probes only open a connection, and miss an API server that has lost etcd; "+
			"to keep them, allow just /livez and /readyz under anonymous in an authentication-config")
	}
}

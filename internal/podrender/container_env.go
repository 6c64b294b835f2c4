package podrender

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capn-provider/capn/internal/names"
)

// The variables that the kubelet fills in for the provider.
const (
	envPrefix    = "CAPN_"
	podIPEnv     = envPrefix + "POD_IP"
	etcdPeersEnv = envPrefix + "ETCD_INITIAL_CLUSTER"
	etcdStateEnv = envPrefix + "ETCD_INITIAL_CLUSTER_STATE"
	etcdVotesEnv = envPrefix + "ETCD_MEMBER_IS_PROMOTED"
)

// maxContainerBytes keeps a machine's record, which holds each container twice, inside a ConfigMap's 1 MiB.
const maxContainerBytes = 64 << 10

// The only flags in which the kubelet expands a variable.
var (
	advertiseFlag = flag{"advertise-address", "$(" + podIPEnv + ")"}
	etcdPeersFlag = flag{"initial-cluster", "$(" + etcdPeersEnv + ")"}
	etcdStateFlag = flag{"initial-cluster-state", "$(" + etcdStateEnv + ")"}
)

// jinja matches what cloud-init would have replaced with a virtual machine's metadata.
var jinja = regexp.MustCompile(`\{\{-?\s*((ds|v1)[.\[]|local_hostname|instance_id)|\{%-?\s*(if|for|set|raw)\b`)

const jinjaProblem = "holds a cloud-init template, and a pod has no instance metadata to fill it; write the value itself"

func (r *renderer) foldEnv(c *component, env []corev1.EnvVar) {
	for _, v := range env {
		field := c.envField(v)
		switch {
		case v.ValueFrom != nil:
			r.refuse(field, "valueFrom would read from the super cluster; give a literal value")
		case len(validation.IsEnvVarName(v.Name)) > 0:
			r.refuse(field, "is not a variable's name; use letters, digits and underscores")
		case strings.HasPrefix(v.Name, envPrefix):
			r.refuse(field, "names that start with %s are the provider's; choose another", envPrefix)
		case c.name == names.Etcd && strings.HasPrefix(v.Name, "ETCD_"):
			r.checkEtcdEnv(c, field, v)
		}
		r.checkText(field, v.Value, env)
	}
	c.container.Env = env
}

// envField names the setting that gave a variable its value.
func (c *component) envField(v corev1.EnvVar) string {
	if slices.ContainsFunc(c.unpatched.Spec.Containers[0].Env, func(old corev1.EnvVar) bool { return old.String() == v.String() }) {
		return item(c.field+".extraEnvs", v.Name)
	}
	return item(c.patchField+".env", v.Name)
}

func (r *renderer) checkFlagText(c *component) {
	for _, f := range c.flags {
		r.checkText(c.flagField(f.name), f.value, c.container.Env)
	}
}

func (r *renderer) checkText(field, text string, env []corev1.EnvVar) {
	if jinja.MatchString(text) {
		r.refuse(field, jinjaProblem)
	}
	if strings.ContainsRune(text, 0) {
		r.refuse(field, "holds a NUL character, which no process can be given; remove it")
	}
	if !strings.Contains(text, "$(") {
		return
	}
	for _, v := range env {
		if strings.Contains(text, "$("+v.Name+")") {
			r.warn(field, "$(%s) is passed on as text and not expanded", v.Name)
		}
	}
}

func (r *renderer) checkContainerSize(c *component) {
	if c.container.Size() > maxContainerBytes {
		r.refuse(c.field, "flags, variables and mounts exceed the limit of %d KiB; move long values into files", maxContainerBytes>>10)
	}
}

// escaped returns the component's container with the user's text safe from the kubelet's $(VAR) expansion.
func (c *component) escaped() corev1.Container {
	container := *c.container.DeepCopy()
	own := []string{advertiseFlag.String(), etcdPeersFlag.String(), etcdStateFlag.String()}
	for i, word := range container.Command {
		if !slices.Contains(own, word) {
			container.Command[i] = escape(word)
		}
	}
	for i := range container.Env {
		container.Env[i].Value = escape(container.Env[i].Value)
	}
	for _, probe := range probesOf(&container) {
		if probe.Exec != nil {
			for i, word := range probe.Exec.Command {
				probe.Exec.Command[i] = escape(word)
			}
		}
	}
	container.Env = append(container.Env, c.ownEnv...)
	return container
}

func escape(text string) string { return strings.ReplaceAll(text, "$", "$$") }

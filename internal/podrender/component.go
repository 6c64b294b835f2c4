package podrender

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// component is one of kubeadm's four static pods on its way to being a container.
type component struct {
	name string
	// field is the component's part of the kubeadm configuration.
	field             string
	image, imageField string
	// defaults are kubeadm's flags, with a pod's addresses. origins names the settings that some come from.
	defaults flags
	origins  map[string]string
	// builtinMounts are kubeadm's own host path volumes.
	builtinMounts []hostMount
	extraArgs     []bootstrapv1.Arg
	extraVolumes  []bootstrapv1.HostPathMount
	extraEnvs     *[]bootstrapv1.EnvVar
	health        healthPaths
	// adapt applies the component's own rules to its patched flags, and declares its ports.
	adapt func(*component)

	// static is the static pod. unpatched and unpatchedFlags are what it was before the patches in patchField.
	static, unpatched *corev1.Pod
	unpatchedFlags    flags
	patchField        string

	// The rest is the outcome. The container's text is still as the user wrote it.
	flags     flags
	container corev1.Container
	volumes   []corev1.Volume
	probePort int32
	view      view
	// ownEnv is the provider's, and feeds the flags that refer to a variable.
	ownEnv []corev1.EnvVar
	// alsoMounts are files that the component needs although no flag names them.
	alsoMounts []string
	// logFiles are the files that it writes.
	logFiles []string
	// shared has the mount of each of its extraVolumes that a sidecar shares, by the extraVolume's name.
	shared map[string]corev1.VolumeMount
}

// buildStaticPod builds the static pod that kubeadm's patches expect to find, less the fields that no patch may touch.
func (r *renderer) buildStaticPod(c *component) {
	for _, arg := range c.extraArgs {
		if !flagName.MatchString(arg.Name) {
			r.refuse(item(c.field+".extraArgs", arg.Name), "is not a flag's name; write it without leading dashes, spaces or a value")
			continue
		}
		c.unpatchedFlags = append(c.unpatchedFlags, flag{canonical(arg.Name), ptr.Deref(arg.Value, "")})
	}
	c.unpatchedFlags.addDefaults(c.defaults...)

	container := corev1.Container{
		Name:      c.name,
		Image:     c.image,
		Command:   c.unpatchedFlags.command(c.name),
		Resources: placeholderResources(),
	}
	r.setStaticProbes(&container, c.health)
	for _, env := range ptr.Deref(c.extraEnvs, nil) {
		container.Env = append(container.Env, env.EnvVar)
	}
	c.static = &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name:      c.name,
			Namespace: metav1.NamespaceSystem,
			Labels:    map[string]string{"component": c.name, "tier": "control-plane"},
		},
	}
	for _, m := range r.configuredMounts(c) {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: m.name, MountPath: m.mountPath, ReadOnly: m.readOnly})
		c.static.Spec.Volumes = append(c.static.Spec.Volumes, corev1.Volume{
			Name:         m.name,
			VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: m.hostPath}},
		})
	}
	c.static.Spec.Containers = []corev1.Container{container}
	c.unpatched = c.static.DeepCopy()
}

// fold checks the patched static pod and makes a container of it. Every rule is applied here, after the patches.
func (r *renderer) fold(c *component) {
	static := c.static.Spec.Containers[0]
	c.container = corev1.Container{Name: c.name, Image: static.Image}
	if static.Image != c.image {
		c.imageField = c.patchField + ".image"
	}
	r.checkImage(c.imageField, static.Image)

	program := r.readCommand(c, slices.Concat(static.Command, static.Args))
	c.adapt(c)
	r.foldEnv(c, static.Env)
	r.checkFlagText(c)
	r.foldProbes(c)
	r.foldMounts(c)
	c.container.Resources = r.resources(c.name, c.patchField, static.Resources)
	c.ownEnv = append(c.ownEnv, runtimeEnv(&c.container)...)
	c.container.Command = c.flags.command(program)
	r.checkContainerSize(c)
}

func (r *renderer) readCommand(c *component, words []string) (program string) {
	if len(words) == 0 || path.Base(words[0]) != c.name {
		r.refuse(c.patchField+".command", "does not start with %s, so its flags cannot be checked; run the component directly", c.name)
		c.flags = slices.Clone(c.unpatchedFlags)
		return c.name
	}
	var ok bool
	if c.flags, ok = parseFlags(words[1:]); !ok {
		r.refuse(c.patchField+".command", "has an argument that is not a flag; write each as --name=value")
	}
	return words[0]
}

// flagField names the setting that gave a flag its value.
func (c *component) flagField(name string) string {
	if c.patchField != "" && !slices.Equal(c.flags.values(name), c.unpatchedFlags.values(name)) {
		return item(c.patchField+".command", name)
	}
	if c.hasExtraArg(name) {
		return item(c.field+".extraArgs", name)
	}
	return cmp.Or(c.origins[name], c.field)
}

func (c *component) hasExtraArg(name string) bool {
	return slices.ContainsFunc(c.extraArgs, func(arg bootstrapv1.Arg) bool { return canonical(arg.Name) == name })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

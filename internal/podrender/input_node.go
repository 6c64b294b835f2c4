package podrender

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// nodeConfig is what initConfiguration and joinConfiguration have in common, from the one that applies.
type nodeConfig struct {
	field, endpointField string
	registration         bootstrapv1.NodeRegistrationOptions
	endpoint             bootstrapv1.APIEndpoint
	skipPhases           []string
	patches              bootstrapv1.Patches
	timeouts             bootstrapv1.Timeouts
}

func nodeConfigOf(in Input) nodeConfig {
	if in.Init {
		c := in.Config.InitConfiguration
		return nodeConfig{"initConfiguration", "initConfiguration.localAPIEndpoint", c.NodeRegistration, c.LocalAPIEndpoint, c.SkipPhases, c.Patches, c.Timeouts}
	}
	c := in.Config.JoinConfiguration
	endpoint := ptr.Deref(c.ControlPlane, bootstrapv1.JoinControlPlane{}).LocalAPIEndpoint
	return nodeConfig{"joinConfiguration", "joinConfiguration.controlPlane.localAPIEndpoint", c.NodeRegistration, endpoint, c.SkipPhases, c.Patches, c.Timeouts}
}

func (n nodeConfig) bindPort() int32 { return cmp.Or(n.endpoint.BindPort, 6443) }

func (r *renderer) pullPolicy() corev1.PullPolicy {
	field := r.node.field + ".nodeRegistration.imagePullPolicy"
	switch policy := r.node.registration.ImagePullPolicy; policy {
	case "", corev1.PullIfNotPresent:
	case corev1.PullAlways:
		return policy
	case corev1.PullNever:
		// It only stops kubeadm from pulling ahead of the kubelet: the static pods say IfNotPresent regardless.
		r.warn(field, "replaced by IfNotPresent, since a super node has no images preloaded")
	default:
		r.refuse(field, "%q is unknown; use IfNotPresent, Always or Never", policy)
	}
	return corev1.PullIfNotPresent
}

// taints returns the Node's taints. As with kubeadm, an absent list means the defaults, and an empty one means none.
func (r *renderer) taints(defaults []corev1.Taint) []corev1.Taint {
	taints := ptr.Deref(r.node.registration.Taints, defaults)
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range taints {
		field := item(r.node.field+".nodeRegistration.taints", i)
		if !isLabel(taint.Key, taint.Value) || !slices.Contains(effects, taint.Effect) {
			r.refuse(field, "is not a valid taint; give it a label's key and value, and one of the effects %v", effects)
		}
		if slices.ContainsFunc(taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			r.refuse(field, "repeats the key and effect of an earlier taint; remove one")
		}
	}
	return taints
}

// nodeLabels reads node-labels, the one kubelet flag that means something without a kubelet.
func (r *renderer) nodeLabels() map[string]string {
	field := r.node.field + ".nodeRegistration.kubeletExtraArgs"
	labels := map[string]string{}
	var ignored []string
	for _, arg := range r.node.registration.KubeletExtraArgs {
		if arg.Name != "node-labels" {
			ignored = append(ignored, arg.Name)
			continue
		}
		for pair := range strings.SplitSeq(ptr.Deref(arg.Value, ""), ",") {
			key, value, _ := strings.Cut(pair, "=")
			key, value = strings.TrimSpace(key), strings.TrimSpace(value)
			if reason := whyNoNodeLabel(key, value); reason == "" {
				labels[key] = value
			} else if key != "" {
				r.warn(item(field, arg.Name), "%s is left out, since %s", key, reason)
			}
		}
	}
	if len(ignored) > 0 {
		r.warn(item(field, strings.Join(ignored, ", ")), "left out, since the machine has no kubelet")
	}
	if len(labels) == 0 {
		return nil
	}
	return labels
}

// kubeletLabels are the labels in Kubernetes' own domains that NodeRestriction lets a node set on itself.
var kubeletLabels = []string{
	corev1.LabelHostname, corev1.LabelArchStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelInstanceType,
	corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, "beta.kubernetes.io/arch",
}

func whyNoNodeLabel(key, value string) string {
	domain, _, qualified := strings.Cut(key, "/")
	in := func(parent string) bool { return qualified && strings.HasSuffix("."+domain, "."+parent) }
	switch {
	case !isLabel(key, value):
		return "it is not a valid label"
	case key == corev1.LabelOSStable || key == "beta.kubernetes.io/os":
		return "the provider decides it: it draws DaemonSets, and only a worker runs pods"
	case slices.Contains(kubeletLabels, key), in(corev1.LabelNamespaceSuffixKubelet), in(corev1.LabelNamespaceSuffixNode):
		return ""
	case in("kubernetes.io"), in("k8s.io"):
		return "NodeRestriction does not let a node set it"
	}
	return ""
}

func isLabel(key, value string) bool {
	return len(content.IsLabelKey(key)) == 0 && len(content.IsLabelValue(value)) == 0
}

package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capn-provider/capn/internal/policy"
)

// platformLabels are all that a tenant may ask of a real node.
var platformLabels = []string{corev1.LabelOSStable, corev1.LabelArchStable}

// place sets where the copy may run. The choice of nodes is the operator's, and the tenant's rules about other pods apply
// among those nodes.
func (t *podTranslation) place() {
	spec, placement := &t.copied.Spec, t.Policy.Placement.DeepCopy()
	platform := labels.Set{}
	for _, key := range platformLabels {
		if value, found := t.pod.Spec.NodeSelector[key]; found {
			platform[key] = value
		}
	}
	spec.NodeSelector, spec.Tolerations, spec.PriorityClassName = labels.Merge(platform, placement.NodeSelector), placement.Tolerations, placement.PriorityClassName
	t.chooseRuntime()

	if affinity := t.pod.Spec.Affinity.DeepCopy(); affinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: platformAffinity(affinity.NodeAffinity), PodAffinity: affinity.PodAffinity, PodAntiAffinity: affinity.PodAntiAffinity}
		if rules := affinity.PodAffinity; rules != nil {
			t.terms(rules.RequiredDuringSchedulingIgnoredDuringExecution, rules.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if rules := affinity.PodAntiAffinity; rules != nil {
			t.terms(rules.RequiredDuringSchedulingIgnoredDuringExecution, rules.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	for _, constraint := range t.pod.Spec.TopologySpreadConstraints {
		constraint = *constraint.DeepCopy()
		for _, key := range constraint.MatchLabelKeys {
			if value, found := t.pod.Labels[key]; found && constraint.LabelSelector != nil {
				constraint.LabelSelector = metav1.CloneSelectorAndAddLabel(constraint.LabelSelector, key, value)
			}
		}
		constraint.LabelSelector, constraint.MatchLabelKeys = Selector(constraint.LabelSelector, t.pod.Namespace), nil
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, constraint)
	}
}

// NamedRuntimeClasses returns the runtime classes that the operator offers by name.
func (c Config) NamedRuntimeClasses() []string {
	return sets.List(sets.New(c.Policy.RuntimeClasses...).Insert(c.Policy.Placement.RuntimeClassName).Delete("", policy.All))
}

// chooseRuntime never drops the class that a pod names, since the pod may count on its sandbox.
func (t *podTranslation) chooseRuntime() {
	standard := t.Policy.Placement.RuntimeClassName
	switch wanted := cmp.Or(ptr.Deref(t.pod.Spec.RuntimeClassName, ""), standard); {
	case wanted == "":
	case wanted == standard, policy.Allows(t.Policy.RuntimeClasses, wanted):
		t.copied.Spec.RuntimeClassName = &wanted
	case len(t.NamedRuntimeClasses()) == 0:
		t.refuse("spec.runtimeClassName: the super cluster offers no runtime class; remove the field, or ask the operator to add %s to workloads.runtimeClasses", wanted)
	default:
		t.refuse("spec.runtimeClassName: the super cluster offers only %v; name one of those, or ask the operator to add %s to workloads.runtimeClasses",
			t.NamedRuntimeClasses(), wanted)
	}
}

func platformAffinity(affinity *corev1.NodeAffinity) *corev1.NodeAffinity {
	if affinity == nil || affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	required := &corev1.NodeSelector{}
	for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		kept := slices.DeleteFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return !slices.Contains(platformLabels, r.Key) })
		if len(kept) == 0 { // the terms are alternatives, and this one takes any platform
			return nil
		}
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: kept})
	}
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
}

func (t *podTranslation) terms(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	for i := range required {
		required[i] = t.term(required[i])
	}
	for i := range preferred {
		preferred[i].PodAffinityTerm = t.term(preferred[i].PodAffinityTerm)
	}
}

// term translates a pod affinity term. The result names no namespace, so it sees only this tenant's pods. The tenant's API
// server has merged its matchLabelKeys.
func (t *podTranslation) term(term corev1.PodAffinityTerm) corev1.PodAffinityTerm {
	translated := corev1.PodAffinityTerm{TopologyKey: term.TopologyKey}
	switch {
	case term.NamespaceSelector != nil:
		translated.LabelSelector = t.Namespaces.across(term.LabelSelector, term.NamespaceSelector, term.Namespaces...)
	case len(term.Namespaces) > 0:
		translated.LabelSelector = Selector(term.LabelSelector, term.Namespaces...)
	default:
		translated.LabelSelector = Selector(term.LabelSelector, t.pod.Namespace)
	}
	return translated
}

package policy

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// validate finds at the manager's start the likely mistakes that the super cluster would refuse for every tenant.
func (h HostNamespace) validate(path *field.Path) field.ErrorList {
	problems := metavalidation.ValidateLabels(h.Labels, path.Child("labels"))
	problems = append(problems, apivalidation.ValidateAnnotations(h.Annotations, path.Child("annotations"))...)
	problems = append(problems, validateQuota(h.Quota, path.Child("quota"))...)
	problems = append(problems, validatePeers(h.MetricsFrom, path.Child("metricsFrom"))...)
	for i, rule := range h.Egress {
		path := path.Child("egress").Index(i)
		if len(rule.To) == 0 && len(rule.Ports) == 0 {
			problems = append(problems, field.Required(path, "an empty rule allows everything; give it to or ports"))
		}
		problems = append(problems, validatePeers(rule.To, path.Child("to"))...)
		for j, port := range rule.Ports {
			if port.Port != nil && port.Port.Type == intstr.Int {
				for _, problem := range validation.IsValidPortNum(port.Port.IntValue()) {
					problems = append(problems, field.Invalid(path.Child("ports").Index(j), port.Port.IntValue(), problem))
				}
			}
		}
	}
	return problems
}

func validateQuota(quota corev1.ResourceList, path *field.Path) (problems field.ErrorList) {
	for name, limit := range quota {
		if limit.Sign() < 0 {
			problems = append(problems, field.Invalid(path.Key(string(name)), limit.String(), "must not be negative"))
		}
	}
	return problems
}

func validatePeers(peers []networkingv1.NetworkPolicyPeer, path *field.Path) (problems field.ErrorList) {
	for i, peer := range peers {
		if peer == (networkingv1.NetworkPolicyPeer{}) {
			problems = append(problems, field.Required(path.Index(i), "give it an ipBlock or a selector"))
		}
		if block, path := peer.IPBlock, path.Index(i).Child("ipBlock"); block != nil {
			problems = append(problems, validation.IsValidCIDR(path.Child("cidr"), block.CIDR)...)
			for j, except := range block.Except {
				problems = append(problems, validation.IsValidCIDR(path.Child("except").Index(j), except)...)
			}
		}
	}
	return problems
}

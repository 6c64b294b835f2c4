package policy

import (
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
	for name, limit := range h.Quota {
		if limit.Sign() < 0 {
			problems = append(problems, field.Invalid(path.Child("quota").Key(string(name)), limit.String(), "must not be negative"))
		}
	}
	for i, rule := range h.Egress {
		path := path.Child("egress").Index(i)
		if len(rule.To) == 0 && len(rule.Ports) == 0 {
			problems = append(problems, field.Required(path, "an empty rule allows everything; give it to or ports"))
		}
		for j, peer := range rule.To {
			if peer.IPBlock != nil {
				problems = append(problems, validation.IsValidCIDR(path.Child("to").Index(j).Child("ipBlock", "cidr"), peer.IPBlock.CIDR)...)
			}
		}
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

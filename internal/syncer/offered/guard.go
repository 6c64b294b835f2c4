package offered

import (
	"context"
	"fmt"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// guardName is that of the tenant's ValidatingAdmissionPolicy, and of its binding.
const guardName = "capn-offers"

// guard has the tenant's API refuse a change to an offered object, which the syncer would only undo. An object may be
// deleted, as its namespace may be, and then comes back. It may also be written unchanged, as the rotation of a key does.
func (p *pass) guard(ctx context.Context, needed bool) {
	var policies []registrationv1.ValidatingAdmissionPolicy
	var bindings []registrationv1.ValidatingAdmissionPolicyBinding
	if needed {
		metadata := metav1.ObjectMeta{Name: guardName, Labels: map[string]string{infrav1.OfferedLabel: "true"}}
		policies = append(policies, registrationv1.ValidatingAdmissionPolicy{ObjectMeta: metadata, Spec: p.guardSpec()})
		bindings = append(bindings, registrationv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metadata, Spec: registrationv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: guardName, ValidationActions: []registrationv1.ValidationAction{registrationv1.Deny},
		}})
	}
	match(ctx, p, p.Live, &registrationv1.ValidatingAdmissionPolicyList{}, policies, func(stored, wanted *registrationv1.ValidatingAdmissionPolicy) { stored.Spec = wanted.Spec })
	match(ctx, p, p.Live, &registrationv1.ValidatingAdmissionPolicyBindingList{}, bindings, func(stored, wanted *registrationv1.ValidatingAdmissionPolicyBinding) {
		stored.Spec = wanted.Spec
	})
}

// guardSpec has every default filled in, so that a stored policy compares equal.
func (p *pass) guardSpec() registrationv1.ValidatingAdmissionPolicySpec {
	unchanged := func(field string) string { return fmt.Sprintf("dyn(object).?%s == dyn(oldObject).?%[1]s", field) }
	return registrationv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(registrationv1.Ignore),
		MatchConstraints: &registrationv1.MatchResources{
			MatchPolicy: new(registrationv1.Equivalent), NamespaceSelector: &metav1.LabelSelector{},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{infrav1.OfferedLabel: "true"}},
			ResourceRules: []registrationv1.NamedRuleWithOperations{{RuleWithOperations: registrationv1.RuleWithOperations{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule: registrationv1.Rule{
					APIGroups: []string{"", "networking.k8s.io", "gateway.networking.k8s.io"}, APIVersions: []string{"*"},
					Resources: []string{"secrets", "configmaps", "services", "ingressclasses", "gateways"}, Scope: new(registrationv1.AllScopes),
				},
			}}},
		},
		MatchConditions: []registrationv1.MatchCondition{
			{Name: "by-a-user", Expression: fmt.Sprintf("request.userInfo.username != %q", p.Syncer)},
			{Name: "offered", Expression: fmt.Sprintf(
				"oldObject.metadata.?annotations[?%q].orValue('') in [request.name, request.?namespace.orValue('') + '/' + request.name]", nameAnnotation)},
		},
		Validations: []registrationv1.Validation{{
			Expression: unchanged("data") + " && " + unchanged("binaryData") + " && " + unchanged("spec") + " && " +
				unchanged(fmt.Sprintf("metadata.?labels[?%q]", infrav1.OfferedLabel)) + " && " + unchanged(fmt.Sprintf("metadata.?annotations[?%q]", nameAnnotation)),
			Message: "the operator of this cluster offers this object and keeps it current; make a copy under another name to change it",
		}},
	}
}

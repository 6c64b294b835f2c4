package phases

import (
	"context"
	"errors"
	"fmt"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// nodeGuard is the name of the tenant's ValidatingAdmissionPolicy, and of its binding.
const nodeGuard = "capn-control-plane-nodes"

// GuardNodes has the tenant refuse the deletion of a control plane machine's Node, until ReleaseNode is called.
//
// A cloud controller manager deletes each Node that is not Ready and that its cloud does not know, and a MachineHealthCheck
// replaces a machine at once when its Node is gone. The rule cannot go by the caller, since such a controller often has the
// administrator's kubeconfig, as Cluster API does.
func GuardNodes(ctx context.Context, api kubernetes.Interface) error {
	version, metadata := registrationv1.SchemeGroupVersion.String(), metav1.ObjectMeta{Name: nodeGuard}
	policy := &registrationv1.ValidatingAdmissionPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "ValidatingAdmissionPolicy"}, ObjectMeta: metadata,
		Spec: registrationv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &registrationv1.MatchResources{
				ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: controlPlaneLabel, Operator: metav1.LabelSelectorOpExists}}},
				ResourceRules: []registrationv1.NamedRuleWithOperations{{RuleWithOperations: registrationv1.RuleWithOperations{
					Operations: []registrationv1.OperationType{registrationv1.Delete},
					Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"nodes"}},
				}}},
			},
			Validations: []registrationv1.Validation{{
				Expression: fmt.Sprintf("!oldObject.spec.?providerID.orValue('').startsWith(%q) || oldObject.metadata.?annotations[?%q].hasValue()",
					names.ProviderScheme, infrav1.RemovableAnnotation),
				Message: "this Node stands for a control plane machine that runs outside the cluster; delete its Machine instead, or first annotate the Node with " +
					infrav1.RemovableAnnotation + "=true",
				Reason: new(metav1.StatusReasonForbidden),
			}},
		},
	}
	binding := &registrationv1.ValidatingAdmissionPolicyBinding{
		TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "ValidatingAdmissionPolicyBinding"}, ObjectMeta: metadata,
		Spec: registrationv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: nodeGuard, ValidationActions: []registrationv1.ValidationAction{registrationv1.Deny}},
	}
	admission := api.AdmissionregistrationV1()
	return errors.Join(apply(ctx, admission.ValidatingAdmissionPolicies(), policy), apply(ctx, admission.ValidatingAdmissionPolicyBindings(), binding))
}

// ReleaseNode lets anyone delete a Node that GuardNodes protects.
func ReleaseNode(ctx context.Context, api kubernetes.Interface, name string) error {
	release := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "true"}}}`, infrav1.RemovableAnnotation)
	_, err := api.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, release, metav1.PatchOptions{})
	return client.IgnoreNotFound(err)
}

// deleteNode deletes a Node, and first releases it if the guard refuses.
func deleteNode(ctx context.Context, api kubernetes.Interface, name string) error {
	nodes := api.CoreV1().Nodes()
	err := nodes.Delete(ctx, name, metav1.DeleteOptions{})
	if apierrors.IsForbidden(err) {
		if err = ReleaseNode(ctx, api, name); err == nil {
			err = nodes.Delete(ctx, name, metav1.DeleteOptions{})
		}
	}
	return client.IgnoreNotFound(err)
}

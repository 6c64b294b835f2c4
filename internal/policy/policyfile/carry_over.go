// Package policyfile migrates the operator's policy of the first release. The file goes in, once; a NestedPolicy comes out.
package policyfile

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
)

const (
	// policyName is also the name of the ConfigMap that held the file.
	policyName = "capn-policy"
	// receiptName is the ConfigMap, in the manager's namespace, which says that the file was carried over. Without it, a
	// NestedPolicy that the operator has deleted would come back. The admission policy in config/confined names it.
	receiptName = "capn-policy-carried-over"
	// priority lets every policy that the operator writes later come first.
	priority = -100
)

// CarryOver makes a NestedPolicy for all namespaces from the file, unless it has done so before. The manager must not
// reconcile after an error, since the built-in policy would take the file's egress rules away from running tenants.
func CarryOver(ctx context.Context, api client.Writer, reader client.Reader, path, managerNamespace string) error {
	receipt := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: managerNamespace, Name: receiptName},
		Data:       map[string]string{"note": "The policy file became NestedPolicy " + policyName + ". While this ConfigMap exists, the file is not read."},
	}
	if found, err := objects.Find(ctx, &corev1.ConfigMap{}, client.ObjectKeyFromObject(receipt), reader); found != nil || err != nil {
		return err
	}
	rules, err := read(path)
	if rules != nil {
		err = client.IgnoreAlreadyExists(api.Create(ctx, &infrav1.NestedPolicy{
			ObjectMeta: metav1.ObjectMeta{Name: policyName}, Spec: infrav1.NestedPolicySpec{Priority: priority, PolicyRules: *rules},
		}))
	}
	if err != nil {
		return fmt.Errorf("carrying the policy file %s over: %w; correct ConfigMap %s, or write a NestedPolicy yourself and delete that ConfigMap", path, err, policyName)
	} else if rules == nil {
		return nil
	}
	ctrl.LoggerFrom(ctx).Info("The policy file is now a NestedPolicy, and will not be read again", "name", policyName)
	if err := api.Create(ctx, receipt); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating ConfigMap %s: %w", receiptName, err)
	}
	return nil
}

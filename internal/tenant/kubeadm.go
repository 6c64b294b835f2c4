// Package tenant does in a tenant's API what kubeadm does there when a machine comes or goes.
package tenant

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const configName = "kubeadm-config"

// Initialize creates what is missing of kubeadm's RBAC and kubeadm-config. It overwrites nothing, because
// KubeadmControlPlane rewrites kubeadm-config during a rollout.
func Initialize(ctx context.Context, api kubernetes.Interface, clusterConfiguration string) error {
	rbac := api.RbacV1()
	configReader := metav1.ObjectMeta{Name: "kubeadm:nodes-kubeadm-config"}
	err := errors.Join(
		createIfAbsent(ctx, rbac.ClusterRoleBindings(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "kubeadm:cluster-admins"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "kubeadm:cluster-admins"}},
		}),
		createIfAbsent(ctx, rbac.ClusterRoleBindings(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "kubeadm:apiserver-kubelet-client"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:kubelet-api-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "kube-apiserver-kubelet-client"}},
		}),
		createIfAbsent(ctx, rbac.Roles(metav1.NamespaceSystem), &rbacv1.Role{
			ObjectMeta: configReader,
			Rules: []rbacv1.PolicyRule{{
				APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{configName}, Verbs: []string{"get"},
			}},
		}),
		createIfAbsent(ctx, rbac.RoleBindings(metav1.NamespaceSystem), &rbacv1.RoleBinding{
			ObjectMeta: configReader,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: configReader.Name},
			Subjects: []rbacv1.Subject{
				{Kind: rbacv1.GroupKind, Name: "system:bootstrappers:kubeadm:default-node-token"},
				{Kind: rbacv1.GroupKind, Name: "system:nodes"},
			},
		}),
	)
	if err != nil {
		return err
	}
	// Last, because KubeadmControlPlane takes it to mean that the cluster is initialized.
	return createIfAbsent(ctx, api.CoreV1().ConfigMaps(metav1.NamespaceSystem), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: configName},
		Data:       map[string]string{"ClusterConfiguration": clusterConfiguration},
	})
}

type creator[T client.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// createIfAbsent reads first, so that a tenant's broken admission webhook does not stop a join.
func createIfAbsent[T client.Object](ctx context.Context, api creator[T], object T) error {
	_, err := api.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = api.Create(ctx, object, metav1.CreateOptions{})
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating %s in the tenant: %w", object.GetName(), err)
	}
	return nil
}

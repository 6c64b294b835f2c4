// Package tenant does in a tenant's API what kubeadm does there when a machine comes or goes.
package tenant

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const configName, configKey = "kubeadm-config", "ClusterConfiguration"

var (
	bootstrappers = group("system:bootstrappers:kubeadm:default-node-token")
	nodes         = group(user.NodesGroup)
)

// Initialize creates what is missing of kubeadm's RBAC and kubeadm-config. It overwrites nothing, because
// KubeadmControlPlane rewrites kubeadm-config during a rollout. Only a new tenant gets the objects for workers, so
// that an add-on which its administrator has removed stays away.
func Initialize(ctx context.Context, api kubernetes.Interface, clusterConfiguration string, workers *Workers) error {
	var once []client.Object
	if workers != nil {
		_, err := api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, configName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			once, err = workers.Objects()
		}
		if err != nil {
			return fmt.Errorf("preparing the tenant for workers: %w", err)
		}
	}
	// kubeadm-config comes last, because KubeadmControlPlane takes it to mean that the cluster is initialized.
	return createAll(ctx, api, slices.Concat(once, Essentials(clusterConfiguration)))
}

// Essentials are the objects that every tenant has.
func Essentials(clusterConfiguration string) []client.Object {
	return append([]client.Object{
		clusterBinding("kubeadm:cluster-admins", "cluster-admin", group("kubeadm:cluster-admins")),
		clusterBinding("kubeadm:apiserver-kubelet-client", "system:kubelet-api-admin", rbacv1.Subject{Kind: rbacv1.UserKind, Name: "kube-apiserver-kubelet-client"}),
	}, readableBy("kubeadm:nodes-kubeadm-config", kubeadmConfig(clusterConfiguration), bootstrappers, nodes)...)
}

func kubeadmConfig(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: inSystem(configName), Data: map[string]string{configKey: text}}
}

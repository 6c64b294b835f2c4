package supercluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// HostNamespaces returns a namespace for each tenant of a cluster, whoever manages it. Retained data counts, since its
// adoption asks for no room. The namespaces may be a cache's own, and must not be changed.
func HostNamespaces(ctx context.Context, cluster client.Reader) ([]corev1.Namespace, error) {
	var namespaces corev1.NamespaceList
	if err := cluster.List(ctx, &namespaces, client.HasLabels{infrav1.TenantLabel}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("counting the super cluster's tenants: %w", err)
	}
	return slices.DeleteFunc(namespaces.Items, func(namespace corev1.Namespace) bool {
		return namespace.Labels[infrav1.WorkloadsLabel] != "" || !namespace.DeletionTimestamp.IsZero()
	}), nil
}

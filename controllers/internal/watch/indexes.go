// Package watch maps a changed object to the objects that must be reconciled, in the management cluster and in every
// super cluster.
package watch

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/undecodable"
)

// The cache's indexes. With them, the work for one tenant does not depend on how many share its namespace.
const (
	// ByTenant finds a NestedCluster by its tenantID.
	ByTenant = "tenant"
	// ByHost finds NestedMachines by their host namespace, or by "namespace/name" of their objects in it.
	ByHost = "host"
	// BySuperNode finds NestedMachines by the node that their pod runs on.
	BySuperNode = "superNode"
	// ByCluster finds Machines, NestedMachines and NestedBackups by "namespace/name" of their Cluster.
	ByCluster = "cluster"
	// BySuperCluster finds NestedClusters by the name of their NestedSuperCluster.
	BySuperCluster = "superCluster"
	// ByInfrastructure finds a Cluster by the name of its NestedCluster.
	ByInfrastructure = "infrastructure"
	// ByReference finds a Cluster by the name of its control plane, and that by the name of its machine template.
	ByReference = "reference"
)

// AddIndexes registers the indexes with the manager's cache.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		index(ctx, indexer, &infrav1.NestedCluster{}, ByTenant, func(c *infrav1.NestedCluster) []string { return []string{c.Spec.TenantID} }),
		index(ctx, indexer, &infrav1.NestedCluster{}, BySuperCluster, superClusterKeys),
		index(ctx, indexer, &infrav1.NestedMachine{}, ByHost, func(m *infrav1.NestedMachine) []string {
			return []string{m.Status.HostNamespace + "/" + m.Status.HostName, m.Status.HostNamespace}
		}),
		index(ctx, indexer, &infrav1.NestedMachine{}, BySuperNode, func(m *infrav1.NestedMachine) []string { return []string{m.Status.SuperNode} }),
		index(ctx, indexer, &infrav1.NestedMachine{}, ByCluster, func(m *infrav1.NestedMachine) []string {
			return []string{m.Namespace + "/" + m.Labels[clusterv1.ClusterNameLabel]}
		}),
		index(ctx, indexer, &infrav1.NestedBackup{}, ByCluster, func(b *infrav1.NestedBackup) []string { return []string{b.Namespace + "/" + b.Spec.ClusterName} }),
		index(ctx, indexer, &clusterv1.Machine{}, ByCluster, func(m *clusterv1.Machine) []string { return []string{m.Namespace + "/" + m.Spec.ClusterName} }),
		index(ctx, indexer, &clusterv1.Cluster{}, ByInfrastructure, func(c *clusterv1.Cluster) []string {
			if c.Spec.InfrastructureRef.Kind != "NestedCluster" {
				return nil
			}
			return []string{c.Spec.InfrastructureRef.Name}
		}),
		index(ctx, indexer, &clusterv1.Cluster{}, ByReference, func(c *clusterv1.Cluster) []string { return []string{c.Spec.ControlPlaneRef.Name} }),
		index(ctx, indexer, &controlplanev1.KubeadmControlPlane{}, ByReference, func(c *controlplanev1.KubeadmControlPlane) []string {
			return []string{c.Spec.MachineTemplate.Spec.InfrastructureRef.Name}
		}),
	)
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, name string, values func(T) []string) error {
	return indexer.IndexField(ctx, kind, name, func(object client.Object) []string { return values(object.(T)) })
}

// Keys returns a request for each cached object that the options select. It skips those that cannot be decoded, and
// logs an error, since an event handler cannot return one.
func Keys(ctx context.Context, reader client.Reader, list client.ObjectList, options ...client.ListOption) (requests []ctrl.Request) {
	Each(ctx, reader, list, func(item client.Object) {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item)})
	}, options...)
	return requests
}

// Each is like Keys, and calls use with the cache's own objects, which must not be changed.
func Each(ctx context.Context, reader client.Reader, list client.ObjectList, use func(client.Object), options ...client.ListOption) {
	err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy, undecodable.Skip)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			use(item.(client.Object))
			return nil
		})
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Finding the objects to reconcile")
	}
}

// Enqueue returns a handler that asks for the objects of the list's kind that a changed object selects.
func Enqueue(reader client.Reader, kind client.ObjectList, selection func(changed client.Object) client.ListOption) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []ctrl.Request {
		return Keys(ctx, reader, kind.DeepCopyObject().(client.ObjectList), selection(changed))
	})
}

package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/host"
)

// Scheme returns a scheme with every kind that the reconcilers use.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, clusterv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme,
		gatewayv1.Install, apiextensionsv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// ManagerOptions returns the options of a manager for Setup. A namespace limits the Cluster API objects that are reconciled.
func ManagerOptions(namespace string) ctrl.Options {
	cacheOptions, clientOptions := superClusterOptions()
	// A policy selects the teams' namespaces by their labels, so here the cache has every namespace.
	maps.DeleteFunc(cacheOptions.ByObject, func(kind client.Object, _ cache.ByObject) bool {
		_, isNamespace := kind.(*corev1.Namespace)
		return isNamespace
	})
	if namespace != "" {
		cacheOptions.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	return ctrl.Options{Scheme: clientOptions.Scheme, Cache: cacheOptions, Client: clientOptions}
}

// superClusterOptions says what to cache of a super cluster: only the tenants' own objects, without Secrets, and without
// TLSRoutes, which the cluster may not know.
func superClusterOptions() (cache.Options, client.Options) {
	hasTenant, err := labels.NewRequirement(infrav1.TenantLabel, selection.Exists, nil)
	utilruntime.Must(err)
	ofTenants := labels.NewSelector().Add(*hasTenant)

	options := cache.Options{
		DefaultTransform: trim,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Namespace{}: {Label: ofTenants},
			&discoveryv1.EndpointSlice{}: {
				Namespaces: map[string]cache.Config{host.SuperAPIEndpoints.Namespace: {}},
				Field:      fields.OneTermEqualSelector(metav1.ObjectNameField, host.SuperAPIEndpoints.Name),
			},
		},
	}
	for _, kind := range slices.Concat(watch.TenantKinds, watch.MachineKinds) {
		options.ByObject[kind] = cache.ByObject{Label: ofTenants, Namespaces: map[string]cache.Config{cache.AllNamespaces: {}}}
	}
	return options, client.Options{Scheme: Scheme(), Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &gatewayv1.TLSRoute{}}}}
}

// cacheFromTheStart registers every watched kind before the manager starts, where the controllers would do so only
// in the leader. A manager that cannot fill its cache then never takes the lease, and a rollout can tell.
func cacheFromTheStart(ctx context.Context, informers cache.Informers) error {
	for _, kind := range slices.Concat(watch.TenantKinds, watch.MachineKinds, []client.Object{
		&corev1.Namespace{}, &corev1.Node{}, &discoveryv1.EndpointSlice{}, &storagev1.StorageClass{},
		&clusterv1.Cluster{}, &clusterv1.Machine{}, &controlplanev1.KubeadmControlPlane{},
		&infrav1.NestedCluster{}, &infrav1.NestedMachine{}, &infrav1.NestedMachineTemplate{},
		&infrav1.NestedBackup{}, &infrav1.NestedBackupSchedule{}, &infrav1.NestedRestore{}, &infrav1.NestedPolicy{}, &infrav1.NestedSuperCluster{},
	}) {
		if _, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false)); err != nil {
			return fmt.Errorf("caching %T: %w", kind, err)
		}
	}
	return nil
}

// trim drops from a cached object what the manager does not read. At a thousand tenants, the cache is most of the manager's memory.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Node:
		return host.TrimNode(o), nil
	case *corev1.Pod:
		return host.TrimPod(o), nil
	case *corev1.ConfigMap:
		return host.PackRecord(o)
	case *controlplanev1.KubeadmControlPlane: // it is only read
		o.Status = controlplanev1.KubeadmControlPlaneStatus{Versions: o.Status.Versions}
	}
	return cache.TransformStripManagedFields()(object)
}

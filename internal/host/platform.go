package host

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Platform is what sets one super cluster apart from another, as far as a tenant's pods are concerned.
type Platform struct {
	// APIService is the Service at which pods call the super cluster's API.
	APIService *corev1.Service
	// Cilium is true if the cluster has CiliumNetworkPolicies.
	Cilium bool
	// AssignsUsers is true on OpenShift, which gives each new namespace a range of user IDs.
	AssignsUsers bool
}

// DetectPlatform asks a super cluster what it is.
func DetectPlatform(ctx context.Context, api client.Reader, kinds meta.RESTMapper) (Platform, error) {
	platform := Platform{APIService: &corev1.Service{}}
	errs := []error{api.Get(ctx, SuperAPIEndpoints, platform.APIService)}
	for kind, served := range map[schema.GroupKind]*bool{
		ciliumPolicyKind.GroupKind():                                         &platform.Cilium,
		{Group: "security.openshift.io", Kind: "SecurityContextConstraints"}: &platform.AssignsUsers,
	} {
		_, err := kinds.RESTMapping(kind)
		if *served = err == nil; !meta.IsNoMatchError(err) {
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return Platform{}, fmt.Errorf("finding out what kind of cluster the super cluster is: %w", err)
	}
	return platform, nil
}

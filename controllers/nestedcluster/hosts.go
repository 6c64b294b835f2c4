package nestedcluster

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/undecodable"
)

// hostTakenForNewcomer reports whether another tenant holds the host. It does not rely on the caches, or on other super
// clusters being connected.
func hostTakenForNewcomer(ctx context.Context, s *scope.Tenant, claim host.Claim) (bool, error) {
	rivals, err := s.Host().Rivals(ctx, claim, knownSuperClusters(s, s.Super.APIReader)...)
	if err != nil {
		return false, err
	}
	others, err := provisionedNeighbours(ctx, s)
	if err != nil {
		return false, err
	}
	for _, other := range others {
		endpoint, address := other.Spec.Endpoint, other.Spec.ControlPlaneEndpoint
		if endpoint.Type == infrav1.EndpointClusterIP || !strings.EqualFold(address.Host, claim.Host) {
			continue
		}
		rules, err := s.PolicyOf(ctx, other.Namespace)
		if err != nil {
			return false, err
		}
		if len(rules.CheckAnnotations(endpoint.Annotations, address.Host)) > 0 { // its author may have added them later
			endpoint.Annotations = nil
		}
		if rival, conflicts := claim.Against(host.NewClaim(endpoint, address), other.Namespace); conflicts {
			// In a super cluster of its own, a team can write the record that its host name was allowed.
			rival.OnlyNamesHost = rival.OnlyNamesHost || mayBeInOwnSuperCluster(other)
			rivals = append(rivals, rival)
		}
	}
	return anyPrevails(ctx, s, claim, rivals)
}

// mayBeInOwnSuperCluster reports whether the tenant may run where its team can write anything. An author can replace the
// kubeconfig by any name, so the name counts only once the manager has found the tenant there.
func mayBeInOwnSuperCluster(nested *infrav1.NestedCluster) bool {
	placed := nested.Spec.SuperCluster
	return placed.KubeconfigSecretRef.Name != "" || placed.Name != nested.Status.SuperCluster
}

// anyPrevails reports whether one of the rivals keeps the host from this tenant. Any author can name a host outside its
// policy's domains, so such a rival gives way to a tenant that is entitled to the name.
func anyPrevails(ctx context.Context, s *scope.Tenant, claim host.Claim, rivals []host.Rival) (bool, error) {
	entitled := claim.WholeName() || s.Policy.InDomains(claim.Host)
	for _, rival := range rivals {
		if !entitled || !rival.OnlyNamesHost {
			return true, nil
		}
		if rules, err := s.PolicyOf(ctx, rival.Team); err != nil || rules.InDomains(claim.Host) {
			return err == nil, err
		}
	}
	return false, nil
}

// provisionedNeighbours returns the other NestedClusters that run a tenant. They are the cache's own, and must not be changed.
func provisionedNeighbours(ctx context.Context, s *scope.Tenant, options ...client.ListOption) (running []*infrav1.NestedCluster, _ error) {
	var all infrav1.NestedClusterList
	if err := s.Client.List(ctx, &all, append(options, client.UnsafeDisableDeepCopy, undecodable.Skip)...); err != nil {
		return nil, fmt.Errorf("listing NestedClusters: %w", err)
	}
	for i := range all.Items {
		if other := &all.Items[i]; other.InCharge() && client.ObjectKeyFromObject(other) != client.ObjectKeyFromObject(s.NestedCluster) {
			running = append(running, other)
		}
	}
	return running, nil
}

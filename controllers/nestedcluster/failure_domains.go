package nestedcluster

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/scope"
)

// maxFailureDomains is Cluster API's limit.
const maxFailureDomains = 100

// setFailureDomains offers Cluster API the super cluster's zones in which a control plane machine could start now.
func setFailureDomains(ctx context.Context, s *scope.Tenant) error {
	settings, err := scope.ControlPlaneSettings(ctx, s)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	zones, zonesErr := s.Host().Zones(ctx, settings.Placement)
	immediate, err := s.Host().BindsAtOnce(ctx, settings.Storage.ClassName)
	if err := errors.Join(zonesErr, err); err != nil {
		return err
	} else if immediate { // the volume then chooses the zone, and a machine that was given another could never start
		zones = nil
	}
	var domains []clusterv1.FailureDomain
	for _, zone := range zones[:min(len(zones), maxFailureDomains)] {
		domains = append(domains, clusterv1.FailureDomain{Name: zone, ControlPlane: new(true)})
	}
	s.NestedCluster.Status.FailureDomains = domains
	return nil
}

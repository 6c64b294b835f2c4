package controllers

import (
	"context"
	"fmt"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// maxFailureDomains is Cluster API's limit.
const maxFailureDomains = 100

func (s *clusterScope) setFailureDomains(ctx context.Context) error {
	placement, err := s.controlPlanePlacement(ctx)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the control plane's machine template: %w", err)
	}
	zones, err := s.host().Zones(ctx, placement)
	if err != nil {
		return err
	}
	var domains []clusterv1.FailureDomain
	for _, zone := range zones[:min(len(zones), maxFailureDomains)] {
		domains = append(domains, clusterv1.FailureDomain{Name: zone, ControlPlane: new(true)})
	}
	s.nestedCluster.Status.FailureDomains = domains
	return nil
}

// controlPlanePlacement is where the next control plane machine will be allowed to run.
func (s *clusterScope) controlPlanePlacement(ctx context.Context) (infrav1.Placement, error) {
	var controlPlane controlplanev1.KubeadmControlPlane
	var template infrav1.NestedMachineTemplate
	ref := s.cluster.Spec.ControlPlaneRef
	if ref.Kind != "KubeadmControlPlane" {
		return infrav1.Placement{}, nil
	}
	err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: ref.Name}, &controlPlane)
	if err == nil {
		err = s.Client.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name}, &template)
	}
	return template.Spec.Template.Spec.Placement, err
}

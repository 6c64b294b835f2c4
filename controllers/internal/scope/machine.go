package scope

import (
	"context"
	"fmt"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/host"
)

// Machine is one machine of a tenant during one reconciliation.
type Machine struct {
	*Tenant
	// Machine is nil if the NestedMachine has no such owner.
	Machine       *clusterv1.Machine
	NestedMachine *infrav1.NestedMachine
	// Replica is nil for a worker, and until a control plane machine has been rendered.
	Replica *host.Replica
}

// MachineName returns the name of a NestedMachine's Machine, even when that is gone.
func MachineName(nested *infrav1.NestedMachine) string {
	for _, owner := range nested.OwnerReferences {
		if owner.Kind == "Machine" {
			return owner.Name
		}
	}
	return nested.Name
}

// IsWorker reports whether a NestedMachine is no part of the control plane, even when its Machine is gone.
func IsWorker(nested *infrav1.NestedMachine) bool {
	_, controlPlane := nested.Labels[clusterv1.MachineControlPlaneLabel]
	return !controlPlane
}

// Machines returns the Cluster's Machines that pass all the filters.
func (s *Tenant) Machines(ctx context.Context, filters ...collections.Func) (collections.Machines, error) {
	var list clusterv1.MachineList
	err := s.Client.List(ctx, &list, client.MatchingFields{watch.ByCluster: client.ObjectKeyFromObject(s.Cluster).String()})
	return collections.FromMachineList(&list).Filter(filters...), err
}

// ControlPlaneMachines returns the Machines of the Cluster's control plane.
func (s *Tenant) ControlPlaneMachines(ctx context.Context) (collections.Machines, error) {
	return s.Machines(ctx, collections.ControlPlaneMachines(s.Cluster.Name))
}

// NestedMachines returns the Cluster's NestedMachines.
func (s *Tenant) NestedMachines(ctx context.Context, reader client.Reader) ([]infrav1.NestedMachine, error) {
	var machines infrav1.NestedMachineList
	err := reader.List(ctx, &machines, client.InNamespace(s.Cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name})
	if err != nil {
		return nil, fmt.Errorf("listing NestedMachines: %w", err)
	}
	return machines.Items, nil
}

// ControlPlaneSettings returns the settings in the control plane's machine template, which its next machine will have.
func ControlPlaneSettings(ctx context.Context, s *Tenant) (infrav1.MachineSettings, error) {
	_, template, err := FindControlPlane(ctx, s)
	if template == nil {
		return infrav1.MachineSettings{}, err
	}
	return template.Spec.Template.Spec, nil
}

// FindControlPlane returns the Cluster's KubeadmControlPlane and its machine template. Both are nil if there is an error,
// or if the Cluster has another kind of control plane.
func FindControlPlane(ctx context.Context, s *Tenant) (*controlplanev1.KubeadmControlPlane, *infrav1.NestedMachineTemplate, error) {
	var controlPlane controlplanev1.KubeadmControlPlane
	var template infrav1.NestedMachineTemplate
	ref := s.Cluster.Spec.ControlPlaneRef
	if ref.Kind != "KubeadmControlPlane" {
		return nil, nil, nil
	}
	err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.Cluster.Namespace, Name: ref.Name}, &controlPlane)
	if err == nil {
		err = s.Client.Get(ctx, client.ObjectKey{Namespace: s.Cluster.Namespace, Name: controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name}, &template)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the control plane's machine template: %w", err)
	}
	return &controlPlane, &template, nil
}

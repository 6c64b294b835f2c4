package nestedcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/desiredstate"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/objects"
)

// firstMachine is the three objects that KubeadmControlPlane would create for a new Cluster. They hold only what cannot
// change. KubeadmControlPlane adds the rest once the NestedCluster is provisioned, and could not take back a field that another had written.
type firstMachine struct {
	machine *clusterv1.Machine
	config  *bootstrapv1.KubeadmConfig
	nested  *infrav1.NestedMachine
}

// planFirstMachine returns the objects with a new name. The KubeadmControlPlane controls the Machine from the start. If it
// had to adopt the Machine just as the bootstrap data is written, it would take over that data's Secret too, and the
// bootstrap provider would refuse the KubeadmConfig for good.
func planFirstMachine(ctx context.Context, s *scope.Tenant) (*firstMachine, error) {
	controlPlane, template, err := scope.FindControlPlane(ctx, s)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if controlPlane == nil || !controlPlane.DeletionTimestamp.IsZero() || annotations.HasPaused(controlPlane) {
		return nil, fmt.Errorf("%w: its KubeadmControlPlane or that one's template is missing, paused or being deleted", errCannotStartEarly)
	}
	templateRef := controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef
	if templateRef.GroupKind() != infrav1.GroupVersion.WithKind("NestedMachineTemplate").GroupKind() {
		return nil, fmt.Errorf("%w: its machines are another provider's", errCannotStartEarly)
	}
	desired, machineErr := desiredstate.ComputeDesiredMachine(controlPlane, s.Cluster, "", nil)
	config, configErr := desiredstate.ComputeDesiredKubeadmConfig(controlPlane, s.Cluster, false, "", nil)
	if err := errors.Join(machineErr, configErr); err != nil {
		return nil, errors.Join(errCannotStartEarly, err)
	}

	meta := metav1.ObjectMeta{Namespace: desired.Namespace, Name: desired.Name, Labels: identifyingLabels(desired.Labels)}
	first := &firstMachine{
		machine: &clusterv1.Machine{ObjectMeta: meta, Spec: clusterv1.MachineSpec{ClusterName: s.Cluster.Name, Version: desired.Spec.Version}},
		config:  &bootstrapv1.KubeadmConfig{ObjectMeta: *meta.DeepCopy(), Spec: config.Spec},
		nested:  &infrav1.NestedMachine{ObjectMeta: *meta.DeepCopy(), Spec: infrav1.NestedMachineSpec{MachineSettings: template.Spec.Template.Spec}},
	}
	first.machine.OwnerReferences = []metav1.OwnerReference{controlPlaneAsOwner(controlPlane)}
	first.machine.OwnerReferences[0].Controller = new(true)
	first.machine.Spec.Bootstrap.ConfigRef = reference(bootstrapv1.GroupVersion, "KubeadmConfig", meta.Name)
	first.machine.Spec.InfrastructureRef = reference(infrav1.GroupVersion, "NestedMachine", meta.Name)
	if zones := s.NestedCluster.Status.FailureDomains; len(zones) > 0 {
		first.machine.Spec.FailureDomain = zones[rand.IntN(len(zones))].Name
	}
	first.nested.Finalizers = []string{infrav1.NestedMachineFinalizer}
	first.nested.Labels = labels.Merge(template.Spec.Template.ObjectMeta.Labels, meta.Labels)
	first.nested.Annotations = labels.Merge(template.Spec.Template.ObjectMeta.Annotations, labels.Set{
		clusterv1.TemplateClonedFromNameAnnotation: templateRef.Name, clusterv1.TemplateClonedFromGroupKindAnnotation: templateRef.GroupKind().String(),
	})
	if !s.Watches(first.nested) { // no manager might ever take its finalizer off
		return nil, fmt.Errorf("%w: --watch-filter would leave its NestedMachine to another manager", errCannotStartEarly)
	}
	return first, nil
}

// identifyingLabels picks the labels without which no controller would look after a control plane Machine.
func identifyingLabels(all map[string]string) map[string]string {
	picked := maps.Clone(all)
	maps.DeleteFunc(picked, func(key, _ string) bool {
		return key != clusterv1.ClusterNameLabel && key != clusterv1.MachineControlPlaneLabel && key != clusterv1.MachineControlPlaneNameLabel && key != clusterv1.WatchLabel
	})
	return picked
}

func controlPlaneAsOwner(controlPlane *controlplanev1.KubeadmControlPlane) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: controlplanev1.GroupVersion.String(), Kind: "KubeadmControlPlane", Name: controlPlane.Name, UID: controlPlane.UID}
}

func reference(api schema.GroupVersion, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: api.Group, Kind: kind, Name: name}
}

// ensureFirstMachine creates what is missing of the three objects. The Machine comes first, because it decides the name
// and owns the others. The NestedMachine comes last, so nothing runs until all three exist.
func ensureFirstMachine(ctx context.Context, s *scope.Tenant) error {
	machine, complete, err := findFirstMachine(ctx, s)
	if err != nil {
		return err
	} else if machine != nil && !machine.DeletionTimestamp.IsZero() {
		return fmt.Errorf("%w: its first Machine is being deleted", errCannotStartEarly)
	} else if complete {
		return nil
	}
	first, err := planFirstMachine(ctx, s)
	if err != nil {
		return err
	}
	if machine == nil {
		machine = first.machine
		if err := createEarly(ctx, s, machine); err != nil {
			return err
		}
	} else if machine.Spec.Version != first.machine.Spec.Version {
		return fmt.Errorf("%w: its version has changed", errCannotStartEarly)
	}
	for _, object := range []client.Object{first.config, first.nested} {
		object.SetName(machine.Name)
		object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine", Name: machine.Name, UID: machine.UID}})
		if err := createEarly(ctx, s, object); err != nil {
			return err
		}
	}
	return nil
}

// createEarly creates an object unless it exists. If an admission policy refuses it, KubeadmControlPlane's own may yet pass.
func createEarly(ctx context.Context, s *scope.Tenant, object client.Object) error {
	err := client.IgnoreAlreadyExists(s.Client.Create(ctx, object))
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		err = errors.Join(errCannotStartEarly, err)
	}
	if err != nil {
		return fmt.Errorf("creating %s %s: %w", objects.Kind(object), object.GetName(), err)
	}
	return nil
}

// findFirstMachine returns the Cluster's control plane Machine, or nil, and whether its NestedMachine exists. It reads
// past the cache, so that no second Machine is created.
func findFirstMachine(ctx context.Context, s *scope.Tenant) (_ *clusterv1.Machine, complete bool, _ error) {
	var machines clusterv1.MachineList
	err := s.APIReader.List(ctx, &machines, client.InNamespace(s.Cluster.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name, clusterv1.MachineControlPlaneLabel: ""})
	if err != nil || len(machines.Items) == 0 {
		return nil, false, err
	}
	machine := &machines.Items[0]
	if !madeEarly(machine) {
		return machine, true, nil
	}
	nested, err := objects.Find(ctx, &infrav1.NestedMachine{}, client.ObjectKeyFromObject(machine), s.APIReader)
	return machine, nested != nil, err
}

// madeEarly reports whether a Machine is the manager's, and KubeadmControlPlane has yet to look at it. KubeadmControlPlane
// gives its hook to each Machine that it creates or updates.
func madeEarly(machine *clusterv1.Machine) bool {
	return machine.Spec.InfrastructureRef == reference(infrav1.GroupVersion, "NestedMachine", machine.Name) &&
		metav1.GetControllerOf(machine) != nil && !metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.PreTerminateHookCleanupAnnotation)
}

// deleteIncompleteMachine deletes a first Machine that has no NestedMachine, and so has never run.
func deleteIncompleteMachine(ctx context.Context, s *scope.Tenant) error {
	machine, complete, err := findFirstMachine(ctx, s)
	if err != nil || machine == nil || complete {
		return err
	}
	return client.IgnoreNotFound(s.Client.Delete(ctx, machine, client.Preconditions{UID: &machine.UID}))
}

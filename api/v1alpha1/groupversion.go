// Package v1alpha1 holds the provider's API: NestedCluster, NestedMachine, their templates, backups, and the
// operator's policies and super clusters.
// It implements Cluster API's v1beta2 contract.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&NestedCluster{}, &NestedClusterList{},
		&NestedClusterTemplate{}, &NestedClusterTemplateList{},
		&NestedMachine{}, &NestedMachineList{},
		&NestedMachineTemplate{}, &NestedMachineTemplateList{},
		&NestedBackup{}, &NestedBackupList{},
		&NestedBackupSchedule{}, &NestedBackupScheduleList{},
		&NestedRestore{}, &NestedRestoreList{},
		&NestedPolicy{}, &NestedPolicyList{},
		&NestedSuperCluster{}, &NestedSuperClusterList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

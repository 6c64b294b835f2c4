package nestedcluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/desiredstate"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// The manager completes or deletes a Machine that it made early, and must do neither to another's.
func TestOnlyTheManagersOwnMachineWasMadeEarly(t *testing.T) {
	controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Name: "demo-cp"}}
	machine, err := desiredstate.ComputeDesiredMachine(controlPlane, &clusterv1.Cluster{}, "", nil)
	require.NoError(t, err)
	machine.Spec.InfrastructureRef = reference(infrav1.GroupVersion, "NestedMachine", machine.Name)
	assert.False(t, madeEarly(machine), "KubeadmControlPlane made it")

	machine.Annotations = nil
	assert.True(t, madeEarly(machine))

	machine.OwnerReferences = nil
	assert.False(t, madeEarly(machine), "a user made it")
}

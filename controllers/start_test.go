package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// These tests replace the manager, so they do not run beside others, and the super cluster has no node of theirs.
func TestNewTenantWaitsUntilTheOneBeforeItServes(t *testing.T) {
	namespace := replaceManager(t, managerSettings{startsPerNode: 1})
	first := newCluster(t, namespace, "first", infrav1.NestedClusterSpec{}).provision(t)

	second := newCluster(t, namespace, "second", infrav1.NestedClusterSpec{})

	awaitReason(t, second.nested, infrav1.WaitingToStartReason)
	assert.Nil(t, second.nested.Status.Initialization.Provisioned, "Cluster API would create a Machine, and its timeouts would run")

	first.addMachine(t).run(t)

	second.provision(t)
}

func TestRolloutTakesItsTurnAndARepairDoesNot(t *testing.T) {
	namespace := replaceManager(t, managerSettings{startsPerNode: 1})
	running := newCluster(t, namespace, "running", infrav1.NestedClusterSpec{}).provision(t)
	running.addMachine(t).withEtcd(t).run(t)
	starting := newCluster(t, namespace, "starting", infrav1.NestedClusterSpec{}).provision(t)

	joining := running.addMachine(t)
	repairing := running.addMachine(t, func(m *machineFixture) {
		m.machine.Annotations = map[string]string{controlplanev1.RemediationForAnnotation: "{}"}
	})

	awaitReason(t, joining.infra, infrav1.WaitingToStartReason)
	awaitReason(t, repairing.infra, infrav1.JoiningEtcdReason)

	starting.addMachine(t).run(t)

	awaitReason(t, joining.infra, infrav1.JoiningEtcdReason)
}

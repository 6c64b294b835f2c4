package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// This test replaces the manager, so it does not run beside others, and the super cluster has no node of theirs.
func TestNewTenantWaitsUntilTheOneBeforeItServes(t *testing.T) {
	namespace := replaceManager(t, managerSettings{startsPerNode: 1})
	first := newCluster(t, namespace, "first", infrav1.NestedClusterSpec{}).provision(t)

	second := newCluster(t, namespace, "second", infrav1.NestedClusterSpec{})

	awaitReason(t, second.nested, infrav1.WaitingToStartReason)
	assert.Nil(t, second.nested.Status.Initialization.Provisioned, "Cluster API would create a Machine, and its timeouts would run")

	first.addMachine(t).run(t)

	second.provision(t)
}

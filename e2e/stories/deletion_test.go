//go:build slow

package stories

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

func TestDeletionInTheMiddleOfAJoin(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*story.Tenant, *testing.T){
		"of the Cluster":   (*story.Tenant).DeleteCluster,
		"of its namespace": (*story.Tenant).DeleteNamespace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tenant := story.NewTenant(t, "midway", 2).Start(t, 1)
			tenant.Scale(t, 3)
			tenant.AwaitReason(t, infrav1.JoiningEtcdReason)

			remove(tenant, t)

			tenant.RequireNothingLeft(t)
		})
	}
}

func TestDeletingEveryMachineLosesNoData(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "all", 4).Start(t, 3)
	machines := tenant.Converge(t)
	writer := tenant.Write(t)
	story.Run(t, "", "kubectl", "delete", "machine", "--all", "--wait=false", "-n", tenant.Namespace)
	remedy := fmt.Sprintf("kubectl annotate machines -n %s %s %s-", tenant.Namespace, strings.Join(machines, " "), controlplanev1.PreTerminateHookCleanupAnnotation)
	tenant.AwaitReason(t, infrav1.DeletingReason, "KubeadmControlPlane lets none go", remedy)
	story.Throughout(10*time.Second, func() { require.Len(t, tenant.Machines(t), 3) })
	tenant.Kubectl(t, "create", "configmap", "still-serving")

	story.Run(t, "", strings.Fields(remedy)...)
	successors := tenant.Converge(t)
	writer.RequireNoneLost(t)
	assert.False(t, slices.ContainsFunc(successors, func(name string) bool { return slices.Contains(machines, name) }))
	tenant.RequireOnly(t, successors)
}

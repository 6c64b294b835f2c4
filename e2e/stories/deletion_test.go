//go:build slow

package stories

import (
	"testing"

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

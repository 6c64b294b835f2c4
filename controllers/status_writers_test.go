package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers"
)

func TestTeamWithEveryRightInItsNamespaceWritesNoStatus(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t)
	meta := metav1.ObjectMeta{Namespace: m.nested.Namespace, Name: "team"}
	create(t, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: "author"}},
	})
	config := rest.CopyConfig(super.config)
	config.Impersonate.UserName = "author"
	author, err := client.New(config, client.Options{Scheme: controllers.Scheme()})
	require.NoError(t, err)
	passed := client.RawPatch(types.MergePatchType, []byte(`{"status":{"initialization":{"provisioned":true}}}`))

	for _, object := range []client.Object{m.nested, m.infra} {
		eventually(t, func(c *assert.CollectT) { // the RoleBinding takes a moment
			require.ErrorContains(c, author.Status().Patch(t.Context(), object, passed, client.DryRunAll), "status is the manager's to write")
		})
	}
	require.NoError(t, author.Create(t.Context(), &infrav1.NestedCluster{ObjectMeta: meta}, client.DryRunAll))
}

package nestedcluster

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/supercluster"
)

// Two passes that looked at the same moment would both find room in the team, or the ID or the host free.
func TestNewTenantWaitsForAnotherThatIsTakingTheSameThing(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, infrav1.AddToScheme(scheme))
	api := fake.NewClientBuilder().WithScheme(scheme).WithIndex(&infrav1.NestedCluster{}, watch.ByTenant, func(client.Object) []string { return nil }).Build()
	local, meta := &supercluster.Cluster{Client: api, APIReader: api}, metav1.ObjectMeta{Namespace: "shop", Name: "demo"}
	s := &scope.Tenant{
		Provider: &scope.Provider{Client: api, APIReader: api, Local: local, Remotes: &supercluster.Pool{}},
		Super:    local,
		Policy:   policy.BuiltIn(""),
		Cluster:  &clusterv1.Cluster{ObjectMeta: meta},
		NestedCluster: &infrav1.NestedCluster{ObjectMeta: meta, Spec: infrav1.NestedClusterSpec{
			TenantID: "wanted", HostNamespace: "capn-demo",
			ClusterSettings: infrav1.ClusterSettings{Endpoint: infrav1.Endpoint{Type: infrav1.EndpointLoadBalancer, Host: "a.example"}},
		}},
	}
	create := func() error { return createNamespace(t.Context(), s, nil) }
	admit := func() error { return admitEndpoint(t.Context(), s, clusterv1.APIEndpoint{Host: "a.example"}) }

	require.ErrorIs(t, s.WithLock("team/shop", create), requeue.ErrTryAgain)
	require.ErrorIs(t, s.WithLock("tenantID/wanted", create), requeue.ErrTryAgain)
	require.NoError(t, s.WithLock("tenantID/another", create))

	require.ErrorIs(t, s.WithLock("host/a.example", admit), requeue.ErrTryAgain)
	require.NoError(t, s.WithLock("host/b.example", admit))
}

package controllers_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers"
	"github.com/capn-provider/capn/internal/supercluster"
	"github.com/capn-provider/capn/internal/testenv"
)

// regionLabel tells one test's NestedSuperClusters from another's.
const regionLabel = "test.example/region"

// emptySuperCluster starts an API server that has only the manager's account, so that a test can count its tenants.
func emptySuperCluster(t *testing.T) *site {
	env, s := &envtest.Environment{}, &site{}
	var err error
	s.config, err = testenv.Start(env)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	s.Client, err = client.New(s.config, client.Options{Scheme: controllers.Scheme()})
	require.NoError(t, err)
	testenv.Kubectl(t, env, []string{"apply", "-k", testenv.Path("config/super-cluster")})
	return s
}

// managerKubeconfig is the content of a Secret for the account that config/super-cluster has made.
func (s *site) managerKubeconfig(t *testing.T) map[string][]byte {
	return map[string][]byte{"value": kubeconfigOf(t, s, clientcmdapi.AuthInfo{Token: s.token(t, "capn-remote", "capn-manager-remote")})}
}

// A registration is a NestedSuperCluster, its Secret, and the cluster that they lead to.
type registration struct {
	*infrav1.NestedSuperCluster
	secret *corev1.Secret
	pods   *site
}

// register makes pods known to the management cluster s, until the test ends.
func (s *site) register(t *testing.T, pods *site, name, region string, maxTenants int32) registration {
	r := registration{
		NestedSuperCluster: &infrav1.NestedSuperCluster{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{regionLabel: region}},
			Spec:       infrav1.NestedSuperClusterSpec{KubeconfigSecretRef: infrav1.SecretKeyReference{Name: name}, MaxTenants: maxTenants},
		},
		secret: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "capn-system", Name: name}, Data: pods.managerKubeconfig(t)},
		pods:   pods,
	}
	s.create(t, r.secret, r.NestedSuperCluster)
	t.Cleanup(func() {
		gone := &infrav1.NestedSuperCluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
		assert.NoError(t, client.IgnoreNotFound(s.Delete(context.Background(), gone)))
		assert.NoError(t, client.IgnoreNotFound(s.Patch(context.Background(), gone, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
	})
	return r
}

// registeredPair registers two empty clusters in a new region. Their names end in -a and -b.
func registeredPair(t *testing.T, limitA, limitB int32) (a, b registration) {
	region := rand.String(8)
	a, b = super.register(t, emptySuperCluster(t), region+"-a", region, limitA), super.register(t, emptySuperCluster(t), region+"-b", region, limitB)
	a.awaitRoom(t, 0, limitA)
	b.awaitRoom(t, 0, limitB)
	return a, b
}

func (r registration) awaitRoom(t *testing.T, tenants, room int32) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		get(c, r.NestedSuperCluster)
		require.Equal(c, []*int32{&tenants, &room}, []*int32{r.Status.Tenants, r.Status.Room})
	})
}

func (r registration) change(t *testing.T, change func(*infrav1.NestedSuperClusterSpec)) {
	edit(t, r.NestedSuperCluster, func() { change(&r.Spec) })
}

func (r registration) hostNamespaces(t require.TestingT) []corev1.Namespace {
	namespaces, err := supercluster.HostNamespaces(context.Background(), r.pods)
	require.NoError(t, err)
	return namespaces
}

func (r registration) byName() infrav1.SuperCluster { return infrav1.SuperCluster{Name: r.Name} }

func (r registration) byRegion() infrav1.SuperCluster {
	return infrav1.SuperCluster{Selector: &metav1.LabelSelector{MatchLabels: r.Labels}}
}

// placedBy returns the spec of a tenant that the management cluster can reach in any super cluster.
func placedBy(choice infrav1.SuperCluster) infrav1.NestedClusterSpec {
	return infrav1.NestedClusterSpec{ClusterSettings: infrav1.ClusterSettings{
		SuperCluster: choice, Endpoint: infrav1.Endpoint{Type: infrav1.EndpointNodePort, Host: rand.String(8) + ".example"},
	}}
}

// awaitPlace waits until the tenant is provisioned, and checks that this is in r.
func (f *fixture) awaitPlace(t *testing.T, r registration) *fixture {
	t.Helper()
	f.pods = r.pods
	f.provision(t)
	require.Equal(t, r.Name, f.nested.Spec.SuperCluster.Name)
	r.pods.get(t, f.namespace())
	return f
}

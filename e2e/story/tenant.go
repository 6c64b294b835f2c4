package story

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
)

// Tenant is one cluster, in a management namespace of its own.
type Tenant struct {
	Management
	Manifests
	Name, Namespace string
	// Remote is the super cluster, if that is not the management cluster.
	Remote client.Client

	// These are set by Login.
	Kubeconfig string
	Config     *rest.Config
	API        kubernetes.Interface

	dir string
	// story is the test that made the tenant, and saved is true once the state behind its failure is in a folder.
	story *testing.T
	saved bool
}

// Manifests are the objects of the default flavor, in its order.
type Manifests struct {
	Cluster       *clusterv1.Cluster
	NestedCluster *infrav1.NestedCluster
	ControlPlane  *controlplanev1.KubeadmControlPlane
	Template      *infrav1.NestedMachineTemplate
	HealthCheck   *clusterv1.MachineHealthCheck
	// Workers are the further objects of the flavor virtual-workers.
	Workers *WorkerManifests
}

func (m Manifests) objects() []client.Object {
	objects := []client.Object{m.Cluster, m.NestedCluster, m.ControlPlane, m.Template, m.HealthCheck}
	if w := m.Workers; w != nil {
		objects = append(objects, &w.Deployment, &w.Template, &w.Config, &w.HealthCheck)
	}
	return objects
}

// NewTenant makes a namespace and generates the manifests, for the story to change before Create.
// It first waits for room for the most machines that the tenant will have.
// The story's end deletes the namespace and checks that nothing is left.
func NewTenant(t *testing.T, name string, machines int32) *Tenant {
	t.Helper()
	return Connect(t).NewTenant(t, name, machines)
}

// NewTenant is for a tenant of this cluster.
func (m Management) NewTenant(t *testing.T, name string, machines int32) *Tenant {
	t.Helper()
	<-machineRoom.reserve(int(machines))
	leave := sync.OnceFunc(func() { machineRoom.free(int(machines)) })
	t.Cleanup(leave)
	tenant := &Tenant{Management: m, Name: name, story: t}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "story-"}}
	require.NoError(t, tenant.Client.Create(t.Context(), namespace))
	tenant.Namespace = namespace.Name
	tenant.dir = t.TempDir() // before the clean-up, so that it outlasts it
	tenant.Generate(t)
	t.Cleanup(func() {
		tenant.saveIfFailed()
		leave()
		defer tenant.saveIfFailed() // the deletion can fail too
		tenant.DeleteNamespace(t)
	})
	return tenant
}

// Flavor is what clusterctl generates for the tenant.
func (n *Tenant) Flavor(t *testing.T, flavor string, args ...string) string {
	t.Helper()
	return n.Clusterctl(t, append([]string{"generate", "cluster", n.Name, "-i", "nested", "-n", n.Namespace, "--flavor=" + flavor}, args...)...)
}

// Generate resets the manifests to what clusterctl generates.
func (n *Tenant) Generate(t *testing.T) {
	t.Helper()
	n.decode(t, n.Flavor(t, ""), nil)
}

func (n *Tenant) decode(t *testing.T, text string, workers *WorkerManifests) {
	n.Manifests = Manifests{&clusterv1.Cluster{}, &infrav1.NestedCluster{}, &controlplanev1.KubeadmControlPlane{}, &infrav1.NestedMachineTemplate{}, &clusterv1.MachineHealthCheck{}, workers}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for _, object := range n.objects() {
		require.NoError(t, decoder.Decode(object))
	}
	require.ErrorIs(t, decoder.Decode(&metav1.TypeMeta{}), io.EOF, "the flavor has more objects than Manifests")
}

// Create applies the manifests.
func (n *Tenant) Create(t *testing.T) {
	t.Helper()
	for _, object := range n.objects() {
		require.NoError(t, n.Client.Create(t.Context(), object))
	}
}

// Start creates the tenant with so many replicas, waits until it is available and logs in.
func (n *Tenant) Start(t *testing.T, replicas int32) *Tenant {
	t.Helper()
	n.ControlPlane.Spec.Replicas = &replicas
	n.Create(t)
	n.Converge(t)
	n.Login(t)
	return n
}

// Login gets the kubeconfig as a user does.
func (n *Tenant) Login(t *testing.T) {
	t.Helper()
	text := []byte(n.Clusterctl(t, "get", "kubeconfig", n.Name, "-n", n.Namespace))
	if n.Sandbox == nil {
		text = n.forwarded(t, text)
	}
	n.Kubeconfig = filepath.Join(n.dir, "kubeconfig")
	require.NoError(t, os.WriteFile(n.Kubeconfig, text, 0o600))
	config, err := clientcmd.RESTConfigFromKubeConfig(text)
	require.NoError(t, err)
	n.Config = config
	n.Config.QPS = -1
	n.API, err = kubernetes.NewForConfig(n.Config)
	require.NoError(t, err)
}

// KubectlCommand is the command line of a kubectl for the tenant.
func (n *Tenant) KubectlCommand(args ...string) []string {
	return append([]string{"kubectl", "--kubeconfig", n.Kubeconfig}, args...)
}

// Kubectl runs kubectl against the tenant.
func (n *Tenant) Kubectl(t require.TestingT, args ...string) string {
	return Run(t, "", n.KubectlCommand(args...)...)
}

// Token returns a token of the default ServiceAccount. It waits for that account, which the controller manager may create
// after Cluster API has found the tenant available.
func (n *Tenant) Token(t *testing.T, flags ...string) (token string) {
	t.Helper()
	Eventually(t, "the default ServiceAccount has a token", func(c *assert.CollectT) {
		token = strings.TrimSpace(n.Kubectl(c, append([]string{"create", "token", "default"}, flags...)...))
	})
	return token
}

// Scale asks for so many replicas.
func (n *Tenant) Scale(t *testing.T, replicas int32) {
	t.Helper()
	n.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Replicas = &replicas })
}

// EditControlPlane changes the KubeadmControlPlane.
func (n *Tenant) EditControlPlane(t *testing.T, change func(*controlplanev1.KubeadmControlPlaneSpec)) {
	t.Helper()
	n.ControlPlane = &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: n.ControlPlane.Name}}
	Edit(t, n.Client, n.ControlPlane, func() { change(&n.ControlPlane.Spec) })
}

// DeleteCluster deletes the Cluster and waits until it is gone.
func (n *Tenant) DeleteCluster(t *testing.T) {
	t.Helper()
	n.saveIfFailed()
	require.NoError(t, n.Delete(t.Context(), n.Cluster))
	n.awaitGone(t, n.Cluster)
}

// DeleteNamespace deletes the management namespace and checks that the tenant leaves nothing.
func (n *Tenant) DeleteNamespace(t *testing.T) {
	t.Helper()
	n.saveIfFailed()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}
	require.NoError(t, client.IgnoreNotFound(n.Delete(context.Background(), namespace)))
	n.awaitGone(t, namespace)
	n.RequireNothingLeft(t)
}

// RequireNothingLeft checks that the super cluster has no namespace or volume of the tenant. It does not wait a day for
// the data that is kept after a move.
func (n *Tenant) RequireNothingLeft(t *testing.T) {
	t.Helper()
	Eventually(t, "nothing is left of the tenant", func(c *assert.CollectT) {
		var namespaces corev1.NamespaceList
		var volumes corev1.PersistentVolumeList
		require.NoError(c, errors.Join(n.List(context.Background(), &namespaces), n.List(context.Background(), &volumes)))
		for _, namespace := range namespaces.Items {
			owner := namespace.Annotations[infrav1.OwnerAnnotation]
			if owner == n.Namespace+"/"+n.Name && namespace.Annotations[infrav1.PurgeAtAnnotation] != "" {
				require.NoError(c, host.Annotate(context.Background(), n.Client, &namespace, map[string]string{infrav1.PurgeAtAnnotation: "2000-01-01T00:00:00Z"}))
			}
			require.NotEqual(c, n.Namespace+"/"+n.Name, owner)
		}
		for _, volume := range volumes.Items {
			if claim := volume.Spec.ClaimRef; claim != nil {
				require.NotContains(c, claim.Namespace, n.Namespace)
			}
		}
	})
}

func (n *Tenant) awaitGone(t *testing.T, object client.Object) {
	t.Helper()
	Eventually(t, object.GetName()+" is gone", func(c *assert.CollectT) {
		err := n.Get(context.Background(), client.ObjectKeyFromObject(object), object)
		require.True(c, apierrors.IsNotFound(err), "error: %v", err)
	})
}

// ServedCertificate is what the endpoint presents.
func (n *Tenant) ServedCertificate(t require.TestingT) *x509.Certificate {
	conn, err := tls.Dial("tcp", n.NestedCluster.Spec.ControlPlaneEndpoint.String(), &tls.Config{InsecureSkipVerify: true})
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	return conn.ConnectionState().PeerCertificates[0]
}

package syncer_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/syncer"
	"github.com/capn-provider/capn/internal/syncer/translate"
	"github.com/capn-provider/capn/internal/testenv"
)

// The suite has two real API servers and one syncer, under its shipped RBAC. The tests play kubelet and controllers.
var tenant, super = &site{}, &site{}

var (
	// probeAddress is where the syncer says whether it is ready.
	probeAddress string
	serving      = envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1"}
	stopSyncer   = func() {}
	// replacedBy is the last test that replaced the syncer.
	replacedBy *testing.T
)

const (
	apiAddress  = "10.0.0.2"
	reservation = 3 * time.Second
)

var config = translate.Config{
	TenantID: "suite", Namespace: "workloads", NamespaceUID: "1", HostNamespace: "host", Helper: translate.Helper{Image: "example.com/capn"}, APIAddress: apiAddress,
	DNS:            translate.DNS{Domain: "tenant.example", Image: "example.com/coredns"},
	StorageClasses: []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "offered"}, Provisioner: translate.Provisioner}},
	Policy: policy.New("suite", infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{
		EndpointRanges: []string{"198.51.100.0/24"}, IngressDomains: []string{"apps.example.com"},
		CustomResources: []infrav1.CustomResource{
			{
				Group: "example.com", Version: "v1", Kind: "Widget", HostNames: []infrav1.FieldPath{"spec.hosts"},
				References:      []infrav1.FieldReference{{Path: "spec.parts.secret", Kind: "Secret"}, {Path: "spec.parts.settings", Kind: "ConfigMap"}},
				ReturnedSecrets: []infrav1.ReturnedSecret{{Path: "spec.into"}, {Suffix: "-login"}},
			},
			// These two must stop no other kind. The syncer may not list the second.
			{Group: "example.com", Version: "v1", Kind: "Undefined"}, {Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"},
		},
	}}, "").Workloads,
}

type site struct {
	client.WithWatch
	config *rest.Config
}

func TestMain(m *testing.M) {
	t := testenv.Main{}
	ctrl.SetLogger(logr.Discard())
	require.NoError(t, apiextensionsv1.AddToScheme(scheme.Scheme))
	for s, manifests := range map[*site][]string{
		tenant: {"testdata/widgets.yaml", "testdata/tenant.yaml"},
		super:  {"testdata/widgets.yaml", testenv.Path("config/workloads/roles.yaml"), testenv.Path("config/workloads/priorities.yaml"), "testdata/super.yaml"},
	} {
		env := &envtest.Environment{}
		env.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "10.0.0.0/16")
		var err error
		s.config, err = testenv.Start(env)
		require.NoError(t, err)
		defer env.Stop() //nolint:errcheck // the run is over
		s.WithWatch, err = client.NewWithWatch(s.config, client.Options{})
		require.NoError(t, err)
		testenv.Kubectl(t, env, []string{"apply", "-f", strings.Join(manifests, ",")}, []string{"wait", "--for=condition=Established", "crd", "--all"})
	}

	require.NoError(t, super.Create(context.Background(), &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: config.Namespace, Name: "default"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
			Type: corev1.LimitTypeContainer, Default: config.Policy.DefaultResources.Limits, DefaultRequest: config.Policy.DefaultResources.Requests,
		}}},
	}))

	require.NoError(t, serving.PrepWithoutInstalling())
	defer serving.Cleanup() //nolint:errcheck // the run is over
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	probeAddress = free.Addr().String()
	require.NoError(t, free.Close())
	startSyncer(t, func(*syncer.Options) {})
	defer func() { stopSyncer() }()
	m.Run()
}

func admissionURL() string { return fmt.Sprintf("https://127.0.0.1:%d", serving.LocalServingPort) }

// startSyncer stops the syncer that is running, and starts one with changed options.
func startSyncer(t require.TestingT, change func(*syncer.Options)) {
	stopSyncer()
	limited := rest.CopyConfig(super.config)
	limited.Impersonate.UserName = "syncer"
	asSyncer := rest.CopyConfig(tenant.config)
	asSyncer.Impersonate = rest.ImpersonationConfig{UserName: "capn-syncer", Groups: []string{"system:masters"}}
	options := syncer.Options{
		Config: config, Tenant: asSyncer, Super: limited, Reservation: reservation, Handover: time.Hour,
		AdmissionURL: admissionURL(), AdmissionCA: serving.LocalServingCAData,
		Manager: ctrl.Options{
			HealthProbeBindAddress: probeAddress,
			WebhookServer:          webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir}),
		},
	}
	change(&options)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	stopSyncer = func() {
		cancel()
		running.Wait()
	}
	manager, err := syncer.Setup(ctx, options)
	require.NoError(t, err)
	running.Go(func() { assert.NoError(t, manager.Start(ctx)) })
	eventually(t, func(c *assert.CollectT) {
		require.ErrorContains(c, probeWebhook(c), "spec.externalIPs")
		response, err := http.Get("http://" + probeAddress + "/readyz")
		require.NoError(c, err)
		require.NoError(c, response.Body.Close())
		require.Equal(c, http.StatusOK, response.StatusCode)
	})
}

// replaceSyncer runs a syncer with changed options until the test ends. The test must not be parallel.
func replaceSyncer(t *testing.T, change func(*syncer.Options)) {
	t.Helper()
	if replacedBy != t {
		replacedBy = t
		t.Cleanup(func() { startSyncer(t, func(*syncer.Options) {}) })
	}
	startSyncer(t, change)
}

// probeWebhook returns the answer to a Service that the webhook refuses for its spec.externalIPs.
func probeWebhook(t require.TestingT) error {
	probe := decode[corev1.Service](t, "default", `{metadata: {name: probe}, spec: {ports: [{port: 80}], externalIPs: [192.0.2.9]}}`)
	return tenant.Create(context.Background(), probe, client.DryRunAll)
}

func eventually(t require.TestingT, check func(c *assert.CollectT)) {
	require.EventuallyWithT(t, check, time.Minute, 20*time.Millisecond)
}

// consistently gives the syncer time to do what it must not.
func consistently(check func()) {
	for range 20 {
		check()
		time.Sleep(50 * time.Millisecond)
	}
}

type pointer[T any] interface {
	*T
	client.Object
}

// newNamespace also makes the test parallel.
func newNamespace(t *testing.T) string {
	t.Parallel()
	return newSerialNamespace(t)
}

func newSerialNamespace(t *testing.T) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "t-"}}
	require.NoError(t, tenant.Create(t.Context(), namespace))
	return namespace.Name
}

func decode[T any, P pointer[T]](t require.TestingT, namespace, text string) P {
	object := P(new(T))
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	object.SetNamespace(namespace)
	return object
}

// add creates an object in the tenant.
func add[T any, P pointer[T]](t *testing.T, namespace, text string) P {
	t.Helper()
	object := decode[T, P](t, namespace, text)
	require.NoError(t, tenant.Create(t.Context(), object))
	return object
}

// copyOf is empty but for its name.
func copyOf[T any, P pointer[T]](original P) P {
	copied := P(new(T))
	copied.GetObjectKind().SetGroupVersionKind(original.GetObjectKind().GroupVersionKind())
	copied.SetNamespace(config.Namespace)
	copied.SetName(translate.Name(original.GetNamespace(), original.GetName()))
	return copied
}

func awaitCopy[T any, P pointer[T]](t *testing.T, original P) P {
	t.Helper()
	copied := copyOf(original)
	super.await(t, copied, func(c *assert.CollectT) { require.True(c, translate.Copies(copied, original)) })
	return copied
}

func (s *site) get(t require.TestingT, object client.Object) {
	require.NoError(t, s.Get(context.Background(), client.ObjectKeyFromObject(object), object))
}

// await reads an object until check passes.
func (s *site) await(t *testing.T, object client.Object, check func(c *assert.CollectT)) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		s.get(c, object)
		check(c)
	})
}

func (s *site) absent(object client.Object) bool {
	return apierrors.IsNotFound(s.Get(context.Background(), client.ObjectKeyFromObject(object), object))
}

func (s *site) awaitGone(t *testing.T, object client.Object) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { require.True(c, s.absent(object)) })
}

func mergePatch(t *testing.T, text string) client.Patch {
	patch, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return client.RawPatch(types.MergePatchType, patch)
}

func (s *site) patch(t *testing.T, object client.Object, text string) {
	t.Helper()
	require.NoError(t, s.Patch(t.Context(), object, mergePatch(t, text)))
}

func (s *site) setStatus(t *testing.T, object client.Object, text string) {
	t.Helper()
	require.NoError(t, s.Status().Patch(t.Context(), object, mergePatch(t, "status: "+text)))
}

func (s *site) remove(t *testing.T, object client.Object, options ...client.DeleteOption) {
	t.Helper()
	require.NoError(t, s.Delete(t.Context(), object, options...))
}

// awaitEvent waits until the tenant has an event about the object that holds the text.
func awaitEvent(t *testing.T, about client.Object, text string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		var events corev1.EventList
		require.NoError(c, tenant.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(about.GetUID())}))
		require.Contains(c, fmt.Sprint(events.Items), text)
	})
}

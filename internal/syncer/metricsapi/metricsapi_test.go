package metricsapi_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	certutil "k8s.io/client-go/util/cert"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/metricsapi"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// usage is the super cluster's metrics server.
type usage struct {
	metricsclient.PodMetricsInterface
	pods []metricsv1.PodMetrics
	err  error
}

func (u *usage) List(context.Context, metav1.ListOptions) (*metricsv1.PodMetricsList, error) {
	return (&metricsv1.PodMetricsList{Items: u.pods}).DeepCopy(), u.err
}

func selfSigned(t *testing.T, name string) *x509.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	certificate, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, key)
	require.NoError(t, err)
	return certificate
}

func TestOnlyAPIServersGetTheMetricsUnderTheTenantsNames(t *testing.T) {
	proxy, misnamed := selfSigned(t, "front-proxy-client"), selfSigned(t, "other")
	trusted, err := certutil.EncodeCertificates(proxy, misnamed)
	require.NoError(t, err)
	tenant, super, used := fake.NewClientBuilder().WithObjects(
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker", Labels: map[string]string{infrav1.WorkerLabel: "true"}}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "extension-apiserver-authentication"}, Data: map[string]string{
			"requestheader-client-ca-file": string(trusted), "requestheader-allowed-names": `["front-proxy-client"]`,
		}}), fake.NewClientBuilder(), &usage{}
	for _, namespace := range []string{"shop", "bank"} {
		pod, copied := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "web", UID: types.UID(namespace), Labels: map[string]string{"of": namespace}},
			Spec:       corev1.PodSpec{NodeName: "worker", Containers: []corev1.Container{{Name: "own"}}},
		}, &corev1.Pod{}
		translate.Config{Namespace: "workloads"}.Stamp(copied, pod)
		tenant.WithObjects(pod)
		super.WithObjects(copied)
		half := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m")}
		used.pods = append(used.pods, metricsv1.PodMetrics{ObjectMeta: copied.ObjectMeta, Containers: []metricsv1.ContainerMetrics{{Name: "own", Usage: half}, {Name: "injected", Usage: half}}})
	}
	server := metricsapi.NewServer(tenant.Build(), super.Build(), used)
	get := func(path string, certificates ...*x509.Certificate) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest(http.MethodGet, metricsapi.Path+path, nil), httptest.NewRecorder()
		request.TLS = &tls.ConnectionState{PeerCertificates: certificates}
		server.ServeHTTP(response, request)
		return response
	}

	for _, caller := range [][]*x509.Certificate{nil, {misnamed}, {selfSigned(t, "front-proxy-client")}} {
		assert.Equal(t, http.StatusUnauthorized, get("/pods", caller...).Code)
	}
	for _, path := range []string{"/namespaces/shop/pods", "/pods?labelSelector=of%3Dshop", "/pods?fieldSelector=metadata.namespace%3Dshop"} {
		var pods metricsv1.PodMetricsList
		require.NoError(t, json.Unmarshal(get(path, proxy).Body.Bytes(), &pods))
		require.Len(t, pods.Items, 1, path)
		assert.Equal(t, client.ObjectKey{Namespace: "shop", Name: "web"}, client.ObjectKeyFromObject(&pods.Items[0]))
		assert.Len(t, pods.Items[0].Containers, 1)
	}
	var node metricsv1.NodeMetrics
	require.NoError(t, json.Unmarshal(get("/nodes/worker", proxy).Body.Bytes(), &node))
	assert.Equal(t, "1", node.Usage.Cpu().String())
	assert.Equal(t, http.StatusNotFound, get("/namespaces/shop/pods/absent", proxy).Code)
	assert.Equal(t, http.StatusBadRequest, get("/pods?labelSelector=%21%21", proxy).Code)
}

func TestAPIIsRegisteredOnlyWhileItCanWork(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, apiregistrationv1.AddToScheme(scheme))
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kube-system"}}
	tenant, used, now := fake.NewClientBuilder().WithScheme(scheme).WithObjects(system).Build(), &usage{}, time.Now()
	registration := &metricsapi.Registration{Tenant: tenant, Live: tenant, Usage: used, Host: "syncer.host.svc"}
	registeredAfter := func(wait time.Duration) bool {
		now = now.Add(wait)
		require.NoError(t, registration.Sync(t.Context(), now))
		return tenant.Get(t.Context(), client.ObjectKey{Name: "v1beta1.metrics.k8s.io"}, &apiregistrationv1.APIService{}) == nil
	}

	assert.True(t, registeredAfter(0))
	used.err = apierrors.NewServiceUnavailable("restarting")
	assert.True(t, registeredAfter(0), "an outage in the super cluster withdraws nothing")
	used.err = apierrors.NewNotFound(metricsv1.Resource("pods"), "")
	assert.False(t, registeredAfter(0))

	used.err = nil
	assert.Equal(t, []bool{true, true, false, false, true},
		[]bool{registeredAfter(0), registeredAfter(time.Minute), registeredAfter(2 * time.Minute), registeredAfter(time.Minute), registeredAfter(time.Hour)},
		"it never turns Available here")

	system.Annotations = map[string]string{metricsapi.OwnAnnotation: "true"}
	require.NoError(t, tenant.Update(t.Context(), system))
	assert.False(t, registeredAfter(0))
}

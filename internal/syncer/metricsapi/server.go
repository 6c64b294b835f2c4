// Package metricsapi gives a tenant the API metrics.k8s.io, which kubectl top and autoscalers read. The super cluster's
// metrics of the workload namespace go in; the same figures under the tenant's names come out.
package metricsapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	x509request "k8s.io/apiserver/pkg/authentication/request/x509"
	certutil "k8s.io/client-go/util/cert"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Path is where the API is served.
const Path = "/apis/metrics.k8s.io/v1beta1"

type server struct{ meter }

// NewServer returns the handler for Path and all below it. The readers are caches of the tenant and of the workload namespace.
func NewServer(tenant, super client.Reader, usage metricsclient.PodMetricsInterface) http.Handler {
	s, mux := &server{meter{tenant: tenant, super: super, usage: usage}}, http.NewServeMux()
	for path, answer := range map[string]func(*http.Request) (runtime.Object, error){
		"": discovery, "/nodes": s.serveNodes, "/nodes/{name}": s.serveNodes,
		"/pods": s.servePods, "/namespaces/{namespace}/pods": s.servePods, "/namespaces/{namespace}/pods/{name}": s.servePods,
	} {
		mux.Handle("GET "+Path+path, s.handler(answer))
	}
	return mux
}

func (s *server) handler(answer func(*http.Request) (runtime.Object, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body runtime.Object
		err := s.authenticate(r)
		if watch := r.URL.Query().Get("watch"); err == nil && (watch == "true" || watch == "1") {
			err = apierrors.NewMethodNotSupported(metricsv1.Resource("metrics"), "watch")
		} else if err == nil {
			body, err = answer(r)
		}
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		if err != nil {
			failure, known := errors.AsType[*apierrors.StatusError](err)
			if !known {
				failure = apierrors.NewServiceUnavailable(err.Error())
			}
			status := failure.Status()
			status.TypeMeta, body = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, &status
			w.WriteHeader(int(status.Code))
		}
		_ = json.NewEncoder(w).Encode(body) // the caller has gone
	}
}

// authenticate admits only the tenant's API servers, by the certificate that they show to every aggregated API. They have
// already authorized the user.
func (s *server) authenticate(r *http.Request) error {
	var config corev1.ConfigMap
	if err := s.tenant.Get(r.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication"}, &config); err != nil {
		return apierrors.NewServiceUnavailable(err.Error())
	}
	options := x509request.DefaultVerifyOptions()
	var allowed []string
	var poolErr error
	options.Roots, poolErr = certutil.NewPoolFromBytes([]byte(config.Data["requestheader-client-ca-file"]))
	if errors.Join(poolErr, json.Unmarshal([]byte(config.Data["requestheader-allowed-names"]), &allowed)) == nil {
		admit := authenticator.RequestFunc(func(*http.Request) (*authenticator.Response, bool, error) { return nil, true, nil })
		if _, known, err := x509request.NewVerifier(options, admit, sets.NewString(allowed...)).AuthenticateRequest(r); known && err == nil {
			return nil
		}
	}
	return apierrors.NewUnauthorized("only the tenant's API servers may call this API")
}

func discovery(*http.Request) (runtime.Object, error) { //nolint:unparam // it has the form of every answer
	verbs := metav1.Verbs{"get", "list"}
	return &metav1.APIResourceList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: metricsv1.SchemeGroupVersion.String(),
		APIResources: []metav1.APIResource{{Name: "nodes", Kind: "NodeMetrics", Verbs: verbs}, {Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: verbs}},
	}, nil
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: metricsv1.SchemeGroupVersion.String(), Kind: kind}
}

func (s *server) servePods(r *http.Request) (runtime.Object, error) {
	pods, _, err := s.read(r.Context())
	if err == nil {
		pods, err = selected(r, "pods", pods)
	}
	if err != nil {
		return nil, err
	} else if r.PathValue("name") != "" {
		return &pods[0], nil
	}
	return &metricsv1.PodMetricsList{TypeMeta: typeMeta("PodMetricsList"), Items: pods}, nil
}

func (s *server) serveNodes(r *http.Request) (runtime.Object, error) {
	_, nodes, err := s.read(r.Context())
	if err == nil {
		nodes, err = selected(r, "nodes", nodes)
	}
	if err != nil {
		return nil, err
	} else if r.PathValue("name") != "" {
		return &nodes[0], nil
	}
	return &metricsv1.NodeMetricsList{TypeMeta: typeMeta("NodeMetricsList"), Items: nodes}, nil
}

// selected returns the items that the request asks for. If that names one, there is one or an error.
func selected[T any, P interface {
	*T
	metav1.Object
}](r *http.Request, resource string, items []T) ([]T, error) {
	byLabels, labelsErr := labels.Parse(r.URL.Query().Get("labelSelector"))
	byFields, fieldsErr := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err := errors.Join(labelsErr, fieldsErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	namespace, name := r.PathValue("namespace"), r.PathValue("name")
	items = slices.DeleteFunc(append([]T{}, items...), func(item T) bool {
		o := P(&item)
		return namespace != "" && o.GetNamespace() != namespace || name != "" && o.GetName() != name || !byLabels.Matches(labels.Set(o.GetLabels())) ||
			!byFields.Matches(fields.Set{metav1.ObjectNameField: o.GetName(), "metadata.namespace": o.GetNamespace()})
	})
	if name != "" && len(items) == 0 {
		return nil, apierrors.NewNotFound(metricsv1.Resource(resource), name)
	}
	return items, nil
}

package syncer

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const (
	admissionPath = "/services"
	// admissionTimeout is how long an API server waits for the webhook.
	admissionTimeout = 10 * time.Second
)

var webhookKey = client.ObjectKey{Name: component}

// serviceWebhook registers the syncer with the tenant's API servers, and lets in only them.
type serviceWebhook struct {
	*syncer
	handler http.Handler
	paths   webhookPaths
	// lookups limits the reads of the tenant's API that callers with an unknown path can cause.
	lookups flowcontrol.RateLimiter
	// replaceAt is when the secret is due to be replaced. It is zero before the first pass of register.
	replaceAt time.Time
}

// addAdmission serves and registers a webhook that has the super cluster allocate a Service's address and ports before the
// tenant stores it.
func (s *syncer) addAdmission(context.Context) error {
	w := &serviceWebhook{
		syncer: s, handler: &admission.Webhook{Handler: admission.HandlerFunc(s.admit)},
		paths: webhookPaths{overlap: s.Reservation}, lookups: flowcontrol.NewTokenBucketRateLimiter(10, 100),
	}
	s.manager.GetWebhookServer().Register(admissionPath, w)
	s.manager.GetWebhookServer().Register(admissionPath+"/", w)
	if err := s.manager.AddReadyzCheck("admission", w.registered); err != nil {
		return err
	}
	return s.run("admission", 1, w.register, atStart(webhookKey),
		on(s.tenant, &registrationv1.MutatingWebhookConfiguration{}, only[*registrationv1.MutatingWebhookConfiguration](webhookKey)))
}

func (w *serviceWebhook) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	// An answer in time keeps the API server from making an error of its own, which would have the secret in it.
	ctx, cancel := context.WithTimeout(request.Context(), admissionTimeout-time.Second)
	defer cancel()
	known := w.paths.has(request.URL.Path)
	if !known && w.lookups.TryAccept() { // an API server may see a new secret before the cache does
		path, err := w.readPath(ctx, w.tenant.apiReader)
		known = err == nil && sameSecret(path, request.URL.Path)
	}
	if !known {
		http.Error(response, "only the tenant's API servers may call this webhook", http.StatusForbidden)
		return
	}
	w.handler.ServeHTTP(response, request.WithContext(ctx))
}

// registered is a readiness check that fails until the tenant's webhook leads to this syncer. A restored tenant may still
// name another tenant's syncer.
func (w *serviceWebhook) registered(request *http.Request) error {
	path, err := w.readPath(request.Context(), w.tenant)
	if err == nil && path == "" {
		return errors.New("the tenant's webhook does not lead here")
	}
	return err
}

func (w *serviceWebhook) readPath(ctx context.Context, reader client.Reader) (string, error) {
	var configuration registrationv1.MutatingWebhookConfiguration
	err := reader.Get(ctx, webhookKey, &configuration)
	return w.pathIn(&configuration), err
}

// pathIn returns the path at which a configuration has the API servers call this syncer, or "" if it leads elsewhere.
func (w *serviceWebhook) pathIn(configuration *registrationv1.MutatingWebhookConfiguration) string {
	if len(configuration.Webhooks) == 0 {
		return ""
	}
	path, ours := strings.CutPrefix(ptr.Deref(configuration.Webhooks[0].ClientConfig.URL, ""), w.AdmissionURL)
	if !ours || path != admissionPath && secretPath.FindString(path) != path {
		return ""
	}
	return path
}

// register keeps the tenant's webhook configuration, and replaces its secret when that is due. It leaves the path that it
// finds for the time of the handover, because the syncer before this one may serve no other.
func (w *serviceWebhook) register(ctx context.Context, key client.ObjectKey) error {
	configuration := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}
	replaced := false
	_, err := controllerutil.CreateOrUpdate(ctx, w.tenant, configuration, func() error {
		path, now := w.pathIn(configuration), time.Now()
		w.paths.record(path)
		if handedOver := now.Add(w.Handover); w.replaceAt.IsZero() || path == admissionPath && w.replaceAt.After(handedOver) {
			w.replaceAt = handedOver
		}
		if replaced = path == "" || !now.Before(w.replaceAt); replaced {
			path = newSecretPath()
		}
		configuration.Webhooks = w.webhooks(path)
		return nil
	})
	if err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	if replaced {
		w.replaceAt = time.Now().Add(secretLife)
	}
	return requeueAfter(max(time.Millisecond, time.Until(w.replaceAt)))
}

// webhooks has every default filled in, so that a stored configuration compares equal.
func (w *serviceWebhook) webhooks(path string) []registrationv1.MutatingWebhook {
	return []registrationv1.MutatingWebhook{{
		Name:         "services.capn.cluster.x-k8s.io",
		ClientConfig: registrationv1.WebhookClientConfig{URL: new(w.AdmissionURL + path), CABundle: w.AdmissionCA},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"services"}, Scope: new(registrationv1.AllScopes)},
		}},
		MatchConditions: []registrationv1.MatchCondition{{Name: "spec-changes", Expression: "oldObject == null || object.spec != oldObject.spec"}},
		FailurePolicy:   new(registrationv1.Fail), MatchPolicy: new(registrationv1.Equivalent), SideEffects: new(registrationv1.SideEffectClassNoneOnDryRun),
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}, TimeoutSeconds: new(int32(admissionTimeout / time.Second)),
		ReinvocationPolicy: new(registrationv1.NeverReinvocationPolicy), AdmissionReviewVersions: []string{"v1"},
	}}
}

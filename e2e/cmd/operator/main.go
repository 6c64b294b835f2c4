// Command operator is a tenant's workload in the stories. With its in-cluster credentials it registers itself as a
// fail-closed webhook for labelled ConfigMaps, and as an aggregated API that says who called.
package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

func main() { log.Fatal(run()) }

func run() error {
	config, configErr := rest.InClusterConfig()
	chain, key, err := cert.GenerateSelfSignedCertKey("operator.default.svc", nil, nil)
	if err := errors.Join(configErr, err); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err := errors.Join(err, register(kubernetes.NewForConfigOrDie(config), chain)); err != nil {
		return err
	}
	http.HandleFunc("/review", review)
	http.HandleFunc("/apis/stories.example.com/v1", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: "stories.example.com/v1"})
	})
	http.HandleFunc("/apis/stories.example.com/v1/caller", func(w http.ResponseWriter, r *http.Request) { reply(w, r.Header.Get("X-Remote-User")) })
	server := &http.Server{Addr: ":8443", ReadHeaderTimeout: time.Minute, TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}}}
	return server.ListenAndServeTLS("", "")
}

func register(api kubernetes.Interface, ca []byte) error {
	configurations := api.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err := configurations.Create(context.Background(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "operator"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "operator.example.com", AdmissionReviewVersions: []string{"v1"},
			FailurePolicy: new(registrationv1.Fail), SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(3)),
			ClientConfig:   registrationv1.WebhookClientConfig{CABundle: ca, Service: &registrationv1.ServiceReference{Namespace: "default", Name: "operator", Path: new("/review")}},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"reviewed": "true"}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}},
		}},
	}, metav1.CreateOptions{})
	return err
}

func review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	name := review.Request.Name
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: name == "good", Result: &metav1.Status{Message: fmt.Sprintf("the operator saw %s", name)}}
	reply(w, review)
}

func reply[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Print(err)
	}
}

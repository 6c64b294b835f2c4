// Command issuer is an operator of the super cluster in the stories. For each Certificate of stories.example.com it makes a
// Secret with a self-signed certificate, and with the password from the Secret that the Certificate names.
package main

import (
	"context"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

func main() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	api := kubernetes.NewForConfigOrDie(config)
	certificates := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "stories.example.com", Version: "v1", Resource: "certificates"})
	for ctx := context.Background(); ; time.Sleep(time.Second) {
		list, err := certificates.List(ctx, metav1.ListOptions{})
		if err != nil {
			log.Print(err)
			continue
		}
		for _, certificate := range list.Items {
			if err := issue(ctx, api, certificates.Namespace(certificate.GetNamespace()), &certificate); err != nil {
				log.Print(err)
			}
		}
	}
}

func issue(ctx context.Context, api kubernetes.Interface, certificates dynamic.ResourceInterface, certificate *unstructured.Unstructured) error {
	name, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	passwordName, _, _ := unstructured.NestedString(certificate.Object, "spec", "passwordSecretRef", "name")
	hosts, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	secrets := api.CoreV1().Secrets(certificate.GetNamespace())
	if _, err := secrets.Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	password, err := secrets.Get(ctx, passwordName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(hosts[0], nil, hosts[1:])
	if err != nil {
		return err
	}
	if _, err := certificates.Patch(ctx, certificate.GetName(), types.MergePatchType, []byte(`{"status": {"message": "issued into `+name+`"}}`), metav1.PatchOptions{}, "status"); err != nil {
		return err
	}
	_, err = secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, "password": password.Data["password"]},
	}, metav1.CreateOptions{})
	return err
}

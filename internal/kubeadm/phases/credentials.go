package phases

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DropCredentials removes from a copy of another tenant's data what would let the users of one into the other, although
// the copy has keys of its own. It leaves alone what was created after the copy was made.
// Kubernetes' controllers then issue tokens and publish CAs from the new keys.
func DropCredentials(ctx context.Context, api kubernetes.Interface, copied time.Time) error {
	return errors.Join(
		eachSecret(ctx, api, metav1.NamespaceSystem, corev1.SecretTypeBootstrapToken, copied, deleteSecret), // such a token depends on no key
		eachSecret(ctx, api, metav1.NamespaceAll, corev1.SecretTypeServiceAccountToken, copied, dropAccountToken),
		dropClientCAs(ctx, api, copied),
	)
}

func eachSecret(ctx context.Context, api kubernetes.Interface, namespace string, kind corev1.SecretType, until time.Time,
	change func(context.Context, kubernetes.Interface, *corev1.Secret) error,
) error {
	ofKind := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("type", string(kind)).String()}
	if err := eachPage(ctx, api.CoreV1().Secrets(namespace).List, ofKind, func(secrets *corev1.SecretList) error {
		for _, secret := range secrets.Items {
			if secret.CreationTimestamp.After(until) {
				continue
			}
			if err := change(ctx, api, &secret); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("removing the token in Secret %s/%s: %w", secret.Namespace, secret.Name, err)
			}
		}
		return nil
	}); err != nil {
		return fmt.Errorf("going through the Secrets of type %s: %w", kind, err)
	}
	return nil
}

// dropAccountToken empties the token, which the original accepts. The token controller fills in a new one, unless the
// Secret is immutable: then it is made again.
func dropAccountToken(ctx context.Context, api kubernetes.Interface, secret *corev1.Secret) error {
	if len(secret.Data[corev1.ServiceAccountTokenKey]) == 0 {
		return nil
	}
	secrets := api.CoreV1().Secrets(secret.Namespace)
	emptied := secret.DeepCopy()
	delete(emptied.Data, corev1.ServiceAccountTokenKey)
	if secret.Immutable == nil || !*secret.Immutable {
		_, err := secrets.Update(ctx, emptied, metav1.UpdateOptions{})
		return err
	}
	emptied.Immutable, emptied.ResourceVersion, emptied.UID = nil, "", ""
	// Admission comes before the check of the name, so this shows that the Secret may be created again.
	if _, err := secrets.Create(ctx, emptied, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := deleteSecret(ctx, api, secret); err != nil {
		return err
	}
	_, err := secrets.Create(ctx, emptied, metav1.CreateOptions{})
	return err
}

// deleteSecret deletes a Secret. It takes off the finalizers first, or the token could still be read.
func deleteSecret(ctx context.Context, api kubernetes.Interface, secret *corev1.Secret) error {
	secrets := api.CoreV1().Secrets(secret.Namespace)
	if len(secret.Finalizers) > 0 {
		secret.Finalizers = nil
		if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{})
}

// dropClientCAs deletes the ConfigMap from which aggregated API servers learn whom to trust. An API server only ever
// adds its CAs to that, and writes it anew when it is gone.
func dropClientCAs(ctx context.Context, api kubernetes.Interface, until time.Time) error {
	const name = "extension-apiserver-authentication"
	configs := api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	config, err := configs.Get(ctx, name, metav1.GetOptions{})
	if err == nil && !config.CreationTimestamp.After(until) {
		err = configs.Delete(ctx, name, metav1.DeleteOptions{})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ConfigMap %s: %w", name, err)
	}
	return nil
}

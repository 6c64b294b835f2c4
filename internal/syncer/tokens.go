package syncer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// maxTokenAge is when a kubelet renews a token however long it lasts.
const maxTokenAge = 24 * time.Hour

// addTokens keeps each pod's service account tokens in a Secret that its copy owns.
func (s *syncer) addTokens(context.Context) error {
	owner := func(_ context.Context, secret *corev1.Secret) []client.ObjectKey {
		if pod := metav1.GetControllerOf(secret); pod != nil && pod.Kind == "Pod" {
			return []client.ObjectKey{{Namespace: secret.Namespace, Name: pod.Name}}
		}
		return nil
	}
	return s.run("tokens", podWorkers, s.syncTokens, on(s.super, &corev1.Pod{}, itself), on(s.super, &corev1.Secret{}, owner))
}

func (s *syncer) syncTokens(ctx context.Context, copyKey client.ObjectKey) error {
	copied := &corev1.Pod{}
	if err := s.super.Get(ctx, copyKey, copied, client.UnsafeDisableDeepCopy); err != nil || translate.Ended(copied) {
		return client.IgnoreNotFound(err)
	}
	// A pod needs no token before it has a node, and getting one brings us back.
	if err := s.yieldToNewPods(); err != nil && copied.Spec.NodeName == "" {
		return err
	}
	key, _ := translate.Origin(copied)
	pod, err := objects.Find(ctx, &corev1.Pod{}, key, s.tenant)
	if err != nil {
		return err
	}
	if pod == nil || !translate.Copies(copied, pod) {
		return requeueAfter(time.Second) // the cache is behind, or the copy is about to go
	}
	wanted := translate.Tokens(pod)
	if len(wanted) == 0 {
		return nil
	}
	secretKey := client.ObjectKey{Namespace: s.Namespace, Name: translate.TokensName(pod)}
	secret, err := objects.Find(ctx, &corev1.Secret{}, secretKey, s.super)
	if err != nil {
		return err
	}
	fresh := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: secretKey.Namespace, Name: secretKey.Name}, Data: map[string][]byte{}}
	if secret != nil {
		due, _ := time.Parse(time.RFC3339, secret.Annotations[infrav1.RenewAtAnnotation])
		if left := time.Until(due); left > 0 && secret.Annotations[translate.DigestAnnotation] == digest(secret) && metav1.IsControlledBy(secret, copied) {
			return requeueAfter(left)
		}
		fresh.ResourceVersion = secret.ResourceVersion
	}
	fresh.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: copied.Name, UID: copied.UID, Controller: new(true)}}
	if err := s.issue(ctx, pod, wanted, fresh); err != nil {
		return s.report(pod, err)
	}
	if secret == nil {
		return s.report(pod, s.super.create(ctx, fresh))
	}
	return s.report(pod, s.super.Update(ctx, fresh))
}

// issue requests a pod's tokens and puts them in the Secret. It sets the renewal at half the shortest life, not at a
// kubelet's four fifths: a Secret takes a minute or two to reach its pod.
func (s *syncer) issue(ctx context.Context, pod *corev1.Pod, wanted map[string]corev1.ServiceAccountTokenProjection, into *corev1.Secret) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	now, age := time.Now(), maxTokenAge
	for key, token := range wanted {
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: token.ExpirationSeconds,
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
		}}
		if token.Audience != "" {
			request.Spec.Audiences = []string{token.Audience}
		}
		if err := s.tenant.SubResource("token").Create(ctx, account, request); err != nil {
			return fmt.Errorf("requesting a token for service account %s: %w", account.Name, err)
		}
		into.Data[key] = []byte(request.Status.Token)
		// The answer has the life that was granted, which no clock's error can distort.
		age = min(age, time.Duration(ptr.Deref(request.Spec.ExpirationSeconds, 600))*time.Second/2)
	}
	into.Annotations = map[string]string{infrav1.RenewAtAnnotation: now.Add(age).UTC().Format(time.RFC3339), translate.DigestAnnotation: digest(into)}
	return nil
}

func digest(secret *corev1.Secret) string {
	var content []byte
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		content = fmt.Appendf(content, "%s=%s\n", key, secret.Data[key])
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(content))
}

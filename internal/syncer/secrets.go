package syncer

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

const bySecret = "secret"

// secretsOf names the Secrets that a pod reads, once it has a node.
func secretsOf(pod *corev1.Pod) []string {
	if pod.Spec.NodeName == "" {
		return nil
	}
	_, secrets := translate.Uses(pod)
	return secrets
}

// addSecrets copies the Secrets that a pod on a worker or an Ingress uses.
func (s *syncer) addSecrets(ctx context.Context) error {
	certificatesOf := func(ingress *networkingv1.Ingress) (secrets []string) {
		for _, tls := range ingress.Spec.TLS {
			if tls.SecretName != "" && len(s.Policy.IngressDomains) > 0 {
				secrets = append(secrets, tls.SecretName)
			}
		}
		return secrets
	}
	m := mirror[*corev1.Secret]{
		syncer: s, kind: &corev1.Secret{},
		down: func(ctx context.Context, copied, original *corev1.Secret) error {
			copied.Type, copied.Data = translate.SecretType(original), original.Data
			if err := s.usedByPod(ctx, bySecret, original); !errors.Is(err, errUnwanted) {
				return err
			}
			var ingresses networkingv1.IngressList
			err := s.tenant.List(ctx, &ingresses, client.InNamespace(original.Namespace), client.MatchingFields{bySecret: original.Name}, client.Limit(1), client.UnsafeDisableDeepCopy)
			if err == nil && len(ingresses.Items) == 0 {
				return errUnwanted
			}
			return err
		},
		obsolete: func(copied, original *corev1.Secret) bool { return copied.Type != translate.SecretType(original) },
	}
	s.secrets = m.sync
	return firstError(
		index(ctx, s.tenant, &corev1.Pod{}, bySecret, secretsOf),
		index(ctx, s.tenant, &networkingv1.Ingress{}, bySecret, certificatesOf),
		m.start("secrets", m.sync, on(s.tenant, &corev1.Pod{}, inSameNamespace(secretsOf)), on(s.tenant, &networkingv1.Ingress{}, inSameNamespace(certificatesOf))))
}

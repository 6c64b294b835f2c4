package translate

import corev1 "k8s.io/api/core/v1"

// SecretType returns the type of a Secret's copy, which is never one that the other cluster would act on. That cluster would
// fill a service account's Secret with a token of its own, and take a bootstrap token for a credential.
func SecretType(secret *corev1.Secret) corev1.SecretType {
	switch secret.Type {
	case corev1.SecretTypeDockercfg, corev1.SecretTypeDockerConfigJson, corev1.SecretTypeTLS:
		return secret.Type
	}
	return corev1.SecretTypeOpaque
}

// SharedSecretType is SecretType for a Secret that an operator or a user reads, who may check the type of credentials.
func SharedSecretType(secret *corev1.Secret) corev1.SecretType {
	if secret.Type == corev1.SecretTypeBasicAuth || secret.Type == corev1.SecretTypeSSHAuth {
		return secret.Type
	}
	return SecretType(secret)
}

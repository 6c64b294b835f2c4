package scope

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
)

// The admission policy in config/confined lets the manager create this Secret in its own namespace.
const signingKeySecret, signingKeyEntry = "capn-signing-key", "key"

// grants tell the tenants that already had a kubeconfig of their own from those that only claim so. Both fields are read
// once, when a tenant first needs them.
type grants struct {
	policiesSince atomic.Pointer[metav1.Time]
	signingKey    atomic.Pointer[[]byte]
}

// predatesPolicies reports whether the object was created before the management cluster knew NestedPolicies. The API
// server has written both times.
func (p *Provider) predatesPolicies(ctx context.Context, nested *infrav1.NestedCluster) (bool, error) {
	if p.grants.policiesSince.Load() == nil {
		definition := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
		if err := p.APIReader.Get(ctx, client.ObjectKey{Name: "nestedpolicies." + infrav1.GroupVersion.Group}, definition); err != nil {
			return false, fmt.Errorf("reading when NestedPolicy was installed: %w", err)
		}
		p.grants.policiesSince.Store(&definition.CreationTimestamp)
	}
	return nested.CreationTimestamp.Before(p.grants.policiesSince.Load()), nil
}

// isSigned reports whether the object has the manager's OwnKubeconfigAnnotation.
func (p *Provider) isSigned(ctx context.Context, nested *infrav1.NestedCluster) (bool, error) {
	claimed := nested.Annotations[infrav1.OwnKubeconfigAnnotation]
	if claimed == "" {
		return false, nil
	}
	signature, err := p.sign(ctx, nested)
	return err == nil && hmac.Equal([]byte(claimed), []byte(signature)), err
}

// OwnKubeconfigGrant returns the tenant's OwnKubeconfigAnnotation, or "" if it needs none.
func OwnKubeconfigGrant(ctx context.Context, s *Tenant) (string, error) {
	if !s.OwnKubeconfig() {
		return "", nil
	}
	if old, err := s.predatesPolicies(ctx, s.NestedCluster); old || err != nil {
		return "", err
	}
	return s.sign(ctx, s.NestedCluster)
}

// sign signs the object's UID, so a copy of the signature is worth nothing on another object.
func (p *Provider) sign(ctx context.Context, nested *infrav1.NestedCluster) (string, error) {
	if p.grants.signingKey.Load() == nil {
		key, err := p.ensureSigningKey(ctx)
		if err != nil {
			return "", err
		}
		p.grants.signingKey.Store(&key)
	}
	mac := hmac.New(sha256.New, *p.grants.signingKey.Load())
	mac.Write([]byte(nested.UID))
	return hex.EncodeToString(mac.Sum(nil)), nil
}

func (p *Provider) ensureSigningKey(ctx context.Context) ([]byte, error) {
	key := client.ObjectKey{Namespace: p.ManagerNamespace, Name: signingKeySecret}
	secret, err := objects.Find(ctx, &corev1.Secret{}, key, p.APIReader)
	if secret == nil && err == nil {
		secret = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Immutable:  new(true), Data: map[string][]byte{signingKeyEntry: []byte(rand.Text())},
		}
		err = p.Client.Create(ctx, secret)
	}
	if err != nil {
		return nil, fmt.Errorf("keeping Secret %s: %w", key, err)
	} else if len(secret.Data[signingKeyEntry]) == 0 {
		return nil, fmt.Errorf("the Secret %s has no key; delete it", key)
	}
	return secret.Data[signingKeyEntry], nil
}

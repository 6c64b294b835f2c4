package syncer

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// A customKind copies the objects of one of the policy's custom resources, and the Secrets and ConfigMaps that go with them.
type customKind struct {
	rules infrav1.CustomResource
	// objects has caches of its own, so that it starts only once the kind can be listed in both clusters.
	objects    mirror[*unstructured.Unstructured]
	companions companions
	// follows maps the key of each object to those of the Secrets and ConfigMaps, on either side, that it is about.
	follows sync.Map
	// beyondDomains is that of the syncer's offers.
	beyondDomains *sync.Map
}

func (s *syncer) addCustomResources(context.Context) error {
	for i, rules := range s.Policy.CustomResources {
		if slices.ContainsFunc(s.Policy.CustomResources[:i], func(r infrav1.CustomResource) bool { return r.Group == rules.Group && r.Kind == rules.Kind }) ||
			isHTTPRoute(rules) && s.OffersGateways() {
			continue // the manager reports it
		}
		apart, err := s.withOwnCaches()
		if err != nil {
			return err
		}
		k := &customKind{rules: rules, beyondDomains: &s.offers.beyondDomains, companions: companions{tenant: s.tenant, super: s.super}}
		k.objects = mirror[*unstructured.Unstructured]{syncer: apart, kind: &unstructured.Unstructured{}, down: k.down, up: s.ShowCustomStatus,
			obsolete: func(copied, original *unstructured.Unstructured) bool {
				return copied.GetAnnotations()[translate.UIDAnnotation] != "" && !translate.Copies(copied, original)
			},
		}
		k.objects.kind.SetGroupVersionKind(rules.GroupVersionKind())
		if err := firstError(apart.countOptional(k.objects.kind), k.objects.start(rules.Kind+"."+rules.Group, k.sync,
			on[client.Object](s.tenant, &corev1.Secret{}, k.followers), on[client.Object](s.tenant, &corev1.ConfigMap{}, k.followers),
			on[client.Object](s.super, &corev1.Secret{}, k.followers), on[client.Object](s.super, &corev1.ConfigMap{}, k.followers),
		)); err != nil {
			return err
		}
	}
	return nil
}

// down keeps the copy of an object whose change is refused, since the operator may keep data for it.
func (k *customKind) down(_ context.Context, copied, original *unstructured.Unstructured) error {
	err := k.objects.Custom(k.rules, copied, original)
	if copied.GetUID() != "" {
		return k.objects.report(original, err)
	}
	return err
}

// sync keeps the Secrets and ConfigMaps for the copy as it is stored, whatever becomes of a change to it.
func (k *customKind) sync(ctx context.Context, key client.ObjectKey) error {
	original, copied, err := findWithCopy(ctx, k.objects.syncer, k.objects.kind, key)
	if err != nil {
		return err
	}
	err = k.objects.match(ctx, original, copied)
	what := k.rules.Kind + " " + key.String()
	if original == nil || copied == nil || !translate.Copies(copied, original) || copied.GetDeletionTimestamp() != nil {
		k.follows.Delete(key)
		k.beyondDomains.Delete(what)
		return err // a new copy's event brings another pass
	}
	names := translate.NamesIn(copied)
	if k.objects.CheckHostNames(k.rules, copied) == nil {
		k.beyondDomains.Delete(what)
	} else { // the names may be another tenant's now
		k.beyondDomains.Store(what, true)
		names.Returned = nil
	}
	k.follow(key, names)
	return firstError(err, k.objects.report(original, k.companions.sync(ctx, original, copied, names)))
}

func (k *customKind) follow(key client.ObjectKey, translated translate.CustomNames) {
	var followed []client.ObjectKey
	for _, names := range []map[string]string{translated.Secrets, translated.ConfigMaps, translated.Returned} {
		for copyName, name := range names {
			followed = append(followed, client.ObjectKey{Namespace: k.objects.Namespace, Name: copyName}, client.ObjectKey{Namespace: key.Namespace, Name: name})
		}
	}
	if len(followed) > 0 {
		k.follows.Store(key, followed)
	} else {
		k.follows.Delete(key)
	}
}

func (k *customKind) followers(_ context.Context, changed client.Object) (keys []client.ObjectKey) {
	for key, followed := range k.follows.Range {
		if slices.Contains(followed.([]client.ObjectKey), client.ObjectKeyFromObject(changed)) {
			keys = append(keys, key.(client.ObjectKey))
		}
	}
	return keys
}

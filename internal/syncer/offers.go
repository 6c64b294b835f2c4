package syncer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/offer"
	"github.com/capn-provider/capn/internal/syncer/offered"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// offersInterval is how often the syncer checks what it does not watch: its rights, and the tenant's Gateways and definitions.
const offersInterval = 30 * time.Second

// offers reads the offer.Set that the manager has handed over.
type offers struct {
	super client.Reader
	key   client.ObjectKey
	last  atomic.Pointer[handedOver]
	// beyondDomains has the kind and key of each custom resource whose copy has a host name that the policy no longer allows.
	beyondDomains sync.Map
}

type handedOver struct {
	offer.Set
	// digest is empty if there is no Set.
	digest          string
	resourceVersion string
}

func (o *offers) current(ctx context.Context) (*handedOver, error) {
	secret, err := objects.Find(ctx, &corev1.Secret{}, o.key, o.super)
	if secret == nil {
		return &handedOver{}, err
	}
	if last := o.last.Load(); last != nil && last.resourceVersion == secret.ResourceVersion {
		return last, nil
	}
	encoded := secret.Data[offer.SecretKey]
	set, err := offer.Decode(encoded)
	if err != nil { // the manager writes it again
		return &handedOver{}, nil
	}
	fresh := &handedOver{Set: set, digest: offer.Digest(encoded), resourceVersion: secret.ResourceVersion}
	o.last.Store(fresh)
	return fresh, nil
}

func (o *offers) hostProblems() []string {
	var beyond []string
	for what := range o.beyondDomains.Range {
		beyond = append(beyond, what.(string))
	}
	if slices.Sort(beyond); len(beyond) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("workloads.ingressDomains: the copies of %d objects, such as %s, have host names that are no longer allowed, "+
		"and their Secrets no longer reach the tenant; correct or delete those objects", len(beyond), beyond[0])}
}

// addOffers keeps the offered objects in the tenant, and tells the manager what cannot be synced.
func (s *syncer) addOffers(context.Context) error {
	key := s.offers.key
	installer := offered.Installer{Tenant: s.tenant, Live: s.tenant.apiReader, Syncer: component}
	sources := append(offeredSources(s.tenant, key), atStart(key), on(s.super, &corev1.Secret{}, only[*corev1.Secret](key)))
	return s.run("offers", 1, func(ctx context.Context, _ client.ObjectKey) error {
		given, err := s.offers.current(ctx)
		if err != nil {
			return err
		}
		report := translate.OffersReport{Digest: given.digest}
		switch {
		case !offer.Any(s.Policy) && given.digest != "": // it is for this syncer's successor, or the manager is to withdraw it
			report.Digest = "unused"
		case !offer.Any(s.Policy):
			_, err = installer.Install(ctx, offer.Set{})
		case given.digest != "": // until there is a Set, the tenant keeps what it has
			missing, rightsErr := missingRights(ctx, s.super.unmetered, s.Namespace, given.Resources)
			if rightsErr != nil {
				return rightsErr
			}
			report.Problems, err = installer.Install(ctx, given.Set)
			report.Problems = slices.Concat(report.Problems, missing, s.offers.hostProblems())
		}
		if !errors.Is(err, offered.ErrCacheBehind) {
			err = firstError(s.editReport(ctx, func(data map[string]string) error { return setJSON(data, translate.OffersKey, report) }), err)
		} else {
			err = requeueAfter(100 * time.Millisecond)
		}
		if err == nil && offer.Any(s.Policy) {
			return requeueAfter(offersInterval)
		}
		return err
	}, sources...)
}

// offeredSources name the key whenever one of the tenant's offered objects changes.
func offeredSources(tenant side, key client.ObjectKey) (sources []source.Source) {
	for _, kind := range []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &discoveryv1.EndpointSlice{}, &networkingv1.IngressClass{}} {
		sources = append(sources, on(tenant, kind, func(_ context.Context, o client.Object) []client.ObjectKey {
			if o.GetLabels()[infrav1.OfferedLabel] == "" {
				return nil
			}
			return []client.ObjectKey{key}
		}))
	}
	return sources
}

// missingRights names the resources that the syncer may not keep in the workload namespace.
func missingRights(ctx context.Context, super client.Writer, namespace string, resources []schema.GroupResource) (problems []string, _ error) {
	for _, resource := range resources {
		var missing []string
		for _, verb := range []string{"list", "watch", "create", "update", "delete"} {
			review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Group: resource.Group, Resource: resource.Resource, Verb: verb},
			}}
			if err := super.Create(ctx, review); err != nil {
				return nil, fmt.Errorf("asking for the syncer's rights to %s: %w", resource, err)
			} else if !review.Status.Allowed {
				missing = append(missing, verb)
			}
		}
		if len(missing) > 0 {
			problems = append(problems, fmt.Sprintf("%s: the syncer lacks the verbs %v in the super cluster; "+
				"grant them there in a ClusterRole with the label capn.cluster.x-k8s.io/aggregate-to-syncer=true", resource, missing))
		}
	}
	return problems, nil
}

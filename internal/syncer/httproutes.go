package syncer

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/offered"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const (
	// handoverInterval is how often a syncer looks for withdrawn routes while it expects its predecessor to run beside it.
	handoverInterval = 5 * time.Second
	// withdrawnInterval is how often it looks afterwards, because a slow rollout keeps the predecessor for longer.
	withdrawnInterval = time.Minute
)

// addHTTPRoutes copies the routes that name an offered Gateway. It starts once both clusters have the Gateway API.
func (s *syncer) addHTTPRoutes(context.Context) error {
	switch {
	case s.OffersGateways():
	case slices.ContainsFunc(s.Policy.CustomResources, isHTTPRoute):
		return nil
	default:
		until := time.Now().Add(s.Handover)
		return s.run("httproutes", 1, func(ctx context.Context, _ client.ObjectKey) error {
			return removeRoutes(ctx, s.super, s.Namespace, until)
		}, atStart(client.ObjectKey{}))
	}
	apart, err := s.withOwnCaches()
	if err != nil {
		return err
	}
	all := func(ctx context.Context, _ *gatewayv1.Gateway) []client.ObjectKey {
		return apart.keys(ctx, &gatewayv1.HTTPRouteList{})
	}
	m := mirror[*gatewayv1.HTTPRoute]{syncer: apart, kind: &gatewayv1.HTTPRoute{}}
	return firstError(apart.countOptional(m.kind), m.start("httproutes", func(ctx context.Context, key client.ObjectKey) error {
		config, err := withoutOwnGateways(ctx, apart.tenant, s.Config)
		if err != nil {
			return err
		}
		return routeMirror(m, config).sync(ctx, key)
	}, on(apart.tenant, &gatewayv1.Gateway{}, all)))
}

func isHTTPRoute(kind infrav1.CustomResource) bool {
	return kind.Group == gatewayv1.GroupName && kind.Kind == "HTTPRoute"
}

// withoutOwnGateways leaves out each offer whose name one of the tenant's own Gateways has, since its routes are not for publishing.
func withoutOwnGateways(ctx context.Context, tenant client.Reader, config translate.Config) (translate.Config, error) {
	var gateways gatewayv1.GatewayList
	err := tenant.List(ctx, &gateways, client.UnsafeDisableDeepCopy)
	config.Policy.Offers = slices.DeleteFunc(slices.Clone(config.Policy.Offers), func(offer infrav1.Offer) bool {
		return slices.ContainsFunc(gateways.Items, func(g gatewayv1.Gateway) bool {
			return client.ObjectKeyFromObject(&g) == offer.InTenant() && !offered.Is(&g)
		})
	})
	return config, err
}

func routeMirror(m mirror[*gatewayv1.HTTPRoute], config translate.Config) mirror[*gatewayv1.HTTPRoute] {
	m.down = func(_ context.Context, copied, original *gatewayv1.HTTPRoute) (err error) {
		if copied.Spec, err = config.HTTPRoute(original); len(copied.Spec.ParentRefs) == 0 {
			return errUnwanted
		}
		return err
	}
	m.showsUnwanted, m.up = true, func(original, copied *gatewayv1.HTTPRoute) {
		_, refusal := config.HTTPRoute(original)
		config.ShowRouteStatus(original, copied, refusal)
	}
	// The operator may have given a host name to another tenant, or withdrawn a Gateway.
	m.withdraw = func(copied, desired *gatewayv1.HTTPRoute) {
		copied.Spec.Hostnames, copied.Spec.ParentRefs = alsoIn(copied.Spec.Hostnames, desired.Spec.Hostnames), alsoIn(copied.Spec.ParentRefs, desired.Spec.ParentRefs)
		if len(copied.Spec.Hostnames) == 0 { // it would answer for every name
			copied.Spec.ParentRefs = nil
		}
	}
	return m
}

// removeRoutes deletes the copies that were made while the policy offered a Gateway. A predecessor that still runs
// makes them again, so the next pass comes soon until the given time, and after any pass that found a copy.
func removeRoutes(ctx context.Context, super side, namespace string, until time.Time) error {
	var routes gatewayv1.HTTPRouteList
	err := super.apiReader.List(ctx, &routes, client.InNamespace(namespace))
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	next := withdrawnInterval
	if time.Now().Before(until) {
		next = handoverInterval
	}
	for _, route := range routes.Items {
		if _, isCopy := translate.Origin(&route); isCopy {
			next, err = handoverInterval, firstError(err, super.remove(ctx, &route))
		}
	}
	return firstError(err, requeueAfter(next))
}

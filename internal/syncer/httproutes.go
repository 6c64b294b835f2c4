package syncer

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// addHTTPRoutes copies the routes that name an offered Gateway. It starts once both clusters have the Gateway API.
func (s *syncer) addHTTPRoutes(context.Context) error {
	if !s.OffersGateways() {
		return s.run("httproutes", 1, func(ctx context.Context, _ client.ObjectKey) error { return removeRoutes(ctx, s.super, s.Namespace) }, atStart(client.ObjectKey{}))
	}
	apart, err := s.withOwnCaches()
	if err != nil {
		return err
	}
	m := mirror[*gatewayv1.HTTPRoute]{
		syncer: apart, kind: &gatewayv1.HTTPRoute{}, showsUnwanted: true,
		down: func(_ context.Context, copied, original *gatewayv1.HTTPRoute) (err error) {
			if copied.Spec, err = s.HTTPRoute(original); len(copied.Spec.ParentRefs) == 0 {
				return errUnwanted
			}
			return err
		},
		up: func(original, copied *gatewayv1.HTTPRoute) {
			_, refusal := s.HTTPRoute(original)
			s.ShowRouteStatus(original, copied, refusal)
		},
		// The operator may have given a host name to another tenant, or withdrawn a Gateway.
		withdraw: func(copied, desired *gatewayv1.HTTPRoute) {
			copied.Spec.Hostnames, copied.Spec.ParentRefs = alsoIn(copied.Spec.Hostnames, desired.Spec.Hostnames), alsoIn(copied.Spec.ParentRefs, desired.Spec.ParentRefs)
			if len(copied.Spec.Hostnames) == 0 { // it would answer for every name
				copied.Spec.ParentRefs = nil
			}
		},
	}
	return firstError(apart.countOptional(m.kind), m.start("httproutes", m.sync))
}

// removeRoutes deletes the copies that were made while the policy offered a Gateway.
func removeRoutes(ctx context.Context, super side, namespace string) error {
	var routes gatewayv1.HTTPRouteList
	err := super.apiReader.List(ctx, &routes, client.InNamespace(namespace))
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	for _, route := range routes.Items {
		if _, isCopy := translate.Origin(&route); isCopy {
			err = firstError(err, super.remove(ctx, &route))
		}
	}
	return err
}

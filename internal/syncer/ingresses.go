package syncer

import (
	"cmp"
	"context"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/offered"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// addIngresses copies Ingresses, except those whose class the tenant has a controller for.
func (s *syncer) addIngresses(context.Context) error {
	m := mirror[*networkingv1.Ingress]{
		syncer: s, kind: &networkingv1.Ingress{},
		down: func(ctx context.Context, copied, original *networkingv1.Ingress) error {
			own, err := objects.Find(ctx, &networkingv1.IngressClass{}, client.ObjectKey{Name: ptr.Deref(original.Spec.IngressClassName, "")}, s.tenant)
			if err != nil {
				return err
			}
			if own != nil && !offered.Is(own) {
				return errUnwanted
			}
			defaulted := copied.Spec.IngressClassName // the super cluster sets its default class only at creation
			copied.Spec, err = s.Ingress(original)
			translate.RecordClass(copied)
			copied.Spec.IngressClassName = cmp.Or(copied.Spec.IngressClassName, defaulted)
			return err
		},
		obsolete: s.HasFormerClass,
		up:       func(original, copied *networkingv1.Ingress) { original.Status = copied.Status },
		// The operator may have given a host that the Ingress no longer has to another tenant.
		withdraw: keepHostsOf,
	}
	all := func(ctx context.Context, _ *networkingv1.IngressClass) []client.ObjectKey {
		return s.keys(ctx, &networkingv1.IngressList{})
	}
	return m.start("ingresses", m.sync, on(s.tenant, &networkingv1.IngressClass{}, all))
}

// keepHostsOf removes a copy's rules and certificates for the hosts that the desired Ingress lacks.
func keepHostsOf(copied, desired *networkingv1.Ingress) {
	hosts := sets.New[string]()
	for _, rule := range desired.Spec.Rules {
		hosts.Insert(rule.Host)
	}
	for _, tls := range desired.Spec.TLS {
		hosts.Insert(tls.Hosts...)
	}
	copied.Spec.Rules = slices.DeleteFunc(copied.Spec.Rules, func(rule networkingv1.IngressRule) bool { return !hosts.Has(rule.Host) })
	copied.Spec.TLS = slices.DeleteFunc(copied.Spec.TLS, func(tls networkingv1.IngressTLS) bool { return !hosts.HasAll(tls.Hosts...) })
}

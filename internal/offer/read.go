package offer

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// A controller in the tenant must not take an offered class or Gateway for its own, so those name these instead.
const (
	ingressController = "capn.cluster.x-k8s.io/super-cluster"
	gatewayClass      = "capn-super-cluster"
)

type reader struct {
	super  client.Reader
	mapper meta.RESTMapper
	set    Set
}

// Read returns the Set for a policy's rules. An object that does not exist is one of its Problems. Any other failure is an
// error, so that tenants keep what they have.
func Read(ctx context.Context, super client.Reader, mapper meta.RESTMapper, rules infrav1.WorkloadPolicy) (Set, error) {
	r := &reader{super: super, mapper: mapper}
	for i, offer := range rules.Offers {
		field := fmt.Sprintf("workloads.offers[%d]", i)
		if slices.ContainsFunc(rules.Offers[:i], func(o infrav1.Offer) bool { return o.Kind == offer.Kind && o.InTenant() == offer.InTenant() }) {
			r.problem(field, "an earlier offer has the same name in the tenant; give this one a tenantName")
		} else if err := r.add(ctx, offer); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			r.problem(field, "the super cluster has no %s %s; create it, or remove the offer", offer.Kind, Describe(offer.Source()))
		} else if err != nil {
			return Set{}, fmt.Errorf("%s: %w", field, err)
		}
	}
	if len(r.set.Gateways) > 0 {
		if err := r.addGatewayAPI(ctx); err != nil {
			return Set{}, err
		}
	}
	for i, custom := range rules.CustomResources {
		if err := r.addKind(ctx, fmt.Sprintf("workloads.customResources[%d]", i), custom.GroupVersionKind()); err != nil {
			return Set{}, err
		}
	}
	return r.set, nil
}

// Describe returns an object's name, after its namespace if it has one.
func Describe(key client.ObjectKey) string {
	if key.Namespace == "" {
		return key.Name
	}
	return key.String()
}

func (r *reader) problem(field, format string, args ...any) {
	r.set.Problems = append(r.set.Problems, field+": "+fmt.Sprintf(format, args...))
}

// add copies only what a tenant needs of the object. Its labels and annotations are the operator's business.
func (r *reader) add(ctx context.Context, offer infrav1.Offer) error {
	metadata := metadata(offer.InTenant())
	switch offer.Kind {
	case infrav1.OfferSecret:
		var source corev1.Secret
		if err := r.super.Get(ctx, offer.Source(), &source); err != nil {
			return err
		}
		r.set.Secrets = append(r.set.Secrets, corev1.Secret{ObjectMeta: metadata, Type: translate.SharedSecretType(&source), Data: source.Data})
	case infrav1.OfferConfigMap:
		var source corev1.ConfigMap
		if err := r.super.Get(ctx, offer.Source(), &source); err != nil {
			return err
		}
		r.set.ConfigMaps = append(r.set.ConfigMaps, corev1.ConfigMap{ObjectMeta: metadata, Data: source.Data, BinaryData: source.BinaryData})
	case infrav1.OfferService:
		return r.addService(ctx, offer)
	case infrav1.OfferIngressClass:
		if err := r.super.Get(ctx, offer.Source(), &networkingv1.IngressClass{}); err != nil {
			return err
		}
		r.set.IngressClasses = append(r.set.IngressClasses, networkingv1.IngressClass{ObjectMeta: metadata, Spec: networkingv1.IngressClassSpec{Controller: ingressController}})
	case infrav1.OfferGateway:
		var source gatewayv1.Gateway
		if err := r.super.Get(ctx, offer.Source(), &source); err != nil {
			return err
		}
		r.set.Gateways = append(r.set.Gateways, gatewayFor(metadata, source))
	}
	return nil
}

func metadata(key client.ObjectKey) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{infrav1.OfferedLabel: "true"}}
}

// gatewayFor shows a tenant the Gateway's listeners, its addresses and its health, and nothing of others' routes.
func gatewayFor(metadata metav1.ObjectMeta, source gatewayv1.Gateway) gatewayv1.Gateway {
	shown := gatewayv1.Gateway{ObjectMeta: metadata, Spec: gatewayv1.GatewaySpec{GatewayClassName: gatewayClass}}
	for _, listener := range source.Spec.Listeners {
		listener.AllowedRoutes = &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromAll)}}
		shown.Spec.Listeners = append(shown.Spec.Listeners, listener)
	}
	shown.Status.Addresses = source.Status.Addresses
	for _, condition := range source.Status.Conditions {
		condition.ObservedGeneration = 0
		shown.Status.Conditions = append(shown.Status.Conditions, condition)
	}
	return shown
}

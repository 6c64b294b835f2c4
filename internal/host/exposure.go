package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
)

const httpsPort = 443

// passthrough asks each of the common ingress controllers to leave TLS, and so client certificates, to the API server.
var passthrough = labels.Set{
	"nginx.ingress.kubernetes.io/ssl-passthrough": "true",
	"haproxy.org/ssl-passthrough":                 "true",
	"haproxy-ingress.github.io/ssl-passthrough":   "true",
	"ingress.cilium.io/tls-passthrough":           "enabled",
}

// Exposure is the state of the Service, TLSRoute or Ingress that makes the endpoint reachable from outside.
type Exposure struct {
	Address clusterv1.APIEndpoint
	// Pending says what has yet to happen, and Refusal what will not.
	Pending, Refusal string
}

// Expose maintains the Service, TLSRoute or Ingress that the endpoint's type asks for. It returns the wanted address, with
// the host and the port filled in where they were empty.
func (t Tenant) Expose(ctx context.Context, spec infrav1.Endpoint, want clusterv1.APIEndpoint) (Exposure, error) {
	switch spec.Type {
	case infrav1.EndpointNodePort, infrav1.EndpointLoadBalancer:
		return t.exposeByService(ctx, spec, want)
	case infrav1.EndpointTLSRoute:
		want.Port = cmp.Or(want.Port, httpsPort)
		return t.exposeByRoute(ctx, spec, want)
	case infrav1.EndpointIngress:
		want.Port = cmp.Or(want.Port, httpsPort)
		return Exposure{Address: want}, t.ensureIngress(ctx, spec, want.Host)
	}
	want.Host, want.Port = cmp.Or(want.Host, names.ServiceDNS(names.EndpointService, t.Namespace)), cmp.Or(want.Port, names.EndpointPort)
	return Exposure{Address: want}, nil
}

// ExposedAs reports whether the Service, TLSRoute or Ingress of this endpoint exists, with its host and its annotations.
func (t Tenant) ExposedAs(ctx context.Context, spec infrav1.Endpoint, host string) (bool, error) {
	host = strings.ToLower(host)
	service, route, ingress := &corev1.Service{}, &gatewayv1.TLSRoute{}, &networkingv1.Ingress{}
	object, matches := client.Object(service), func() bool { return string(service.Spec.Type) == string(spec.Type) }
	switch spec.Type {
	case infrav1.EndpointTLSRoute:
		object, matches = route, func() bool { return slices.Contains(route.Spec.Hostnames, gatewayv1.Hostname(host)) }
	case infrav1.EndpointIngress:
		object, matches = ingress, func() bool { return len(ingress.Spec.Rules) > 0 && ingress.Spec.Rules[0].Host == host }
	}
	if err := t.Client.Get(ctx, t.key(names.ExternalEndpoint), object); err != nil {
		return false, describe("reading", object, ignoreAbsent(err))
	}
	return matches() && labels.SelectorFromValidatedSet(spec.Annotations).Matches(labels.Set(object.GetAnnotations())), nil
}

// deleteRoutes deletes the TLSRoute and the Ingress, which would keep the host name's traffic from the next tenant to have it.
func (t Tenant) deleteRoutes(ctx context.Context) error {
	var errs []error
	for _, object := range []client.Object{&gatewayv1.TLSRoute{}, &networkingv1.Ingress{}} {
		if err := t.Client.Get(ctx, t.key(names.ExternalEndpoint), object); err != nil {
			errs = append(errs, describe("reading", object, ignoreAbsent(err)))
		} else {
			errs = append(errs, t.delete(ctx, object))
		}
	}
	return errors.Join(errs...)
}

// ignoreAbsent returns nil if the error says that the object, or its whole kind, does not exist.
func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// exposeByService maintains a NodePort or LoadBalancer Service. It is a second Service, so that the tenant's own pods keep
// their port and depend on no load balancer.
func (t Tenant) exposeByService(ctx context.Context, spec infrav1.Endpoint, want clusterv1.APIEndpoint) (Exposure, error) {
	port := corev1.ServicePort{Name: "https", Port: names.EndpointPort, NodePort: want.Port, TargetPort: intstr.FromString(names.APIServerPortName)}
	if spec.Type == infrav1.EndpointLoadBalancer {
		want.Port = cmp.Or(want.Port, names.EndpointPort)
		port.Port, port.NodePort = want.Port, 0
	}
	service := &corev1.Service{ObjectMeta: t.meta(names.ExternalEndpoint)}
	unready, err := t.leadsToUnreadyPods(ctx)
	if err != nil {
		return Exposure{}, err
	}
	err = t.ensure(ctx, service, func() {
		copyAnnotations(service, spec.Annotations)
		service.Spec.Type = corev1.ServiceType(spec.Type)
		selectServing(service, unready)
		if len(service.Spec.Ports) == 0 {
			service.Spec.Ports = []corev1.ServicePort{port}
		}
		service.Spec.LoadBalancerSourceRanges = nil
		if settings := spec.LoadBalancer; settings != nil {
			service.Spec.LoadBalancerSourceRanges = settings.SourceRanges
			if settings.ClassName != "" {
				service.Spec.LoadBalancerClass = &settings.ClassName
			}
		}
	})
	if err != nil {
		return Exposure{}, err
	}
	want.Host, want.Port = cmp.Or(want.Host, loadBalancerAddress(service)), cmp.Or(want.Port, service.Spec.Ports[0].NodePort)
	if !want.IsValid() {
		return Exposure{Pending: fmt.Sprintf("Waiting for Service %s/%s to get an address", t.Namespace, service.Name)}, nil
	}
	return Exposure{Address: want}, nil
}

// LoadBalancerAddress returns the address that the super cluster gave the tenant's load balancer, or "".
func (t Tenant) LoadBalancerAddress(ctx context.Context) (string, error) {
	service, err := objects.Find(ctx, &corev1.Service{}, t.key(names.ExternalEndpoint), t.Client)
	if service == nil {
		return "", err
	}
	return loadBalancerAddress(service), nil
}

func loadBalancerAddress(service *corev1.Service) string {
	if ingress := service.Status.LoadBalancer.Ingress; len(ingress) > 0 {
		return cmp.Or(ingress[0].Hostname, ingress[0].IP)
	}
	return ""
}

func (t Tenant) exposeByRoute(ctx context.Context, spec infrav1.Endpoint, want clusterv1.APIEndpoint) (Exposure, error) {
	// With every default filled in, so that a stored route compares equal.
	parent := gatewayv1.ParentReference{
		Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: new(gatewayv1.Kind("Gateway")),
		Namespace: new(gatewayv1.Namespace(spec.Gateway.Namespace)), Name: gatewayv1.ObjectName(spec.Gateway.Name),
	}
	if spec.Gateway.SectionName != "" {
		parent.SectionName = new(gatewayv1.SectionName(spec.Gateway.SectionName))
	}
	backend := gatewayv1.BackendRef{Weight: new(int32(1)), BackendObjectReference: gatewayv1.BackendObjectReference{
		Group: new(gatewayv1.Group("")), Kind: new(gatewayv1.Kind("Service")), Name: names.EndpointService, Port: new(gatewayv1.PortNumber(names.EndpointPort)),
	}}
	route := &gatewayv1.TLSRoute{ObjectMeta: t.meta(names.ExternalEndpoint)}
	err := t.ensure(ctx, route, func() {
		copyAnnotations(route, spec.Annotations)
		route.Spec.ParentRefs = []gatewayv1.ParentReference{parent}
		route.Spec.Hostnames = []gatewayv1.Hostname{gatewayv1.Hostname(strings.ToLower(want.Host))}
		route.Spec.Rules = []gatewayv1.TLSRouteRule{{BackendRefs: []gatewayv1.BackendRef{backend}}}
	})
	if meta.IsNoMatchError(err) {
		return Exposure{Refusal: "spec.endpoint.type: the super cluster has no TLSRoute of version v1; install Gateway API 1.5 or later"}, nil
	}

	gateway := spec.Gateway.Namespace + "/" + spec.Gateway.Name
	exposure := Exposure{Address: want, Pending: fmt.Sprintf("Waiting for Gateway %s to accept TLSRoute %s/%s", gateway, t.Namespace, route.Name)}
	for _, status := range route.Status.Parents {
		accepted := meta.FindStatusCondition(status.Conditions, string(gatewayv1.RouteConditionAccepted))
		switch {
		case accepted == nil || status.ParentRef.Name != parent.Name:
		case accepted.Status == metav1.ConditionTrue:
			return Exposure{Address: want}, err
		case accepted.Status == metav1.ConditionFalse:
			exposure.Refusal = fmt.Sprintf("spec.endpoint.gateway: Gateway %s refuses the route (%s: %s); it needs a TLS listener in Passthrough mode "+
				"that allows this host name and routes from namespace %s", gateway, accepted.Reason, accepted.Message, t.Namespace)
		}
	}
	return exposure, err
}

func (t Tenant) ensureIngress(ctx context.Context, spec infrav1.Endpoint, host string) error {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
		Name: names.EndpointService, Port: networkingv1.ServiceBackendPort{Number: names.EndpointPort},
	}}
	ingress := &networkingv1.Ingress{ObjectMeta: t.meta(names.ExternalEndpoint)}
	return t.ensure(ctx, ingress, func() {
		copyAnnotations(ingress, labels.Merge(passthrough, spec.Annotations))
		if spec.IngressClassName != "" {
			ingress.Spec.IngressClassName = &spec.IngressClassName
		}
		ingress.Spec.Rules = []networkingv1.IngressRule{{Host: strings.ToLower(host), IngressRuleValue: networkingv1.IngressRuleValue{
			HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{
				{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: backend},
			}},
		}}}
	})
}

// copyAnnotations sets the wanted annotations and removes those that it set before. It leaves those that others have added.
func copyAnnotations(object metav1.Object, wanted map[string]string) {
	all := labels.Merge(object.GetAnnotations(), nil)
	for key := range strings.SplitSeq(all[infrav1.CopiedAnnotationsAnnotation], ",") {
		delete(all, key)
	}
	maps.Copy(all, wanted)
	all[infrav1.CopiedAnnotationsAnnotation] = strings.Join(slices.Sorted(maps.Keys(wanted)), ",")
	object.SetAnnotations(all)
}

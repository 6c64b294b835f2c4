package syncer

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const byAddress = "address"

// addEndpointSlices copies the EndpointSlices of Services that have no selector. The super cluster finds the other
// Services' pods by itself.
func (s *syncer) addEndpointSlices(ctx context.Context) error {
	m := mirror[*discoveryv1.EndpointSlice]{
		syncer: s, kind: &discoveryv1.EndpointSlice{}, down: s.copyEndpoints,
		obsolete: func(copied, original *discoveryv1.EndpointSlice) bool {
			return copied.AddressType != original.AddressType
		},
		withdraw: func(copied, desired *discoveryv1.EndpointSlice) {
			copied.Endpoints = alsoIn(copied.Endpoints, desired.Endpoints)
		},
	}
	ofService := func(ctx context.Context, service *corev1.Service) []client.ObjectKey {
		return s.keys(ctx, &discoveryv1.EndpointSliceList{}, client.InNamespace(service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
	}
	// A pod's address may go to another tenant once the pod has ended.
	toPod := func(ctx context.Context, copied *corev1.Pod) (keys []client.ObjectKey) {
		for _, address := range addressesOf(copied) {
			keys = append(keys, s.keys(ctx, &discoveryv1.EndpointSliceList{}, client.MatchingFields{byAddress: address})...)
		}
		return keys
	}
	return firstError(
		index(ctx, s.super, &corev1.Pod{}, byAddress, addressesOf),
		index(ctx, s.tenant, m.kind, byAddress, func(slice *discoveryv1.EndpointSlice) (addresses []string) {
			for _, endpoint := range slice.Endpoints {
				addresses = append(addresses, endpoint.Addresses[0])
			}
			return addresses
		}),
		m.start("endpointslices", m.sync, on(s.tenant, &corev1.Service{}, ofService), on(s.super, &corev1.Pod{}, toPod)))
}

func addressesOf(pod *corev1.Pod) (addresses []string) {
	for _, address := range pod.Status.PodIPs {
		if !translate.Ended(pod) {
			addresses = append(addresses, address.IP)
		}
	}
	return addresses
}

func (s *syncer) copyEndpoints(ctx context.Context, copied, original *discoveryv1.EndpointSlice) error {
	key := client.ObjectKey{Namespace: original.Namespace, Name: original.Labels[discoveryv1.LabelServiceName]}
	service, err := objects.Find(ctx, &corev1.Service{}, key, s.tenant)
	if err != nil {
		return err
	}
	if !routes(service) || len(service.Spec.Selector) > 0 {
		return errUnwanted
	}
	copied.Labels[discoveryv1.LabelServiceName], copied.Labels[discoveryv1.LabelManagedBy] = s.copyKey(key).Name, translate.EndpointsManager
	copied.AddressType, copied.Ports, copied.Endpoints = original.AddressType, original.Ports, nil
	// The pods own the copy, so that it goes with the last of them even while the syncer is away.
	copied.OwnerReferences = nil
	var foreign []string
	external := false
	for _, endpoint := range original.Endpoints {
		address := endpoint.Addresses[0] // the others have no meaning
		var pods corev1.PodList
		if err := s.super.List(ctx, &pods, client.MatchingFields{byAddress: address}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		switch {
		case translate.InRanges(address, s.Policy.EndpointRanges):
			external = true
		case len(pods.Items) == 0:
			foreign = append(foreign, address)
			continue
		default:
			if err := controllerutil.SetOwnerReference(&pods.Items[0], copied, s.super.Scheme()); err != nil {
				return err
			}
		}
		copied.Endpoints = append(copied.Endpoints, discoveryv1.Endpoint{Addresses: []string{address}, Conditions: endpoint.Conditions})
	}
	if external {
		copied.OwnerReferences = nil
	}
	if len(foreign) == 0 {
		return nil
	}
	return s.report(service, translate.Refuse("endpoints: the Service does not lead to %v; use the addresses of this cluster's pods, or of the operator's ranges %v",
		foreign, s.Policy.EndpointRanges))
}

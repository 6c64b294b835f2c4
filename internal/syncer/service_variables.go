package syncer

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const errTooManyVariables = noRoom("spec.enableServiceLinks: the variables for this namespace's Services are more than the 1Mi that a ConfigMap holds; set the field to false")

// syncVariables keeps one of the ConfigMaps with a namespace's variables for Services, while a pod needs it.
func syncVariables(ctx context.Context, m mirror[*corev1.ConfigMap], key client.ObjectKey) error {
	copied, err := objects.Find(ctx, m.kind, m.copyKey(key), m.super)
	if err != nil {
		return err
	}
	var services []corev1.Service
	if key.Name == translate.ServiceVariables {
		if services, _, err = m.linkedServices(ctx, key.Namespace); err != nil {
			return err
		}
	}
	original, fits := m.Variables(key, services)
	if !fits { // the copy stays as it is for the pods that have it
		if err := m.usedByPod(ctx, byConfigMap, original); !errors.Is(err, errUnwanted) {
			return firstError(err, errTooManyVariables)
		}
	}
	return m.match(ctx, original, copied)
}

func isVariables(key client.ObjectKey) bool {
	return key.Name == translate.ServiceVariables || key.Name == translate.APIVariables
}

// variablesWith names the ConfigMap that has a variable for the tenant's Service.
func variablesWith(_ context.Context, service *corev1.Service) []client.ObjectKey {
	return []client.ObjectKey{{Namespace: service.Namespace, Name: translate.ServiceVariables}}
}

// variablesWithCopy is variablesWith for the copy of a Service.
func variablesWithCopy(ctx context.Context, copied *corev1.Service) []client.ObjectKey {
	keys := origin(ctx, copied)
	for i := range keys {
		keys[i].Name = translate.ServiceVariables
	}
	return keys
}

// linkedServices returns a namespace's Services whose addresses are their own, in the order of their names. It reports
// whether another may get its address soon.
func (s *syncer) linkedServices(ctx context.Context, namespace string) (linked []corev1.Service, awaited bool, _ error) {
	var services corev1.ServiceList
	if err := s.tenant.List(ctx, &services, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, false, err
	}
	for _, service := range services.Items {
		if !routes(&service) && !translate.Parked(&service) {
			continue
		}
		copied, err := objects.Find(ctx, &corev1.Service{}, s.copyKey(client.ObjectKeyFromObject(&service)), s.super)
		switch {
		case err != nil:
			return nil, false, err
		case copied != nil && copied.Spec.ClusterIP == service.Spec.ClusterIP:
			linked = append(linked, service)
		case copied != nil && copied.DeletionTimestamp != nil: // a load balancer may take long to release it
		case unsyncedFor(&service) < linkTimeout:
			awaited = true
		}
	}
	// Two Services can have a variable of the same name, and the same one must win each time.
	slices.SortFunc(linked, func(a, b corev1.Service) int { return strings.Compare(a.Name, b.Name) })
	return linked, awaited, nil
}

// awaitServiceAddresses holds up a pod that would start without the variables for a Service that exists.
func (s *syncer) awaitServiceAddresses(ctx context.Context, pod *corev1.Pod) error {
	if translate.VariablesOf(pod) != translate.ServiceVariables {
		return nil
	}
	_, awaited, err := s.linkedServices(ctx, pod.Namespace)
	if awaited {
		return requeueAfter(addressPoll)
	}
	return err
}

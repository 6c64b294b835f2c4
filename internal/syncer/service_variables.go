package syncer

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const errTooManyVariables = noRoom("spec.enableServiceLinks: the variables for this namespace's Services are more than the 1Mi that a ConfigMap holds; set the field to false")

// byVariables indexes the tenant's pods, and their copies, by the ConfigMap of variables that they need.
const byVariables = "variables"

// addVariables keeps the ConfigMaps with each namespace's variables for Services, while a pod needs them.
func (s *syncer) addVariables(ctx context.Context) error {
	needed := func(pod *corev1.Pod) []string {
		if pod.Spec.NodeName == "" {
			return nil
		}
		return []string{translate.VariablesOf(pod)}
	}
	owner := func(_ context.Context, configMap *corev1.ConfigMap) []client.ObjectKey {
		if key, holdsVariables := translate.VariablesKey(configMap); holdsVariables {
			return []client.ObjectKey{key}
		}
		return nil
	}
	return firstError(
		index(ctx, s.tenant, &corev1.Pod{}, byVariables, needed),
		index(ctx, s.super, &corev1.Pod{}, byVariables, translate.FirstSources),
		s.run("variables", workers, s.syncVariables, on(s.tenant, &corev1.Pod{}, inSameNamespace(needed)), on(s.super, &corev1.ConfigMap{}, owner),
			on(s.tenant, &corev1.Service{}, variablesWith), on(s.super, &corev1.Service{}, variablesWithCopy)))
}

func variablesKey(pod *corev1.Pod) client.ObjectKey {
	return client.ObjectKey{Namespace: pod.Namespace, Name: translate.VariablesOf(pod)}
}

// syncVariables updates, repairs or deletes a ConfigMap of variables. It leaves the first one to the pod that needs it,
// since the copies of the first release have their variables in their specs.
func (s *syncer) syncVariables(ctx context.Context, key client.ObjectKey) error {
	stored, err := objects.Find(ctx, &corev1.ConfigMap{}, s.copyKey(key), s.super)
	if err != nil {
		return err
	}
	var readers corev1.PodList
	if err := s.super.List(ctx, &readers, client.MatchingFields{byVariables: s.copyKey(key).Name}, client.Limit(1), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	switch err := s.usedByPod(ctx, byVariables, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}); {
	case errors.Is(err, errUnwanted) && stored != nil:
		return s.super.remove(ctx, stored)
	case errors.Is(err, errUnwanted), stored == nil && len(readers.Items) == 0:
		return nil
	case err != nil:
		return err
	}
	return s.ensureVariables(ctx, key)
}

// ensureVariables creates or updates a ConfigMap of variables. After a refusal, it stays as it is for the pods that have it.
func (s *syncer) ensureVariables(ctx context.Context, key client.ObjectKey) error {
	stored, err := objects.Find(ctx, &corev1.ConfigMap{}, s.copyKey(key), s.super)
	var services []corev1.Service
	if err == nil && key.Name == translate.ServiceVariables {
		services, _, err = s.linkedServices(ctx, key.Namespace)
	}
	if err != nil {
		return err
	}
	wanted, fits := s.Variables(key, services)
	switch {
	case !fits:
		return errTooManyVariables
	case stored == nil:
		return s.super.create(ctx, wanted)
	}
	return s.super.update(ctx, stored, func() {
		stored.Data, stored.Annotations = wanted.Data, labels.Merge(stored.Annotations, wanted.Annotations)
	})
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

package metricsapi

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capn-provider/capn/internal/objects"
)

const (
	// OwnAnnotation is for the tenant's namespace kube-system. It leaves the API to a metrics server that the tenant installs.
	OwnAnnotation = "capn.cluster.x-k8s.io/own-metrics-server"

	// name is that of the tenant's Service, in kube-system, that leads to the syncer, and of the ClusterRole for readers.
	name = "capn-metrics"
	// An APIService that stays unavailable for patience is withdrawn for pause, since it keeps namespaces from being deleted.
	// An API server with --enable-aggregator-routing cannot use this one.
	patience, pause = 2 * time.Minute, time.Hour
)

var apiServiceKey = client.ObjectKey{Name: metricsv1.SchemeGroupVersion.Version + "." + metricsv1.GroupName}

// Registration keeps the APIService through which a tenant's API servers reach the server.
type Registration struct {
	// Tenant reads from the syncer's cache, and Live from the tenant's API.
	Tenant client.Client
	Live   client.Reader
	Usage  metricsclient.PodMetricsInterface
	// Host is the server's name in the super cluster, where it has the default port.
	Host string

	unavailableSince, pausedUntil time.Time
}

// Sync registers the API or withdraws it. It leaves alone an APIService that leads to another server.
func (r *Registration) Sync(ctx context.Context, now time.Time) error {
	var system corev1.Namespace
	stored, err := objects.Find(ctx, &apiregistrationv1.APIService{}, apiServiceKey, r.Live)
	if err := errors.Join(err, r.Tenant.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)); err != nil {
		return err
	}
	if stored != nil && (stored.Spec.Service == nil || stored.Spec.Service.Namespace != metav1.NamespaceSystem || stored.Spec.Service.Name != name) {
		return r.withdraw(ctx, nil)
	}
	switch {
	case stored == nil || helper.IsAPIServiceConditionTrue(stored, apiregistrationv1.Available):
		r.unavailableSince = time.Time{}
	case r.unavailableSince.IsZero():
		r.unavailableSince = now
	case now.Sub(r.unavailableSince) >= patience:
		klog.FromContext(ctx).Info("Withdrawing the metrics API, which the tenant's API servers cannot reach", "conditions", stored.Status.Conditions)
		r.pausedUntil = now.Add(pause)
	}
	if metav1.HasAnnotation(system.ObjectMeta, OwnAnnotation) || now.Before(r.pausedUntil) {
		return r.withdraw(ctx, stored)
	}
	_, err = r.Usage.List(ctx, metav1.ListOptions{FieldSelector: metav1.ObjectNameField + "=none"})
	switch {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		return r.withdraw(ctx, stored)
	case err != nil && stored == nil: // the super cluster's metrics server is down, and the next pass looks again
		return nil
	}
	return r.register(ctx, stored)
}

func (r *Registration) register(ctx context.Context, stored *apiregistrationv1.APIService) error {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Tenant, service, func() error {
		service.Spec.Type, service.Spec.ExternalName = corev1.ServiceTypeExternalName, r.Host
		return nil
	})
	if client.IgnoreAlreadyExists(err) != nil || stored != nil {
		return client.IgnoreAlreadyExists(err)
	}
	readers := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{rbacv1.GroupName + "/aggregate-to-view": "true"}},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{metricsv1.GroupName}, Resources: []string{"pods", "nodes"}, Verbs: []string{"get", "list"}}},
	}
	if err := client.IgnoreAlreadyExists(r.Tenant.Create(ctx, readers)); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.Tenant.Create(ctx, &apiregistrationv1.APIService{
		ObjectMeta: metav1.ObjectMeta{Name: apiServiceKey.Name},
		Spec: apiregistrationv1.APIServiceSpec{
			Group: metricsv1.GroupName, Version: metricsv1.SchemeGroupVersion.Version, GroupPriorityMinimum: 100, VersionPriority: 100,
			Service: &apiregistrationv1.ServiceReference{Namespace: service.Namespace, Name: service.Name},
			// The manifest of the metrics server has this too, and could not be applied over a caBundle or another port. The host
			// namespace's NetworkPolicies keep the calls within that namespace.
			InsecureSkipTLSVerify: true,
		},
	}))
}

// withdraw deletes the syncer's APIService, which may be nil, and its Service.
func (r *Registration) withdraw(ctx context.Context, stored *apiregistrationv1.APIService) error {
	if stored != nil {
		if err := r.Tenant.Delete(ctx, stored, client.Preconditions{ResourceVersion: &stored.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	service, err := objects.Find(ctx, &corev1.Service{}, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name}, r.Tenant)
	if service == nil || service.Spec.Type != corev1.ServiceTypeExternalName {
		return err
	}
	return client.IgnoreNotFound(r.Tenant.Delete(ctx, service))
}

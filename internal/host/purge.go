package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Purge deletes each host namespace whose PurgeAtAnnotation has passed, with its workload namespace.
func Purge(ctx context.Context, api client.Client, apiReader client.Reader, now time.Time) error {
	var namespaces corev1.NamespaceList
	if err := api.List(ctx, &namespaces, client.HasLabels{infrav1.TenantLabel}); err != nil {
		return fmt.Errorf("listing host namespaces: %w", err)
	}
	var errs []error
	for _, namespace := range namespaces.Items {
		if purgeDue(&namespace, now) {
			tenant := Tenant{
				Client: api, APIReader: apiReader, Namespace: namespace.Name,
				ID: namespace.Labels[infrav1.TenantLabel], Owner: namespace.Annotations[infrav1.OwnerAnnotation],
			}
			errs = append(errs, tenant.purge(ctx, now))
		}
	}
	return errors.Join(errs...)
}

func purgeDue(namespace *corev1.Namespace, now time.Time) bool {
	at, err := time.Parse(time.RFC3339, namespace.Annotations[infrav1.PurgeAtAnnotation])
	return err == nil && !now.Before(at) && namespace.Annotations[infrav1.RetainedAnnotation] != "" && namespace.DeletionTimestamp.IsZero()
}

// purge deletes the tenant's namespaces if that is still due. It reads past the cache, since an adoption may have begun.
// The host namespace goes last, because it holds the annotation that brings the manager back after a crash.
func (t Tenant) purge(ctx context.Context, now time.Time) error {
	namespace, err := t.FindNamespace(ctx, t.APIReader)
	if namespace == nil || !purgeDue(namespace, now) {
		return err
	}
	workloads := t.Workloads(infrav1.WorkloadPolicy{})
	found, err := workloads.FindNamespace(ctx, t.APIReader)
	if found != nil {
		err = workloads.DeleteNamespace(ctx, found)
	}
	if err != nil && !errors.Is(err, ErrForeignNamespace) {
		return err
	}
	return t.DeleteNamespace(ctx, namespace)
}

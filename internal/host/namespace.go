package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	psa "k8s.io/pod-security-admission/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
)

// ErrForeignNamespace means that the host namespace exists and is not this tenant's.
var ErrForeignNamespace = errors.New("is not this tenant's")

// FindNamespace returns the host namespace, nil if there is none, or ErrForeignNamespace.
func (t Tenant) FindNamespace(ctx context.Context, readers ...client.Reader) (*corev1.Namespace, error) {
	namespace, err := objects.Find(ctx, &corev1.Namespace{}, client.ObjectKey{Name: t.Namespace}, readers...)
	if namespace == nil {
		return nil, err
	}
	// The tenantID is no secret, so a copy of the manifest under another name must not be enough.
	if namespace.Labels[infrav1.TenantLabel] != t.ID || namespace.Annotations[infrav1.OwnerAnnotation] != t.Owner {
		return nil, fmt.Errorf("namespace %s %w", t.Namespace, ErrForeignNamespace)
	}
	return namespace, nil
}

// CreateNamespace creates the namespace with the given annotations. It fails if the namespace exists, since it could then
// be anybody's.
func (t Tenant) CreateNamespace(ctx context.Context, rules infrav1.HostNamespacePolicy, annotations map[string]string) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Namespace, Annotations: annotations}}
	t.setNamespaceMetadata(namespace, rules)
	return namespace, describe("creating", namespace, t.Client.Create(ctx, namespace))
}

// UpdateNamespace restores the namespace's labels and annotations.
func (t Tenant) UpdateNamespace(ctx context.Context, namespace *corev1.Namespace, rules infrav1.HostNamespacePolicy) error {
	return t.patch(ctx, namespace, func() { t.setNamespaceMetadata(namespace, rules) })
}

// Annotate sets annotations of the namespace. An empty value removes one.
func (t Tenant) Annotate(ctx context.Context, namespace *corev1.Namespace, annotations map[string]string) error {
	return Annotate(ctx, t.Client, namespace, annotations)
}

// AnnotateWithLock is like Annotate, but fails if the namespace was changed since it was read. It also updates the given
// object.
func (t Tenant) AnnotateWithLock(ctx context.Context, namespace *corev1.Namespace, annotations map[string]string) error {
	return t.patch(ctx, namespace, func() { namespace.Annotations = merged(namespace.Annotations, annotations) })
}

func (t Tenant) setNamespaceMetadata(namespace *corev1.Namespace, rules infrav1.HostNamespacePolicy) {
	namespace.Labels = labels.Merge(labels.Merge(namespace.Labels, rules.Labels), labels.Set{
		infrav1.TenantLabel:   t.ID,
		psa.EnforceLevelLabel: string(cmp.Or(t.workloadLevel, psa.LevelRestricted)),
	})
	if t.Cluster.Name != "" {
		namespace.Labels[clusterv1.ClusterNameLabel], namespace.Labels[infrav1.ClusterNamespaceLabel] = t.Cluster.Name, t.Cluster.Namespace
	}
	if t.workloadLevel != "" {
		namespace.Labels[infrav1.WorkloadsLabel] = "true"
	}
	namespace.Annotations = labels.Merge(labels.Merge(namespace.Annotations, rules.Annotations), labels.Set{
		infrav1.OwnerAnnotation: t.Owner,
	})
}

// Stop deletes the tenant's pods, Services and routes, and returns the pods that still exist.
func (t Tenant) Stop(ctx context.Context) ([]corev1.Pod, error) {
	own := []client.ListOption{client.InNamespace(t.Namespace), client.MatchingLabels{infrav1.TenantLabel: t.ID}}
	var pods corev1.PodList
	var services corev1.ServiceList
	if err := errors.Join(t.APIReader.List(ctx, &pods, own...), t.APIReader.List(ctx, &services, own...)); err != nil {
		return nil, fmt.Errorf("listing pods and Services: %w", err)
	}
	errs := []error{t.StopDeployment(ctx, names.Konnectivity), t.deleteRoutes(ctx)}
	for _, service := range services.Items {
		errs = append(errs, t.delete(ctx, &service))
	}
	for _, pod := range pods.Items {
		errs = append(errs, t.StopPod(ctx, &pod))
	}
	return pods.Items, errors.Join(errs...)
}

// StopPods deletes the tenant's Deployments and pods, except volume pods and recovery pods, and returns the pods that still
// exist. Only a pod with a volume waits for a lost node.
func (t Tenant) StopPods(ctx context.Context) (left []corev1.Pod, _ error) {
	var pods corev1.PodList
	if err := t.APIReader.List(ctx, &pods, client.InNamespace(t.Namespace), client.MatchingLabels{infrav1.TenantLabel: t.ID}); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	errs := []error{t.StopDeployment(ctx, names.Syncer), t.StopDeployment(ctx, names.Konnectivity)}
	for _, pod := range pods.Items {
		switch pod.Labels[infrav1.PodLabel] {
		case names.VolumePod, names.RecoveryPod:
			continue
		case names.APIPod:
			errs = append(errs, t.StopPod(ctx, &pod))
		default:
			errs = append(errs, t.StopPod(ctx, &pod), t.ForceDeleteIfNodeLost(ctx, &pod))
		}
		left = append(left, pod)
	}
	return left, errors.Join(errs...)
}

// DeleteNamespace deletes the namespace and its volumes, which destroys the tenant's data.
func (t Tenant) DeleteNamespace(ctx context.Context, namespace *corev1.Namespace) error {
	if !namespace.DeletionTimestamp.IsZero() {
		return nil
	}
	if err := t.delete(ctx, namespace); err != nil {
		return err
	}
	// The namespace controller would get to them, but it pauses when it meets their finalizers.
	var claims corev1.PersistentVolumeClaimList
	errs := []error{t.Client.List(ctx, &claims, client.InNamespace(t.Namespace))}
	for _, claim := range claims.Items {
		errs = append(errs, t.delete(ctx, &claim))
	}
	return errors.Join(errs...)
}

// Package host reads and writes a tenant's objects in the super cluster: the host namespace, and in it each replica's
// record, Service, Secret, volume and pods. A replica is a control plane machine as it exists there. The package also keeps
// the endpoint, the auxiliaries, the workload namespace, the move Lease and the progress of a restore.
//
// Nothing here refers to an object of the management cluster, so a replica can run and be repaired without its
// NestedMachine.
package host

import (
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	psa "k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
)

// Tenant is one tenant's place in a super cluster.
type Tenant struct {
	// Client reads from a cache of the objects that have a tenant label.
	Client client.Client
	// APIReader reads from the API server. Decisions about data use it.
	APIReader client.Reader

	ID        string
	Namespace string
	// Owner is the "namespace/name" of the NestedCluster.
	Owner string
	// Cluster names the tenant's Cluster in the labels of its namespaces.
	Cluster client.ObjectKey
	// PullSecrets name the namespace's copies of the operator's registry credentials, which every new pod gets.
	PullSecrets []string
	// Identity is what new machines and auxiliaries run as.
	Identity Identity
	// StartingEarly makes the endpoint lead to a serving pod before the kubelet has found it ready. The manager has asked
	// that pod's API server itself, and there is no other to prefer.
	StartingEarly bool

	// workloadLevel is set if Namespace is the workload namespace.
	workloadLevel psa.Level
}

func (t Tenant) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.Namespace, Name: name, Labels: map[string]string{infrav1.TenantLabel: t.ID}}
}

func (t Tenant) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: t.Namespace, Name: name}
}

// create creates the object, unless it exists already.
func (t Tenant) create(ctx context.Context, object client.Object) error {
	return describe("creating", object, client.IgnoreAlreadyExists(t.Client.Create(ctx, object)))
}

// ensure creates the object, or updates it if mutate changes it.
func (t Tenant) ensure(ctx context.Context, object client.Object, mutate func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, t.Client, object, func() error {
		mutate()
		return nil
	})
	return describe("writing", object, client.IgnoreAlreadyExists(err))
}

// patch writes what mutate changes, if anything, provided that nobody else has changed the object.
func (t Tenant) patch(ctx context.Context, object client.Object, mutate func()) error {
	return describe("updating", object, objects.Patch(ctx, t.Client, object, mutate))
}

// delete removes this very object, not a later one of its name.
func (t Tenant) delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	options = append(options, client.Preconditions{UID: new(object.GetUID())})
	return describe("deleting", object, client.IgnoreNotFound(t.Client.Delete(ctx, object, options...)))
}

// Annotate patches an object's annotations in the API, and leaves the given object unchanged. An empty value removes one.
func Annotate(ctx context.Context, api client.Writer, object client.Object, annotations map[string]string) error {
	wanted := merged(object.GetAnnotations(), annotations)
	if maps.Equal(wanted, object.GetAnnotations()) {
		return nil
	}
	changed := object.DeepCopyObject().(client.Object)
	changed.SetAnnotations(wanted)
	return describe("annotating", object, api.Patch(ctx, changed, client.MergeFrom(object)))
}

func merged(annotations, changes map[string]string) map[string]string {
	all := labels.Merge(annotations, changes)
	for key, value := range changes {
		if value == "" {
			delete(all, key)
		}
	}
	return all
}

// describe adds to an error what was being done, and to which object. It returns nil for nil.
func describe(doing string, object client.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s %s: %w", doing, objects.Kind(object), object.GetName(), err)
}

package host

import (
	"context"
	"errors"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/names"
)

// Offer lets another cluster take the tenant. It is a Lease that is either taken or withdrawn, each only if it is
// unchanged, so the tenant runs on at most one side. No manager starts a pod in a namespace that has one.
type Offer struct {
	Tenant
	lease *coordinationv1.Lease
}

// FindOffer returns nil if there is none.
func (t Tenant) FindOffer(ctx context.Context, reader client.Reader) (*Offer, error) {
	lease, err := find[coordinationv1.Lease](ctx, t.key(names.MoveOffer), reader)
	if lease == nil {
		return nil, err
	}
	return &Offer{t, lease}, nil
}

// EnsureOffer returns the standing offer, or makes one.
func (t Tenant) EnsureOffer(ctx context.Context) (*Offer, error) {
	if offer, err := t.FindOffer(ctx, t.Live); offer != nil || err != nil {
		return offer, err
	}
	lease := &coordinationv1.Lease{ObjectMeta: t.meta(names.MoveOffer)}
	return &Offer{t, lease}, describe("creating", lease, t.Client.Create(ctx, lease))
}

// ID tells this offer from every other.
func (o *Offer) ID() string { return string(o.lease.UID) }

// Taker is empty until the offer is taken.
func (o *Offer) Taker() string { return ptr.Deref(o.lease.Spec.HolderIdentity, "") }

// Take fails if the offer was taken or withdrawn since it was read.
func (o *Offer) Take(ctx context.Context, taker string) error {
	return o.patch(ctx, o.lease, func() { o.lease.Spec.HolderIdentity = &taker })
}

// Withdraw fails if the offer was taken since it was read. The credentials and couriers that it owns go with it.
func (o *Offer) Withdraw(ctx context.Context) error {
	unchanged := client.Preconditions{UID: &o.lease.UID, ResourceVersion: &o.lease.ResourceVersion}
	return describe("deleting", o.lease, client.IgnoreNotFound(o.Client.Delete(ctx, o.lease, unchanged)))
}

// Credentials returns a Secret in which the super cluster puts a token for the taker. It is of the kind that does not
// expire, because after a move nothing is left here to renew it. The rights leave out every write to the namespace's
// labels and to the records, which would reach beyond this tenant.
func (o *Offer) Credentials(ctx context.Context) (*corev1.Secret, error) {
	name := fmt.Sprintf("%s-%.8s", names.MoveOffer, o.ID())
	if secret, err := find[corev1.Secret](ctx, o.key(name), o.Live); secret != nil || err != nil {
		return secret, err
	}
	core := func(resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
	}
	err := errors.Join(
		o.create(ctx, &corev1.ServiceAccount{ObjectMeta: o.owned(name), AutomountServiceAccountToken: new(false)}),
		o.create(ctx, &rbacv1.Role{ObjectMeta: o.owned(name), Rules: []rbacv1.PolicyRule{
			core("configmaps", "list"),
			core("pods", "get", "list", "create", "delete"),
			core("pods/exec", "get", "create"),
			core("namespaces", "get", "delete"),
			{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, ResourceNames: []string{names.MoveOffer}, Verbs: []string{"get", "patch"}},
		}}),
		o.create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: o.owned(name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: o.Namespace, Name: name}},
		}),
	)
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{ObjectMeta: o.owned(name), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: name}
	return secret, o.create(ctx, secret)
}

func (o *Offer) owned(name string) metav1.ObjectMeta {
	meta := o.meta(name)
	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: coordinationv1.SchemeGroupVersion.String(), Kind: "Lease", Name: o.lease.Name, UID: o.lease.UID, Controller: new(true),
	}}
	return meta
}

// DeleteCopy destroys what the taker has left behind.
func (o *Offer) DeleteCopy(ctx context.Context) error {
	namespace, err := o.FindNamespace(ctx, o.Live)
	if namespace == nil || !namespace.DeletionTimestamp.IsZero() {
		return err
	}
	return o.delete(ctx, namespace)
}

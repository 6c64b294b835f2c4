package host

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/capn-provider/capn/internal/names"
)

// FindService returns the machine's Service, or nil.
func (m *Machine) FindService(ctx context.Context) (*corev1.Service, error) {
	return find[corev1.Service](ctx, m.key(m.Name()), m.Client, m.Live)
}

// EnsureService returns the Service that is the machine's address.
func (m *Machine) EnsureService(ctx context.Context) (*corev1.Service, error) {
	service, err := m.FindService(ctx)
	if service != nil || err != nil {
		return service, err
	}
	service = m.Rendered.Service.DeepCopy()
	service.OwnerReferences = m.owned(service.Name).OwnerReferences
	return service, describe("creating", service, m.Client.Create(ctx, service))
}

// EnsureAgentRights lets the agent watch and enter this machine's two pods, and nothing else.
func (m *Machine) EnsureAgentRights(ctx context.Context) error {
	pods := []string{names.Pod(m.Name(), names.APIPod), names.Pod(m.Name(), names.ControllersPod)}
	role := &rbacv1.Role{ObjectMeta: m.owned(m.Name())}
	binding := &rbacv1.RoleBinding{ObjectMeta: m.owned(m.Name())}
	return errors.Join(
		m.ensure(ctx, &corev1.ServiceAccount{ObjectMeta: m.owned(m.Name()), AutomountServiceAccountToken: new(false)}, func() {}),
		m.ensure(ctx, role, func() {
			role.Rules = []rbacv1.PolicyRule{
				{APIGroups: []string{""}, ResourceNames: pods, Resources: []string{"pods"}, Verbs: []string{"get", "list", "watch"}},
				{APIGroups: []string{""}, ResourceNames: pods, Resources: []string{"pods/log"}, Verbs: []string{"get"}},
				{APIGroups: []string{""}, ResourceNames: pods, Resources: []string{"pods/exec", "pods/attach"}, Verbs: []string{"get", "create"}},
			}
		}),
		m.ensure(ctx, binding, func() {
			binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name}
			binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: m.Namespace, Name: m.Name()}}
		}),
	)
}

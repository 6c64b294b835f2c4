package host

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// Workloads is a tenant's workload namespace. The manager's objects in it have the tenant label, and the syncer's do not.
type Workloads struct {
	Tenant
	host  Tenant
	rules infrav1.WorkloadPolicy
}

// Workloads returns the tenant's workload namespace, to which the given rules apply.
func (t Tenant) Workloads(rules infrav1.WorkloadPolicy) Workloads {
	w := Workloads{Tenant: t, host: t, rules: rules}
	w.Namespace, w.workloadLevel = names.WorkloadNamespace(t.Namespace), psa.Level(rules.PodSecurity)
	return w
}

// ServiceRanges returns the super cluster's ranges of Service addresses.
func (t Tenant) ServiceRanges(ctx context.Context) ([]string, error) {
	ranges := &networkingv1.ServiceCIDR{ObjectMeta: metav1.ObjectMeta{Name: "kubernetes"}}
	err := t.APIReader.Get(ctx, client.ObjectKeyFromObject(ranges), ranges)
	return ranges.Spec.CIDRs, describe("reading", ranges, err)
}

// StorageClasses returns the super cluster's StorageClasses that the tenant may use.
func (w Workloads) StorageClasses(ctx context.Context) ([]storagev1.StorageClass, error) {
	var classes storagev1.StorageClassList
	err := w.Client.List(ctx, &classes)
	return translate.OfferedClasses(classes.Items, w.rules.StorageClasses), err
}

// HasDNS reports whether the Service at which pods look for DNS exists.
func (w Workloads) HasDNS(ctx context.Context) (bool, error) {
	dns := phases.DNSService()
	service, err := objects.Find(ctx, &corev1.Service{}, w.key(translate.Name(dns.Namespace, dns.Name)), w.APIReader)
	return service != nil, err
}

// Ensure maintains the namespace's quota, default resources and NetworkPolicies, and only then gives the machines' agents
// their rights in it. Those of control plane machines serve the logs and streams of DaemonSets' pods.
func (w Workloads) Ensure(ctx context.Context, platform Platform) error {
	if err := errors.Join(w.ensureQuota(ctx, w.rules.Quota, roomForVariables), w.ensureDefaults(ctx), w.ensureNetwork(ctx, platform)); err != nil {
		return err
	}
	records, err := w.host.records(ctx, w.Client)
	if err != nil {
		return err
	}
	accounts := []string{names.WorkerAccount}
	for _, record := range records {
		accounts = append(accounts, record.Name)
	}
	slices.Sort(accounts) // a cache lists in any order
	return errors.Join(w.ensureAccount(ctx, names.WorkerAccount), w.bind(ctx, "capn-worker", accounts...))
}

const syncerRole = "capn-syncer"

// EnsureSyncerRights lets the syncer start workloads. Ensure must have passed.
func (w Workloads) EnsureSyncerRights(ctx context.Context) error {
	return errors.Join(w.ensureAccount(ctx, names.SyncerAccount), w.bind(ctx, syncerRole, names.SyncerAccount), w.bind(ctx, "capn-syncer-custom", names.SyncerAccount))
}

// Started reports whether the tenant's workloads were ever allowed to start. The syncer's RoleBinding outlasts a hibernation
// and a retention, and its Deployment the loss of the workload namespace.
func (w Workloads) Started(ctx context.Context) (bool, error) {
	binding, bindingErr := objects.Find(ctx, &rbacv1.RoleBinding{}, w.key(syncerRole), w.Client)
	syncer, syncerErr := w.host.FindDeployment(ctx, names.Syncer)
	return binding != nil || syncer != nil, errors.Join(bindingErr, syncerErr)
}

func (w Workloads) ensureAccount(ctx context.Context, name string) error {
	return w.host.ensure(ctx, &corev1.ServiceAccount{ObjectMeta: w.host.meta(name), AutomountServiceAccountToken: new(false)}, func() {})
}

// bind gives a ClusterRole to ServiceAccounts of the host namespace.
func (w Workloads) bind(ctx context.Context, role string, accounts ...string) error {
	binding := &rbacv1.RoleBinding{ObjectMeta: w.meta(role)}
	return w.ensure(ctx, binding, func() {
		binding.RoleRef, binding.Subjects = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role}, nil
		for _, account := range accounts {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: w.host.Namespace, Name: account})
		}
	})
}

func (w Workloads) ensureDefaults(ctx context.Context) error {
	defaults := w.rules.DefaultResources.DeepCopy()
	limits := &corev1.LimitRange{ObjectMeta: w.meta("default")}
	return w.ensure(ctx, limits, func() {
		limits.Spec.Limits = []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Default: defaults.Limits, DefaultRequest: defaults.Requests}}
	})
}

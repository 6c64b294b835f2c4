package host

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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

// Ensure maintains the namespace's quota, default resources and NetworkPolicies, and only then gives the workers their
// rights in it.
func (w Workloads) Ensure(ctx context.Context) error {
	if err := errors.Join(w.ensureQuota(ctx, w.rules.Quota, nil), w.ensureDefaults(ctx), w.ensureNetwork(ctx)); err != nil {
		return err
	}
	return w.ensureRights(ctx, names.WorkerAccount, "capn-worker")
}

const syncerRole = "capn-syncer"

// EnsureSyncerRights lets the syncer start workloads. Ensure must have passed.
func (w Workloads) EnsureSyncerRights(ctx context.Context) error {
	return w.ensureRights(ctx, names.SyncerAccount, syncerRole, "capn-syncer-custom")
}

// Started reports whether the tenant's workloads were ever allowed to start. The syncer's RoleBinding outlasts a hibernation
// and a retention, and its Deployment the loss of the workload namespace.
func (w Workloads) Started(ctx context.Context) (bool, error) {
	binding, bindingErr := objects.Find(ctx, &rbacv1.RoleBinding{}, w.key(syncerRole), w.Client)
	syncer, syncerErr := w.host.FindDeployment(ctx, names.Syncer)
	return binding != nil || syncer != nil, errors.Join(bindingErr, syncerErr)
}

// ensureRights binds ClusterRoles to a ServiceAccount of the host namespace.
func (w Workloads) ensureRights(ctx context.Context, account string, roles ...string) error {
	errs := []error{w.host.ensure(ctx, &corev1.ServiceAccount{ObjectMeta: w.host.meta(account), AutomountServiceAccountToken: new(false)}, func() {})}
	for _, role := range roles {
		binding := &rbacv1.RoleBinding{ObjectMeta: w.meta(role)}
		errs = append(errs, w.ensure(ctx, binding, func() {
			binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role}
			binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: w.host.Namespace, Name: account}}
		}))
	}
	return errors.Join(errs...)
}

func (w Workloads) ensureDefaults(ctx context.Context) error {
	defaults := w.rules.DefaultResources.DeepCopy()
	limits := &corev1.LimitRange{ObjectMeta: w.meta("default")}
	return w.ensure(ctx, limits, func() {
		limits.Spec.Limits = []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Default: defaults.Limits, DefaultRequest: defaults.Requests}}
	})
}

func (w Workloads) ensureNetwork(ctx context.Context) error {
	superAPI, err := w.superAPIRules(ctx)
	if err != nil {
		return err
	}
	pods := func(kinds ...string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: infrav1.PodLabel, Operator: metav1.LabelSelectorOpIn, Values: kinds}}}
	}
	in := func(namespace string, selector metav1.LabelSelector) []networkingv1.NetworkPolicyPeer {
		return []networkingv1.NetworkPolicyPeer{{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}, PodSelector: &selector,
		}}
	}
	notIsolated := func(direction networkingv1.PolicyType) metav1.LabelSelector {
		return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: translate.IsolatedLabel(direction), Operator: metav1.LabelSelectorOpDoesNotExist}}}
	}
	apiServer, agent := ports(intstr.FromString(names.APIServerPortName), corev1.ProtocolTCP), ports(intstr.FromString(names.AgentPortName), corev1.ProtocolTCP)
	workloads := in(w.Namespace, metav1.LabelSelector{})
	return errors.Join(
		w.ensureNetworkPolicy(ctx, "default", networkingv1.NetworkPolicySpec{
			Ingress: []networkingv1.NetworkPolicyIngressRule{{From: in(w.host.Namespace, pods(names.APIPod))}},
			Egress: []networkingv1.NetworkPolicyEgressRule{
				{To: in(w.host.Namespace, pods(names.APIPod)), Ports: apiServer},
				{To: in(w.host.Namespace, pods(names.WorkerPod)), Ports: agent},
			},
		}),
		w.ensureNetworkPolicy(ctx, "open-ingress", networkingv1.NetworkPolicySpec{
			PodSelector: notIsolated(networkingv1.PolicyTypeIngress),
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: translate.TenantAnd(w.rules.IngressFrom)}},
		}),
		w.ensureNetworkPolicy(ctx, "open-egress", networkingv1.NetworkPolicySpec{
			PodSelector: notIsolated(networkingv1.PolicyTypeEgress),
			Egress:      []networkingv1.NetworkPolicyEgressRule{{To: translate.TenantAnd(w.rules.EgressTo)}},
		}),
		w.host.ensureNetworkPolicy(ctx, "webhooks", networkingv1.NetworkPolicySpec{
			PodSelector: pods(names.APIPod), Egress: []networkingv1.NetworkPolicyEgressRule{{To: workloads}},
		}),
		w.host.ensureNetworkPolicy(ctx, "workers", networkingv1.NetworkPolicySpec{
			PodSelector: pods(names.WorkerPod), Ingress: []networkingv1.NetworkPolicyIngressRule{{From: workloads, Ports: agent}}, Egress: superAPI,
		}),
		w.host.ensureNetworkPolicy(ctx, names.Syncer, networkingv1.NetworkPolicySpec{PodSelector: pods(names.Syncer), Egress: superAPI}),
	)
}

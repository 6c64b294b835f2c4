package controllers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

const externalDNSName = "external-dns.alpha.kubernetes.io/hostname"

func freshHost() string { return rand.String(8) + ".example" }

func exposedIn(t *testing.T, namespace, name string, endpoint infrav1.Endpoint) *fixture {
	return newCluster(t, namespace, name, infrav1.NestedClusterSpec{ClusterSettings: infrav1.ClusterSettings{Endpoint: endpoint}})
}

func (f *fixture) ingress() *networkingv1.Ingress {
	return &networkingv1.Ingress{ObjectMeta: f.inHost(names.ExternalEndpoint)}
}

func TestOnlyOneOfManyTenantsGetsAHost(t *testing.T) {
	t.Parallel()
	host := freshHost()
	var rivals []*fixture
	for range 4 {
		rivals = append(rivals, exposed(t, infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: host}))
	}

	eventually(t, func(c *assert.CollectT) {
		reasons := map[string]int{}
		for _, f := range rivals {
			get(c, f.nested)
			reason := conditions.GetReason(f.nested, infrav1.ReadyCondition)
			reasons[reason]++
			require.Equal(c, reason == infrav1.ReadyReason, f.nested.Spec.HostNamespace != "" && exists(c, f.ingress()))
		}
		require.Equal(c, map[string]int{infrav1.ReadyReason: 1, infrav1.InvalidConfigurationReason: 3}, reasons)
	})
	balanced := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointLoadBalancer, Host: host})
	awaitReason(t, balanced.nested, infrav1.InvalidConfigurationReason, "spec.endpoint.host: another tenant has this host name")
}

func TestTenantsShareAHostOnDifferentPorts(t *testing.T) {
	t.Parallel()
	host := freshHost()
	for _, endpoint := range []infrav1.Endpoint{
		{Type: infrav1.EndpointNodePort}, {Type: infrav1.EndpointNodePort}, {Type: infrav1.EndpointLoadBalancer}, {Type: infrav1.EndpointLoadBalancer, Port: 7443},
	} {
		endpoint.Host = host
		exposed(t, endpoint).provision(t)
	}

	samePort := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointLoadBalancer, Host: host, Port: 7443})
	inDNS := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointLoadBalancer, Host: host, Port: 8443, Annotations: map[string]string{externalDNSName: host}})

	awaitReason(t, samePort.nested, infrav1.InvalidConfigurationReason, "another tenant has this host name")
	awaitReason(t, inDNS.nested, infrav1.InvalidConfigurationReason, "another tenant has this host name")
}

func TestRetainedDataKeepsItsHostFromOtherTeamsOnly(t *testing.T) {
	t.Parallel()
	endpoint := infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: freshHost()}
	f := exposed(t, endpoint).provision(t)
	m := f.addMachine(t).run(t)
	edit(t, f.nested, func() { f.nested.Spec.DeletionPolicy = infrav1.DeletionPolicyRetain })
	remove(t, m.cluster, m.machine, m.infra, m.nested)
	awaitGone(t, m.nested)
	assert.False(t, exists(t, f.ingress()), "it would keep the name's traffic")

	awaitReason(t, exposed(t, endpoint).nested, infrav1.InvalidConfigurationReason, "another tenant has this host name")
	exposedIn(t, f.cluster.Namespace, "successor", endpoint).provision(t)
}

func TestEndpointsNeedTheOperatorsLeave(t *testing.T) {
	t.Parallel()
	namespace, host := builtInNamespace(t), freshHost()
	f := exposedIn(t, namespace, "demo", infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: host, Annotations: map[string]string{
		"example.com/snippet": "x", externalDNSName: "other.example",
	}})
	awaitReason(t, f.nested, infrav1.InvalidConfigurationReason, "endpoints.domains", "annotations[example.com/snippet]", "endpoints.annotations")

	super.setPolicy(t, namespace, rulesFrom(t, "endpoints: {domains: [example], annotations: ['example.com/*', "+externalDNSName+"]}"))
	awaitReason(t, f.nested, infrav1.InvalidConfigurationReason, "set it and spec.endpoint.host to the same name")
	assert.False(t, exists(t, f.ingress()))

	edit(t, f.nested, func() { f.nested.Spec.Endpoint.Annotations[externalDNSName] = host })
	f.provision(t)
}

func TestStricterPolicyLeavesAnEndpointInPlace(t *testing.T) {
	t.Parallel()
	for _, fromFirstRelease := range []bool{false, true} {
		t.Run(fmt.Sprint("from the first release: ", fromFirstRelease), func(t *testing.T) {
			f := exposed(t, infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: freshHost(), Annotations: map[string]string{"scheme": "internal"}}).provision(t)
			ingress, namespace := f.ingress(), f.namespace()
			super.setPolicy(t, f.cluster.Namespace, rulesFrom(t, "endpoints: {types: []}"))
			f.awaitExcess(t, "spec.endpoint.type", "spec.endpoint.host", "annotations[scheme]")
			if fromFirstRelease {
				edit(t, namespace, func() {
					delete(namespace.Annotations, infrav1.AdmittedAnnotation)
					namespace.Labels = map[string]string{infrav1.TenantLabel: f.nested.Spec.TenantID, "pod-security.kubernetes.io/enforce": "restricted"}
				})
				eventually(t, func(c *assert.CollectT) {
					get(c, namespace)
					require.Contains(c, namespace.Annotations, infrav1.AdmittedAnnotation)
				})
			}

			remove(t, ingress)
			eventually(t, func(c *assert.CollectT) { get(c, ingress) })
			assert.Equal(t, "internal", ingress.Annotations["scheme"])

			edit(t, f.nested, func() { f.nested.Spec.Endpoint.Annotations["snippet"] = "x" })
			super.awaitCondition(t, f.nested, infrav1.EndpointReadyCondition, infrav1.InvalidConfigurationReason, "annotations[snippet]")
			get(t, ingress)
			assert.NotContains(t, ingress.Annotations, "snippet")
		})
	}
}

func TestNewHostNamespaceBeginsWithCapn(t *testing.T) {
	t.Parallel()
	namespace, unique := builtInNamespace(t), rand.String(8)
	refused := map[string]*fixture{}
	for name, message := range map[string]string{"test" + unique: "must begin with capn-", "capn-" + unique + "-workloads": "end in -workloads"} {
		refused[name] = newCluster(t, namespace, name, infrav1.NestedClusterSpec{HostNamespace: name})

		awaitReason(t, refused[name].nested, infrav1.InvalidConfigurationReason, "spec.hostNamespace", message)
		assert.False(t, exists(t, refused[name].namespace()))
	}

	super.setPolicy(t, namespace, rulesFrom(t, "hostNamespace: {prefixes: [test]}"))
	f := refused["test"+unique].provision(t)

	super.setPolicy(t, namespace, rulesFrom(t, "hostNamespace: {quota: {pods: 9}}"))
	awaitHard(t, &corev1.ResourceQuota{ObjectMeta: f.inHost("default")}, corev1.ResourcePods, "9")
	awaitReason(t, f.nested, infrav1.ReadyReason)
}

func TestCopiedTenantIDIsRefused(t *testing.T) {
	t.Parallel()
	running := provisioned(t).nested.Spec.TenantID
	retained := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "capn-", Labels: map[string]string{infrav1.TenantLabel: rand.String(12)}, Annotations: map[string]string{infrav1.OwnerAnnotation: "another/demo"},
	}}
	create(t, retained)

	for _, id := range []string{running, retained.Labels[infrav1.TenantLabel]} {
		f := newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{TenantID: id})
		edit(t, f.nested, func() {
			metav1.SetMetaDataAnnotation(&f.nested.ObjectMeta, infrav1.NewTenantAnnotation, string(f.nested.UID))
		})

		awaitReason(t, f.nested, infrav1.TenantIDConflictReason, "spec.tenantID")
		assert.False(t, exists(t, f.namespace()))
	}
}

// The manager does not look for namespaces in a team's own super cluster, so only the NestedCluster shows that the ID is taken.
func TestTenantIDInATeamsOwnSuperClusterIsTaken(t *testing.T) {
	t.Parallel()
	holder := withOwnKubeconfig(t, newNamespace(t), "demo", other.managerKubeconfig(t)).provision(t)

	f := newCluster(t, newNamespace(t), "demo", infrav1.NestedClusterSpec{TenantID: holder.nested.Spec.TenantID})
	edit(t, f.nested, func() {
		metav1.SetMetaDataAnnotation(&f.nested.ObjectMeta, infrav1.NewTenantAnnotation, string(f.nested.UID))
	})

	awaitReason(t, f.nested, infrav1.TenantIDConflictReason, "spec.tenantID")
}

func TestHostOutsideATeamsDomainsBlocksNoTeamThatHasTheDomain(t *testing.T) {
	t.Parallel()
	for named, wanted := range map[infrav1.EndpointType]infrav1.EndpointType{
		infrav1.EndpointNodePort: infrav1.EndpointIngress, infrav1.EndpointLoadBalancer: infrav1.EndpointLoadBalancer,
	} {
		host := freshHost()
		exposedIn(t, builtInNamespace(t), "squatter", infrav1.Endpoint{Type: named, Host: host}).provision(t)

		owner := exposed(t, infrav1.Endpoint{Type: wanted, Host: host}).provision(t)

		super.awaitCondition(t, owner.nested, infrav1.WithinPolicyCondition, infrav1.ReadyReason)
	}
}

func TestFirstOfTwoTeamsWithoutTheDomainKeepsAPort(t *testing.T) {
	t.Parallel()
	endpoint := infrav1.Endpoint{Type: infrav1.EndpointLoadBalancer, Host: freshHost()}
	exposedIn(t, builtInNamespace(t), "first", endpoint).provision(t)

	second := exposedIn(t, builtInNamespace(t), "second", endpoint)

	awaitReason(t, second.nested, infrav1.InvalidConfigurationReason, "another tenant has this host name")
}

// The team can write anything in that cluster, so the manager cannot tell such a tenant from one that was never allowed the host.
func TestTeamsOwnSuperClusterHoldsAHostOnlyWithinItsDomains(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "own"}, Data: other.managerKubeconfig(t)})
	spec := placedBy(infrav1.SuperCluster{KubeconfigSecretRef: infrav1.SecretKeyReference{Name: "own"}})
	spec.Endpoint = infrav1.Endpoint{Type: infrav1.EndpointIngress, Host: freshHost()}
	newCluster(t, namespace, "demo", spec).provision(t)
	awaitReason(t, exposed(t, spec.Endpoint).nested, infrav1.InvalidConfigurationReason, "another tenant has this host name")

	spec.Endpoint.Host = freshHost()
	newCluster(t, namespace, "second", spec).provision(t)
	second := spec.Endpoint
	spec.Endpoint.Host = freshHost()
	disguised := newCluster(t, namespace, "third", spec).provision(t).nested
	edit(t, disguised, func() { disguised.Spec.SuperCluster.Name = "unregistered" })
	edit(t, disguised, func() { disguised.Spec.SuperCluster.KubeconfigSecretRef = infrav1.SecretKeyReference{} })
	super.setPolicy(t, namespace, ownKubeconfigs)

	exposed(t, second).provision(t)
	exposed(t, spec.Endpoint).provision(t)
}

func TestHostStaysTakenWhileItsSuperClusterIsAway(t *testing.T) {
	t.Parallel()
	r := super.register(t, emptySuperCluster(t), rand.String(8), "", 1)
	spec := placedBy(r.byName())
	spec.Endpoint.Type = infrav1.EndpointIngress
	holder := newCluster(t, newNamespace(t), "demo", spec).awaitPlace(t, r)
	r.change(t, func(spec *infrav1.NestedSuperClusterSpec) { spec.KubeconfigSecretRef.Name = "absent" })
	awaitReason(t, holder.nested, infrav1.SuperClusterUnreachableReason)

	awaitReason(t, exposed(t, spec.Endpoint).nested, infrav1.InvalidConfigurationReason, "another tenant has this host name")
}

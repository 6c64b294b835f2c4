package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/policy"
)

// A Claim is the label by which a host namespace holds the host name of its endpoint.
type Claim struct {
	// Host is the name. It is empty if a load balancer is to give the address.
	Host       string
	key, value string
	// digest stands for all of the endpoint that a policy judges.
	digest string
}

// NewClaim returns the claim of an endpoint that has, or asks for, this address.
func NewClaim(endpoint infrav1.Endpoint, address clusterv1.APIEndpoint) Claim {
	claim := Claim{Host: endpoint.Host, value: string(endpoint.Type)}
	switch {
	case policy.ClaimsName(endpoint):
		claim.Host = strings.ToLower(address.Host)
	case endpoint.Type == infrav1.EndpointLoadBalancer:
		claim.value += fmt.Sprint("-", cmp.Or(address.Port, names.EndpointPort))
	default: // the super cluster gives each a port of its own
		claim.value += "-any"
	}
	claim.key = infrav1.HostLabelPrefix + hash(claim.Host)
	claim.digest = hash([]string{claim.key, claim.value, hash(endpoint.Annotations)})
	return claim
}

// A Rival is another tenant whose claim cannot hold together with ours.
type Rival struct {
	// Team is the namespace of its NestedCluster.
	Team string
	// OnlyNamesHost is true if nothing shows that the rival was allowed the name, as when it only has a port there.
	OnlyNamesHost bool
}

// WholeName reports whether the endpoint has its host name routed or published, and so needs more than one port of it.
func (c Claim) WholeName() bool { return !strings.Contains(c.value, "-") }

// Against reports whether another team's claim conflicts with this one.
func (c Claim) Against(other Claim, team string) (_ Rival, conflicts bool) {
	samePort := c.value == other.value && !strings.HasSuffix(c.value, "-any")
	return Rival{Team: team, OnlyNamesHost: !other.WholeName()}, c.Host != "" && c.key == other.key && (c.WholeName() || other.WholeName() || samePort)
}

// AdmittedIn reports whether the namespace has been allowed this very endpoint.
func (c Claim) AdmittedIn(namespace *corev1.Namespace) bool {
	return namespace.Annotations[infrav1.AdmittedAnnotation] == c.digest
}

// HeldBy reports whether the namespace has been allowed the endpoint's type and host, perhaps with other annotations.
func (c Claim) HeldBy(namespace *corev1.Namespace) bool {
	return namespace.Labels[c.key] == c.value
}

// Admit records on the namespace that its endpoint was allowed.
func (t Tenant) Admit(ctx context.Context, namespace *corev1.Namespace, claim Claim) error {
	return t.patch(ctx, namespace, func() {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, claim.key, claim.value)
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, infrav1.AdmittedAnnotation, claim.digest)
	})
}

// Rivals returns the other tenants in the clusters whose claims conflict with this one. Retained data keeps its host name
// from other teams, and not from the team that deleted it.
func (t Tenant) Rivals(ctx context.Context, claim Claim, clusters ...client.Reader) (rivals []Rival, _ error) {
	namespaces, err := namespacesIn(ctx, clusters, client.HasLabels{claim.key})
	for _, other := range namespaces {
		team := teamOf(other.Annotations[infrav1.OwnerAnnotation])
		givenUp := other.Annotations[infrav1.RetainedAnnotation] != "" && team == teamOf(t.Owner)
		if rival, conflicts := claim.Against(Claim{key: claim.key, value: other.Labels[claim.key]}, team); conflicts && !givenUp && other.Labels[infrav1.TenantLabel] != t.ID {
			rivals = append(rivals, rival)
		}
	}
	return rivals, err
}

// IDTaken reports whether a namespace in one of the clusters has this tenant's ID and another NestedCluster as its owner.
func (t Tenant) IDTaken(ctx context.Context, clusters ...client.Reader) (bool, error) {
	namespaces, err := namespacesIn(ctx, clusters, client.MatchingLabels{infrav1.TenantLabel: t.ID})
	return slices.ContainsFunc(namespaces, func(other corev1.Namespace) bool { return other.Annotations[infrav1.OwnerAnnotation] != t.Owner }), err
}

// TeamsTenants returns the IDs of the tenants in the clusters that belong to this tenant's namespace of the management
// cluster. Retained ones are among them.
func (t Tenant) TeamsTenants(ctx context.Context, clusters ...client.Reader) (sets.Set[string], error) {
	namespaces, err := namespacesIn(ctx, clusters, client.MatchingLabels{infrav1.ClusterNamespaceLabel: teamOf(t.Owner)})
	ids := sets.New[string]()
	for _, namespace := range namespaces {
		if namespace.DeletionTimestamp.IsZero() {
			ids.Insert(namespace.Labels[infrav1.TenantLabel])
		}
	}
	return ids, err
}

func teamOf(owner string) string {
	team, _, _ := strings.Cut(owner, "/")
	return team
}

func namespacesIn(ctx context.Context, clusters []client.Reader, selection client.ListOption) (all []corev1.Namespace, _ error) {
	for _, cluster := range clusters {
		var namespaces corev1.NamespaceList
		if err := cluster.List(ctx, &namespaces, selection, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing the namespaces of other tenants: %w", err)
		}
		all = append(all, namespaces.Items...)
	}
	return all, nil
}

// hash returns 128 bits that stand for a value which JSON can hold.
func hash[T any](value T) string {
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

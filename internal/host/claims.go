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
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/policy"
)

// A HostClaim is the label by which a host namespace holds the host name of its endpoint.
type HostClaim struct {
	// Host is the name. It is empty if a load balancer is to give the address.
	Host       string
	key, value string
	// digest stands for all of the endpoint that a policy judges.
	digest string
}

// NewHostClaim returns the claim of an endpoint that has, or asks for, this address.
func NewHostClaim(endpoint infrav1.Endpoint, address clusterv1.APIEndpoint) HostClaim {
	claim := HostClaim{Host: endpoint.Host, value: string(endpoint.Type)}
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

// conflictsWith reports whether the claim and another's label for the same host cannot both hold.
func (c HostClaim) conflictsWith(value string) bool {
	wholeName := func(value string) bool { return !strings.Contains(value, "-") }
	return c.Host != "" && (wholeName(c.value) || wholeName(value) || c.value == value && !strings.HasSuffix(value, "-any"))
}

// AdmittedIn reports whether the namespace has been allowed this very endpoint.
func (c HostClaim) AdmittedIn(namespace *corev1.Namespace) bool {
	return namespace.Annotations[infrav1.AdmittedAnnotation] == c.digest
}

// HeldBy reports whether the namespace has been allowed the endpoint's type and host, perhaps with other annotations.
func (c HostClaim) HeldBy(namespace *corev1.Namespace) bool {
	return namespace.Labels[c.key] == c.value
}

// Admit records on the namespace that its endpoint was allowed.
func (t Tenant) Admit(ctx context.Context, namespace *corev1.Namespace, claim HostClaim) error {
	return t.patch(ctx, namespace, func() {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, claim.key, claim.value)
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, infrav1.AdmittedAnnotation, claim.digest)
	})
}

// HostTaken reports whether another tenant in one of the clusters has a claim that conflicts with this one. Retained data
// keeps its host name from other teams, and not from the team that deleted it.
func (t Tenant) HostTaken(ctx context.Context, claim HostClaim, clusters ...client.Reader) (bool, error) {
	team, _, _ := strings.Cut(t.Owner, "/")
	return t.anyOtherNamespace(ctx, clusters, client.HasLabels{claim.key}, func(other corev1.Namespace) bool {
		givenUp := other.Annotations[infrav1.RetainedAnnotation] != "" && strings.HasPrefix(other.Annotations[infrav1.OwnerAnnotation], team+"/")
		return other.Labels[infrav1.TenantLabel] != t.ID && !givenUp && claim.conflictsWith(other.Labels[claim.key])
	})
}

// IDTaken reports whether a namespace in one of the clusters has this tenant's ID and another NestedCluster as its owner.
func (t Tenant) IDTaken(ctx context.Context, clusters ...client.Reader) (bool, error) {
	return t.anyOtherNamespace(ctx, clusters, client.MatchingLabels{infrav1.TenantLabel: t.ID}, func(other corev1.Namespace) bool {
		return other.Annotations[infrav1.OwnerAnnotation] != t.Owner
	})
}

func (t Tenant) anyOtherNamespace(ctx context.Context, clusters []client.Reader, selection client.ListOption, matches func(corev1.Namespace) bool) (bool, error) {
	for _, cluster := range clusters {
		var namespaces corev1.NamespaceList
		if err := cluster.List(ctx, &namespaces, selection); err != nil {
			return false, fmt.Errorf("listing the namespaces of other tenants: %w", err)
		}
		if slices.ContainsFunc(namespaces.Items, matches) {
			return true, nil
		}
	}
	return false, nil
}

// hash returns 128 bits that stand for a value which JSON can hold.
func hash[T any](value T) string {
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

package nestedcluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/controllers/internal/watch"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/undecodable"
)

var (
	hostTaken = policy.Problem{Field: "spec.endpoint.host", Text: "another tenant has this host name; create the cluster with another"}
	idTaken   = policy.Problem{Field: "spec.tenantID", Text: "another tenant has this ID; create the cluster without one, and the manager will choose it"}
)

// createNamespace creates the host namespace, if the policy allows its name, the super cluster takes the tenant, and the
// tenantID is nobody else's.
func createNamespace(ctx context.Context, s *scope.Tenant, annotations map[string]string) error {
	spec := s.NestedCluster.Spec
	if problems := s.Policy.CheckHostNamespace(spec.HostNamespace); len(problems) > 0 {
		return refusal(problems)
	}
	return withPlace(ctx, s, func() error {
		return s.WithLock("tenantID/"+spec.TenantID, func() (err error) {
			if err := scope.Run(ctx, s, checkIDFree, writePlacement); err != nil {
				return err
			}
			s.Namespace, err = s.Host().CreateNamespace(ctx, s.Policy.HostNamespace, annotations)
			return err
		})
	})
}

func checkIDFree(ctx context.Context, s *scope.Tenant) error {
	inNamespace, err := s.Host().IDTaken(ctx, knownSuperClusters(s, s.Super.APIReader)...)
	if err != nil {
		return err
	}
	if inUse, err := idInUse(ctx, s); err != nil || !inUse && !inNamespace {
		return err
	}
	return health.Fault(infrav1.TenantIDConflictReason, "%s", idTaken).After(requeue.ForUser)
}

// idInUse reports whether another NestedCluster runs a tenant with this tenantID, perhaps in a team's own super cluster.
func idInUse(ctx context.Context, s *scope.Tenant) (bool, error) {
	var others infrav1.NestedClusterList
	if err := s.Client.List(ctx, &others, client.MatchingFields{watch.ByTenant: s.NestedCluster.Spec.TenantID}, client.UnsafeDisableDeepCopy, undecodable.Skip); err != nil {
		return false, fmt.Errorf("listing the NestedClusters of this tenantID: %w", err)
	}
	return slices.ContainsFunc(others.Items, func(other infrav1.NestedCluster) bool {
		return client.ObjectKeyFromObject(&other) != client.ObjectKeyFromObject(s.NestedCluster) && other.Status.Initialization.Provisioned != nil
	}), nil
}

// admitEndpoint returns nil if the tenant may have its endpoint at this address. What was allowed once stays allowed.
func admitEndpoint(ctx context.Context, s *scope.Tenant, address clusterv1.APIEndpoint) error {
	endpoint := s.NestedCluster.Spec.Endpoint
	claim := host.NewHostClaim(endpoint, address)
	// The team may have given the host name of retained data to another of its tenants.
	awaitsAdoption := s.NeedsAdoption() && s.Namespace.Annotations[infrav1.RetainedAnnotation] != ""
	if endpoint.Type == infrav1.EndpointClusterIP || claim.AdmittedIn(s.Namespace) && !awaitsAdoption {
		return nil
	}
	if s.Namespace.Annotations[infrav1.AdmittedAnnotation] == "" { // the first release kept no record
		if exposed, err := s.Host().ExposedAs(ctx, endpoint, address.Host); err != nil {
			return err
		} else if exposed {
			return s.Host().Admit(ctx, s.Namespace, claim)
		}
	}

	var problems []policy.Problem
	if !claim.HeldBy(s.Namespace) {
		problems = s.Policy.CheckEndpoint(endpoint, address.Host)
	}
	if !claim.AdmittedIn(s.Namespace) {
		problems = append(problems, s.Policy.CheckAnnotations(endpoint.Annotations, address.Host)...)
	}
	if len(problems) > 0 {
		return refusal(problems)
	}
	return s.WithLock("host/"+claim.Host, func() error {
		if taken, err := s.Host().HostTaken(ctx, claim, knownSuperClusters(s, s.Super.APIReader)...); err != nil {
			return err
		} else if taken && (awaitsAdoption || !claim.HeldBy(s.Namespace)) {
			return refusal([]policy.Problem{hostTaken}).After(requeue.ForUser)
		}
		return s.Host().Admit(ctx, s.Namespace, claim)
	})
}

// knownSuperClusters returns own, a reader of the tenant's super cluster, with the caches of the operator's other ones.
func knownSuperClusters(s *scope.Tenant, own client.Reader) []client.Reader {
	readers := []client.Reader{own}
	for _, cluster := range append(s.Remotes.Registered(), s.Local) {
		if cluster != s.Super {
			readers = append(readers, cluster.Client)
		}
	}
	return readers
}

func refusal(problems []policy.Problem) *health.Finding {
	return health.Fault(infrav1.InvalidConfigurationReason, "%s", lines(problems))
}

func lines(problems []policy.Problem) string {
	var texts []string
	for _, problem := range problems {
		if text := problem.String(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

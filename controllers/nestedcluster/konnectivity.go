package nestedcluster

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	capicache "sigs.k8s.io/cluster-api/util/cache"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/replica"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

// connectivityPeriod is how soon a changed DNS record is followed, and a change by the tenant's administrator undone.
const connectivityPeriod = time.Minute

// connectivityCache remembers how the last write to each tenant with external workers went, so that the tenant is not
// dialled at each of its many events.
type connectivityCache struct {
	capicache.Cache[connectivityResult]
}

type connectivityResult struct {
	nestedCluster types.UID
	// inputs changes with all that the tenant is to be given, except for what DNS answers.
	inputs  string
	until   time.Time
	outcome error
}

func (r connectivityResult) Key() string { return string(r.nestedCluster) }

func newConnectivityCache(ctx context.Context) connectivityCache {
	return connectivityCache{capicache.New[connectivityResult](ctx, connectivityPeriod)}
}

// reconcileExternalWorkers keeps what lets external workers and the control plane reach each other, and sets the
// condition WorkersCanJoin.
func (c connectivityCache) reconcileExternalWorkers(ctx context.Context, s *scope.Tenant) (ctrl.Result, error) {
	if s.NestedCluster.Spec.Workers.Type != infrav1.WorkersExternal {
		return ctrl.Result{}, nil
	}
	outcome := requeue.Gravest(c.ensureKonnectivityAndEndpoints(ctx, s), workerInfrastructureOf(s).ensure(ctx))
	return report.Auxiliary(s.NestedCluster, infrav1.WorkersCanJoinCondition, outcome, connectivityPeriod)
}

func (c connectivityCache) ensureKonnectivityAndEndpoints(ctx context.Context, s *scope.Tenant) error {
	r, err := awaitServingReplica(ctx, s)
	if err != nil {
		return err
	}
	if err := scope.CheckWorkersType(s, r); err != nil {
		return err
	}
	agents, serversErr := ensureKonnectivityServers(ctx, s, r) // a fault of the servers must not hold up the tenant's objects
	nested, now := s.NestedCluster, s.Clock.Now()
	inputs := fmt.Sprint(nested.Generation, agents, r.Name(), nested.Annotations[infrav1.HandledRestoresAnnotation])
	last, found := c.Has(string(nested.UID))
	if !found || last.inputs != inputs || !now.Before(last.until) {
		outcome := ensureAgentsAndEndpoints(ctx, s, r, agents)
		last = connectivityResult{nestedCluster: nested.UID, inputs: inputs, until: now.Add(validFor(outcome)), outcome: outcome}
		c.Add(last)
	}
	if last.outcome != nil {
		return last.outcome
	}
	return serversErr
}

// validFor returns how long an outcome stands. That is a little less than the time until the pass which it asks for.
func validFor(outcome error) time.Duration {
	period := connectivityPeriod
	if finding := health.AsFinding(outcome); finding != nil {
		period = finding.Recheck
	} else if outcome != nil {
		period = 0
	}
	return period - period/10
}

// ensureAgentsAndEndpoints gives the tenant the konnectivity agents, and the endpoints of its Service named kubernetes.
func ensureAgentsAndEndpoints(ctx context.Context, s *scope.Tenant, r *host.Replica, agents phases.Agents) error {
	addresses, resolveErr := resolveAPI(ctx, s, r)
	connectivity := phases.WorkerConnectivity{APIAddresses: addresses, APIPort: s.NestedCluster.Spec.ControlPlaneEndpoint.Port, Agents: agents}
	if err := replica.WithWorkloadClient(ctx, s, connectivity.Ensure); err != nil {
		return health.Waiting(infrav1.StartingReason, "Waiting for the tenant's API: %s", err).After(requeue.ForStartup)
	}
	return resolveErr
}

// ensureKonnectivityServers runs the servers, and returns what their agents need, or the zero value if that is not known.
func ensureKonnectivityServers(ctx context.Context, s *scope.Tenant, beside *host.Replica) (phases.Agents, error) {
	spec := s.NestedCluster.Spec
	image := spec.Workers.External.Konnectivity.ServerImage
	admitted, err := host.Admitted(ctx, s.Host(), names.Konnectivity, image) // a new policy must not stop the servers that run
	if err != nil {
		return phases.Agents{}, err
	}
	in := podrender.Input{NestedCluster: s.NestedCluster, ImageMirror: s.ImageMirror, Policy: &s.Policy, Admitted: admitted}
	servers, agentImage, err := podrender.Konnectivity(in, beside.Rendered.ControllersPod)
	if err != nil {
		return phases.Agents{}, health.Fault(infrav1.InvalidConfigurationReason, "%s", err)
	}
	host.MarkAdmitted(servers.Service, image)
	port, err := s.Host().ExposeKonnectivity(ctx, spec.Endpoint.Type, spec.Workers.External.Konnectivity.Port)
	if err != nil {
		return phases.Agents{}, fmt.Errorf("spec.workers.external.konnectivity.port: %w", err)
	}
	_, err = ensureDeployment(ctx, s, servers)
	return phases.Agents{Image: agentImage, Host: spec.ControlPlaneEndpoint.Host, Port: port}, err
}

// resolveAPI returns the endpoint's addresses in the family of the tenant's Services.
func resolveAPI(ctx context.Context, s *scope.Tenant, r *host.Replica) (addresses []netip.Addr, _ error) {
	const field = "spec.workers.external.apiAddresses"
	name, texts := s.NestedCluster.Spec.ControlPlaneEndpoint.Host, s.NestedCluster.Spec.Workers.External.APIAddresses
	if len(texts) == 0 {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		var err error
		if texts, err = s.LookupHost(ctx, name); err != nil {
			return nil, health.Fault(infrav1.WaitingForEndpointReason, "The manager cannot resolve %s, so the tenant's Service named kubernetes is left as it is. "+
				"Create the DNS record, or set %s.", name, field).After(requeue.ForUser)
		}
	}
	services, _ := netip.ParseAddr(r.Rendered.Workers.DNSAddress)
	for _, text := range texts {
		if address, _ := netip.ParseAddr(text); address.IsGlobalUnicast() && address.Unmap().Is4() == services.Is4() {
			addresses = append(addresses, address.Unmap())
		}
	}
	if len(addresses) == 0 {
		return nil, health.Fault(infrav1.InvalidConfigurationReason, "%s: of %v, none is an address that workers reach in the IP family of the tenant's first service range; list one",
			field, slices.Sorted(slices.Values(texts))).After(requeue.ForUser)
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses), nil
}

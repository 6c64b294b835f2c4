package controllers

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/health"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/tenant"
)

// waysPeriod is how soon a changed DNS record is followed, and a change by the tenant's administrator undone.
const waysPeriod = time.Minute

func (s *tenantScope) externalWorkers() bool {
	return s.nestedCluster.Spec.Workers.Type == infrav1.WorkersExternal
}

// whyWorkersCannotReach is empty for an endpoint that can serve machines outside the super cluster.
func whyWorkersCannotReach(kind infrav1.EndpointType, host string) string {
	const remedy = "create the cluster with endpoint type LoadBalancer or NodePort, and a host that workers reach"
	address, err := netip.ParseAddr(host)
	name := strings.ToLower(host) + "."
	switch {
	case kind.Routed():
		return fmt.Sprintf("spec.endpoint.type: %s routes by host name, and the pods of external workers call the API by its address; %s", kind, remedy)
	case host == "" && kind == infrav1.EndpointClusterIP:
		return "spec.endpoint: external workers cannot reach a ClusterIP of the super cluster; " + remedy
	case err == nil && !address.IsGlobalUnicast(), strings.HasSuffix("."+name, ".localhost."), strings.HasSuffix(name, ".svc."), strings.HasSuffix(name, ".svc.cluster.local."):
		return fmt.Sprintf("spec.endpoint.host: %s does not lead to the super cluster from another machine; %s", host, remedy)
	}
	return ""
}

func (s *clusterScope) tendExternalWorkers(ctx context.Context) (ctrl.Result, error) {
	if !s.externalWorkers() {
		return ctrl.Result{}, nil
	}
	return s.reportAside(infrav1.WorkersCanJoinCondition, s.ensureWays(ctx), waysPeriod)
}

func (s *clusterScope) ensureWays(ctx context.Context) error {
	machine, err := s.authority(ctx)
	if err != nil {
		return err
	} else if machine.Rendered.Workers == nil {
		return health.Fault(infrav1.InvalidConfigurationReason, "spec.workers.type: machine %s was made without external workers; adopt a tenant with the type that it had", machine.NodeName())
	}
	spec := s.nestedCluster.Spec
	servers, agentImage, err := podrender.Konnectivity(podrender.Input{NestedCluster: s.nestedCluster, ImageMirror: s.ImageMirror, Limits: s.limits()}, machine.Rendered.ControllersPod)
	if err != nil {
		return health.Fault(infrav1.InvalidConfigurationReason, "%s", err)
	}
	port, err := s.host().ExposeKonnectivity(ctx, spec.Endpoint.Type, spec.Workers.External.Konnectivity.Port)
	if err != nil {
		return fmt.Errorf("spec.workers.external.konnectivity.port: %w", err)
	}
	_, serversErr := s.ensureDeployment(ctx, servers)
	// The key changes with all that the tenant is to be given, but for what DNS answers.
	key := fmt.Sprint(s.nestedCluster.Generation, port, agentImage, machine.Name())
	return cmp.Or(s.ways.do(s.nestedCluster.UID, key, s.Clock.Now(), waysPeriod, func() error {
		addresses, err := s.resolveAPI(ctx, machine)
		if err != nil {
			return err
		}
		endpoint := spec.ControlPlaneEndpoint
		ways := tenant.Ways{APIAddresses: addresses, APIPort: endpoint.Port, AgentImage: agentImage, Konnectivity: clusterv1.APIEndpoint{Host: endpoint.Host, Port: port}}
		if err := s.inTenant(ctx, func(ctx context.Context, api kubernetes.Interface) error { return ways.Ensure(ctx, api) }); err != nil {
			return health.Waiting(infrav1.StartingReason, "Waiting for the tenant's API: %s", err).After(10 * soon)
		}
		return nil
	}), serversErr)
}

// resolveAPI returns the endpoint's addresses in the family of the tenant's Services.
func (s *clusterScope) resolveAPI(ctx context.Context, machine *host.Machine) (addresses []netip.Addr, _ error) {
	const field = "spec.workers.external.apiAddresses"
	name, texts := s.nestedCluster.Spec.ControlPlaneEndpoint.Host, s.nestedCluster.Spec.Workers.External.APIAddresses
	if len(texts) == 0 {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		var err error
		if texts, err = s.LookupHost(ctx, name); err != nil {
			return nil, health.Fault(infrav1.WaitingForEndpointReason, "The manager cannot resolve %s, so the tenant's Service named kubernetes is left as it is. "+
				"Create the DNS record, or set %s.", name, field).After(slowly)
		}
	}
	services, _ := netip.ParseAddr(machine.Rendered.Workers.DNSAddress)
	for _, text := range texts {
		if address, _ := netip.ParseAddr(text); address.IsGlobalUnicast() && address.Unmap().Is4() == services.Is4() {
			addresses = append(addresses, address.Unmap())
		}
	}
	if len(addresses) == 0 {
		return nil, health.Fault(infrav1.InvalidConfigurationReason, "%s: of %v, none is an address that workers reach in the IP family of the tenant's first service range; list one",
			field, slices.Sorted(slices.Values(texts))).After(slowly)
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses), nil
}

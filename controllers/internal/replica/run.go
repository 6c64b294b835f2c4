package replica

import (
	"context"
	"errors"
	"time"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
)

// KeepRunning creates, or puts back, all that the replica's phase allows: its Service, certificates, volume and pods.
// It needs nothing but the record.
func KeepRunning(ctx context.Context, s *scope.Tenant, r *host.Replica) error {
	if r.Phase() == host.PhaseRemoved {
		return nil
	}
	pods, err := r.Pods(ctx, s.Super.Client)
	if err != nil {
		return err
	}
	if err := ensureServiceAndCerts(ctx, s, r, pods); err != nil {
		return err
	}
	if r.HasEtcd() && r.Phase() == host.PhaseRendered {
		return nil // it is not decided yet whether etcd starts empty or joins
	}
	if pods.API == nil && r.Voter { // the target of a move may have stopped it, and the cache may not know yet
		if lease, err := r.FindMoveLease(ctx, r.APIReader); err != nil {
			return err
		} else if lease != nil && lease.Holder() != "" {
			return requeue.ErrTryAgain
		}
	}
	usable, err := r.EnsureVolume(ctx)
	if usable {
		err = r.EnsureAPIPod(ctx, pods.API)
	}
	// The agent runs even without the volume, to tell the tenant of that. After a move and in an early start, clients
	// wait for the API, and controllers that start beside it would only take its CPU.
	if r.NodeRegistered && !s.MovingIn() || (r.NodeRegistered || r.Serving) && host.PodReady(pods.API) {
		err = errors.Join(err, r.EnsureControllersPod(ctx, pods.Controllers))
	}
	return err
}

// EnsureServiceAndCerts creates the replica's Service, its certificates and its agent's rights, and no volume or pod.
func EnsureServiceAndCerts(ctx context.Context, s *scope.Machine) error {
	return withRenderedFiles(ctx, s, func() error { return ensureServiceAndCerts(ctx, s.Tenant, s.Replica, host.Pods{}) })
}

// newServiceAge is how long a Service counts as new. One that was made again has another address, which the
// certificates must name.
const newServiceAge = 15 * time.Second

// ensureServiceAndCerts keeps the replica's Service, its certificates and its agent's rights. A ready replica costs no
// request to the super cluster.
func ensureServiceAndCerts(ctx context.Context, s *scope.Tenant, r *host.Replica, pods host.Pods) error {
	if err := r.SetAccess(ctx, r.Rendered.Access(s.NestedCluster.Spec.TenantAccess)); err != nil {
		return err
	}
	service, err := r.EnsureService(ctx)
	if err != nil {
		return err
	}
	now := s.Clock.Now()
	if fresh := now.Sub(service.CreationTimestamp.Time) < newServiceAge; fresh || !pods.Ready() || !now.Before(r.RenewAt) {
		addresses, err := scope.APIAddresses(ctx, s)
		if err == nil {
			err = r.EnsureSecret(ctx, service, addresses, now)
		}
		if err != nil {
			return err
		}
	}
	return r.EnsureAgentRights(ctx)
}

// Fault returns what is wrong with a replica, or nil if nothing is or if time alone should put it right.
func Fault(ctx context.Context, s *scope.Tenant, r *host.Replica) (*health.Finding, error) {
	pods, err := r.Pods(ctx, s.Super.Client)
	if err != nil {
		return nil, err
	}
	finding, err := health.Replica(ctx, r, pods)
	if finding == nil || !finding.Fault {
		return nil, err
	}
	return finding, nil
}

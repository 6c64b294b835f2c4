package replica

import (
	"context"
	"errors"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/bootstrapdata"
	"github.com/capn-provider/capn/internal/names"
)

// CheckRendersEarly returns nil if a machine that does not exist yet could be rendered before it has bootstrap data.
func CheckRendersEarly(ctx context.Context, s *scope.Machine, config bootstrapv1.KubeadmConfigSpec) error {
	_, _, err := render(ctx, s, func(ctx context.Context, s *scope.Machine) (bootstrap, error) {
		return predict(ctx, s, config, func(keys secret.Certificates) error {
			bootstrapdata.FillWithStandIns(keys)
			return nil
		})
	}, &s.Policy)
	return err
}

// Confirm renders a provisional replica's machine again once its input is final. If the result is the same, the replica
// may become a voter. If not, Confirm discards the replica, and a later pass creates another.
func Confirm(ctx context.Context, s *scope.Machine) error {
	r := s.Replica
	if r.Provisional == "" {
		return nil
	} else if r.Phase() == host.PhaseRemoved {
		return discard(ctx, s)
	}
	source, err := finalSource(ctx, s)
	if source == nil {
		return err
	}
	rendered, init, err := render(ctx, s, source, &s.Policy)
	if _, refused := errors.AsType[*InvalidError](err); refused {
		return discard(ctx, s)
	} else if health.AsFinding(err) != nil {
		return nil // the pods run on meanwhile
	} else if err != nil {
		return err
	}
	switch same, err := r.RenderedAs(ctx, rendered, init); {
	case errors.Is(err, host.ErrSecretLost):
		return nil // a later step makes it again
	case err != nil:
		return err
	case same:
		return r.MarkConfirmed(ctx)
	}
	return discard(ctx, s)
}

// finalSource returns the source that a provisional replica must agree with, or nil if there is none yet. In an early
// start, no bootstrap data comes before the machine serves, so the keys and files in the Cluster's Secrets decide.
func finalSource(ctx context.Context, s *scope.Machine) (bootstrapSource, error) {
	if hasBootstrapData(s) {
		return readBootstrapData, nil
	} else if s.Lifecycle() != scope.StartingEarly {
		return nil, nil
	}
	started, err := APIServerStarted(ctx, s.Tenant, s.Replica)
	if !started {
		return nil, err
	}
	return predictFromSecrets, nil
}

// APIServerStarted reports whether the container of the replica's API server runs.
func APIServerStarted(ctx context.Context, s *scope.Tenant, r *host.Replica) (bool, error) {
	pods, err := r.Pods(ctx, s.Super.Client)
	return host.ContainerStatus(pods.API, names.APIServer).State.Running != nil, err
}

func discard(ctx context.Context, s *scope.Machine) error {
	if s.Replica.Phase() != host.PhaseRemoved {
		ctrl.LoggerFrom(ctx).Info("Starting the machine again, because its keys or its configuration have changed since it was rendered")
	}
	if err := Remove(ctx, s.Tenant, s.Replica); err != nil {
		return err
	}
	s.Replica = nil
	return requeue.ErrTryAgain
}

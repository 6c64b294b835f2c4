package replica

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
)

// serve takes a voter to the phase Serving once its API server is up.
func serve(ctx context.Context, s *scope.Machine) error {
	r := s.Replica
	pods, err := r.Pods(ctx, s.Super.Client)
	if err != nil {
		return err
	} else if hasBootstrapData(s) && !host.PodReady(pods.API) {
		return startControllersOnceListening(ctx, s.Tenant, r, pods)
	}
	if err := markEtcdBootstrapped(ctx, s.Tenant, r); err != nil {
		return err
	}
	if !hasBootstrapData(s) {
		return serveEarly(ctx, s, pods)
	}
	return registerNode(ctx, s.Tenant, r, pods)
}

// registerNode does the rest of kubeadm init or join, and puts the API server into the endpoint.
func registerNode(ctx context.Context, s *scope.Tenant, r *host.Replica, pods host.Pods) error {
	replicas, err := s.Host().Replicas(ctx, s.Super.Client)
	if err != nil {
		return err
	}
	// A retained tenant may be adopted under another endpoint, and older machines may have published another CA.
	readdressed := r.Rendered.Workers != nil && slices.ContainsFunc(replicas, func(other *host.Replica) bool {
		return other.Rendered.Workers != nil && (other.Rendered.Workers.Server != r.Rendered.Workers.Server ||
			r.Rendered.OwnClientCAs && !bytes.Equal(other.Rendered.Workers.CA, r.Rendered.Workers.CA))
	})
	err = s.Super.Dial.API(ctx, r, func(ctx context.Context, api kubernetes.Interface) error {
		if err := phases.Initialize(ctx, api, r.Rendered.ClusterConfiguration, r.Rendered.Workers); err != nil {
			return err
		}
		if readdressed {
			if err := phases.Reconfigure(ctx, api, r.Rendered.ClusterConfiguration, r.Rendered.Workers); err != nil {
				return err
			}
		}
		if r.Rendered.Workers != nil { // a new Node is not Ready yet
			if err := phases.GuardNodes(ctx, api); err != nil && !apierrors.IsNotFound(err) { // a tenant may have turned that API off
				return err
			}
		}
		if err := phases.AddNode(ctx, api, r.Rendered.Agent.Node); err != nil {
			return err
		}
		if pods.Controllers != nil && !r.Serving {
			giveAgentTime(ctx, api, r.NodeName())
		}
		return nil
	})
	if err != nil {
		return health.Waiting(infrav1.StartingReason, "Waiting to register the Node: %s", err).After(requeue.ForProgress)
	}
	return r.MarkRegistered(ctx)
}

// markEtcdBootstrapped records that the tenant has data. It writes to the host namespace and to the NestedCluster, so
// that the mark survives the loss of either.
func markEtcdBootstrapped(ctx context.Context, s *scope.Tenant, r *host.Replica) error {
	mark := map[string]string{infrav1.EtcdBootstrappedByAnnotation: cmp.Or(s.Namespace.Annotations[infrav1.EtcdBootstrappedByAnnotation], r.NodeName())}
	return errors.Join(s.Host().Annotate(ctx, s.Namespace, mark), s.Annotate(ctx, s.NestedCluster, mark))
}

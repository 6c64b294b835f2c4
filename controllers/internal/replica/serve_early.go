package replica

import (
	"context"

	"k8s.io/client-go/kubernetes"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
)

// serveEarly lets clients reach the first machine of an early start, and gives its agent a Node. kubeadm-config must wait
// for the bootstrap data. KubeadmControlPlane would take the cluster for initialized, and that data would be for a join.
func serveEarly(ctx context.Context, s *scope.Machine, pods host.Pods) error {
	r := s.Replica
	if !r.Serving || !host.PodReady(pods.API) {
		return requeue.Gravest(r.MarkServing(ctx), awaitBootstrapData(s)) // a later pass adds the Node
	}
	err := s.Super.Dial.API(ctx, r, func(ctx context.Context, api kubernetes.Interface) error {
		return phases.AddNode(ctx, api, r.Rendered.Agent.Node)
	})
	if err != nil {
		return health.Waiting(infrav1.StartingReason, "Waiting to register the Node: %s", err).After(requeue.ForProgress)
	}
	return awaitBootstrapData(s)
}

package replica

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/names"
)

const (
	// askReadyFor is how long after its start an API server is asked whether it is ready. A slower one is short of CPU.
	askReadyFor = 10 * time.Second
	// askReadyPerPass is how long one reconciliation goes on asking.
	askReadyPerPass = 2 * time.Second
)

// readyBeforeItsProbe asks the API server of an early start whether it is ready. The pod can then be in the endpoint
// by the time that the kubelet finds it ready. Otherwise kube-proxy would see two changes, and wait a second between them.
func readyBeforeItsProbe(ctx context.Context, s *scope.Tenant, r *host.Replica, pods host.Pods) (ready bool, outcome error) {
	running := host.ContainerStatus(pods.API, names.APIServer).State.Running
	if s.Lifecycle() != scope.StartingEarly || !host.ContainerStatus(pods.API, names.Etcd).Ready || running == nil || s.Clock.Since(running.StartedAt.Time) > askReadyFor {
		return false, nil
	}
	err := s.Super.Dial.APIFor(ctx, askReadyPerPass, r, func(ctx context.Context, api kubernetes.Interface) error {
		return wait.PollUntilContextCancel(ctx, requeue.Prompt/2, true, func(ctx context.Context) (bool, error) {
			var status int
			err := api.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).StatusCode(&status).Error()
			if status == 0 { // it does not listen yet
				return false, err
			}
			return err == nil, nil
		})
	})
	if err != nil {
		return false, health.Waiting(infrav1.StartingReason, "Waiting for the API server to be ready").After(2 * requeue.Prompt)
	}
	return true, nil
}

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

package replica

import (
	"context"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/controllers/noderefutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/names"
)

// The kubelet tells only that an API server is ready, and up to a second late. So the manager asks a starting one itself.
const (
	// askFor is how long after its start an API server is asked. A slower one is short of CPU, and is left in peace.
	askFor = 15 * time.Second
	// askPerPass is how long one reconciliation waits for an answer.
	askPerPass = 2 * time.Second
	// agentTime is how long a joining machine's agent usually takes to report, once it has a Node.
	agentTime = 3 * time.Second
)

// justStarted reports whether the replica's API server has run for less than askFor.
func justStarted(s *scope.Tenant, pods host.Pods) bool {
	running := host.ContainerStatus(pods.API, names.APIServer).State.Running
	return running != nil && s.Clock.Since(running.StartedAt.Time) < askFor
}

func askReadyz(ctx context.Context, api kubernetes.Interface) rest.Result {
	return api.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx)
}

// readyz returns the status of an API server's answer, and an error only if there is none.
func readyz(ctx context.Context, api kubernetes.Interface) (status int, _ error) {
	if err := askReadyz(ctx, api).StatusCode(&status).Error(); status == 0 {
		return 0, err
	}
	return status, nil
}

func awaitAPIServer() *health.Finding {
	return health.Waiting(infrav1.StartingReason, "Waiting for the API server to be ready").After(3 * requeue.Prompt)
}

// readyBeforeItsProbe reports whether the API server of an early start is ready. The endpoint then leads to its pod
// without waiting for the kubelet.
func readyBeforeItsProbe(ctx context.Context, s *scope.Tenant, r *host.Replica, pods host.Pods) (ready bool, outcome error) {
	if s.Lifecycle() != scope.StartingEarly || !justStarted(s, pods) || !host.ContainerStatus(pods.API, names.Etcd).Ready {
		return false, nil
	}
	if s.Super.Dial.APIFor(ctx, askPerPass, r, func(ctx context.Context, api kubernetes.Interface) error {
		return wait.PollUntilContextCancel(ctx, requeue.Prompt/2, true, func(ctx context.Context) (bool, error) {
			status, err := readyz(ctx, api)
			return status == http.StatusOK, err
		})
	}) != nil {
		return false, awaitAPIServer()
	}
	return true, nil
}

// KubeadmControlPlane looks at a joining machine whenever its Machine changes, and rests for five seconds if the machine is
// not healthy yet. So the last seconds of a join have one message, and give the agent a moment to report the Node as ready.

// startControllersOnceListening creates a joining replica's controllers pod as soon as its API server answers at all, so
// that both are ready together. Controllers that started sooner would back off for longer than they had gained.
func startControllersOnceListening(ctx context.Context, s *scope.Tenant, r *host.Replica, pods host.Pods) error {
	if r.NodeRegistered || !justStarted(s, pods) {
		return nil
	}
	if pods.Controllers != nil || !host.ContainerStatus(pods.API, names.Etcd).Ready {
		return awaitAPIServer().After(requeue.ForStartup)
	}
	if s.Super.Dial.APIFor(ctx, askPerPass, r, func(ctx context.Context, api kubernetes.Interface) error {
		_, err := readyz(ctx, api)
		return err
	}) != nil {
		return awaitAPIServer()
	}
	return requeue.Gravest(r.EnsureControllersPod(ctx, nil), awaitAPIServer())
}

// giveAgentTime waits a moment for a joining machine's agent to report that its Node is ready.
func giveAgentTime(ctx context.Context, api kubernetes.Interface, name string) {
	// The join goes on whatever the outcome, and KubeadmControlPlane judges the machine's health.
	_ = wait.PollUntilContextTimeout(ctx, requeue.Prompt, agentTime, false, func(ctx context.Context) (bool, error) {
		node, err := api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		return err == nil && noderefutil.IsNodeReady(node), err
	})
}

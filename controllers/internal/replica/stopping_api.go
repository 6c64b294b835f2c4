package replica

import (
	"context"
	"errors"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
)

// followShutdownFor is a little more than the API server's shutdown delay and its grace period for watches.
const followShutdownFor = 4 * time.Second

var errPortNotSeenToClose = errors.New("the API server was not seen to close its port")

// closesPort reports whether the replica's API server is shutting down, and closes its port within followShutdownFor.
func closesPort(ctx context.Context, s *scope.Tenant, r *host.Replica) bool {
	return s.Super.Dial.APIFor(ctx, followShutdownFor, r, followShutdown) == nil
}

// followShutdown returns nil once an API server has failed /readyz and then stopped answering. It closes its port only
// after its last request has ended. No answer from the start proves nothing, since the tunnel to the pod may be at fault.
func followShutdown(ctx context.Context, api kubernetes.Interface) error {
	unready := false
	return wait.PollUntilContextCancel(ctx, requeue.Prompt, true, func(ctx context.Context) (bool, error) {
		status, err := readyz(ctx, api)
		switch {
		case status == http.StatusInternalServerError:
			unready = true
			return false, nil
		case unready && err != nil && !timedOut(ctx):
			return true, nil
		}
		return false, errPortNotSeenToClose
	})
}

// timedOut also covers the moment in which a connection has met the deadline and the context has yet to.
func timedOut(ctx context.Context) bool {
	deadline, has := ctx.Deadline()
	return ctx.Err() != nil || has && !time.Now().Before(deadline)
}

package replica

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

const (
	// followShutdownFor is a little more than the API server's shutdown delay and its grace period for watches.
	followShutdownFor = 4 * time.Second
	// answerTime bounds each request, so that a pod on a lost node does not hold up the tenant's other machines.
	answerTime = time.Second
	// finishesRequestsFirst is the provider's default. Without it, an API server closes its port while requests are running.
	finishesRequestsFirst = "--shutdown-send-retry-after=true"
)

var errPortNotSeenToClose = errors.New("the API server was not seen to close its port")

// closesPort reports whether the replica's API server is shutting down, and finishes its requests within followShutdownFor.
func closesPort(ctx context.Context, s *scope.Tenant, r *host.Replica) bool {
	return slices.Contains(host.Container(r.Rendered.APIPod, names.APIServer).Command, finishesRequestsFirst) &&
		s.Super.Dial.APIFor(ctx, followShutdownFor, r, followShutdown) == nil
}

// followShutdown returns nil once an API server has said that it is shutting down, and has then stopped answering.
// No answer from the start proves nothing, since the tunnel to the pod may be at fault.
func followShutdown(ctx context.Context, api kubernetes.Interface) error {
	shuttingDown := false
	return wait.PollUntilContextCancel(ctx, requeue.Prompt, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		var status int
		checks, err := askReadyz(ctx, api).StatusCode(&status).Raw()
		switch {
		case bytes.Contains(checks, []byte("[-]shutdown failed")):
			shuttingDown = true
			return false, nil
		case shuttingDown && status == 0 && err != nil && !timedOut(ctx):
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

package nestedcluster

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/netprobe"
	"github.com/capn-provider/capn/internal/podrender"
)

const (
	// probeTimeout leaves time for a new node and for pulling the image.
	probeTimeout = 10 * time.Minute
	// maxProbes in one super cluster make the tenants whose workloads already run wait, since an upgrade would probe them all at once.
	maxProbes = 10
)

// probePause returns how long after a verdict other than Enforced the next probe begins.
func probePause(verdict host.Verdict, started bool) time.Duration {
	switch {
	case started:
		return 24 * time.Hour
	case verdict == host.Inconclusive:
		return time.Minute
	}
	return 5 * time.Minute
}

// reconcileProbe finds out whether NetworkPolicy is enforced where the tenant's workloads run. It returns nil once that is
// shown, or need not be.
func reconcileProbe(ctx context.Context, s *scope.Tenant) error {
	last := s.Workloads().ProbeResult(s.Namespace)
	if s.Policy.TrustedTenants || last.Verdict == host.Enforced {
		return s.Host().DeleteProbe(ctx)
	}
	started, err := s.Workloads().Started(ctx)
	if err != nil {
		return err
	}
	if left := last.At.Add(probePause(last.Verdict, started)).Sub(s.Clock.Now()); left > 0 {
		return requeue.Gravest(s.Host().DeleteProbe(ctx), probing("Waiting to probe the network again").After(left))
	}
	err = runProbe(ctx, s, started)
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
		return err
	} else if started {
		return endProbe(ctx, s, host.Inconclusive, err.Error())
	}
	// A new namespace refuses pods until it has its ServiceAccount, and its quota a status.
	return health.Fault(infrav1.RefusedBySuperClusterReason, "The probe of NetworkPolicy cannot start: %s", err).After(requeue.ForStartup)
}

// runProbe takes the probe's next step: it starts the server, then the client, and stores what that has found.
func runProbe(ctx context.Context, s *scope.Tenant, started bool) error {
	server, serverErr := s.Host().FindProbePod(ctx, names.ProbeServer)
	caller, callerErr := s.Host().FindProbePod(ctx, names.ProbeClient)
	if err := errors.Join(serverErr, callerErr); err != nil {
		return err
	}
	switch {
	case server == nil && caller == nil:
		return beginProbe(ctx, s, started)
	case server == nil || !server.DeletionTimestamp.IsZero() || !host.IsProbeServer(server, probePod(s, names.ProbeServer)),
		caller != nil && (!caller.DeletionTimestamp.IsZero() || !metav1.IsControlledBy(caller, server)):
		return requeue.Gravest(s.Host().StopProbePods(ctx), probing("Waiting for the pods of an earlier probe to stop"))
	case server.Status.Phase == corev1.PodFailed || server.Status.Phase == corev1.PodSucceeded:
		return endProbe(ctx, s, host.Inconclusive, whyEnded(server, names.ProbeServer))
	}
	if err := s.Host().EnsureProbePolicies(ctx); err != nil {
		return err
	}
	switch ended := host.ContainerStatus(caller, names.ProbeClient).State.Terminated; {
	case server.Status.Phase != corev1.PodRunning || server.Status.PodIP == "":
		return awaitProbePod(ctx, s, server, server)
	case caller == nil:
		return requeue.Gravest(s.Host().CreateProbeClient(ctx, probePod(s, names.ProbeClient), server), probeRunning())
	case ended != nil && ended.ExitCode == 0:
		return endProbe(ctx, s, host.Enforced, "")
	case ended != nil && ended.ExitCode == netprobe.NotEnforcedExitCode:
		return endProbe(ctx, s, host.NotEnforced, "")
	case ended != nil || caller.Status.Phase == corev1.PodFailed:
		return endProbe(ctx, s, host.Inconclusive, whyEnded(caller, names.ProbeClient))
	}
	return awaitProbePod(ctx, s, caller, server)
}

func beginProbe(ctx context.Context, s *scope.Tenant, started bool) error {
	if started {
		if running, err := s.Host().ProbesSince(ctx, s.Clock.Now().Add(-probeTimeout)); err != nil {
			return err
		} else if running >= maxProbes {
			return probing("Waiting for other tenants' probes to end").After(wait.Jitter(requeue.ForUser, 4))
		}
	}
	if err := scope.CopyOperatorPullSecrets(ctx, s); err != nil {
		return err
	}
	return requeue.Gravest(s.Host().CreateProbeServer(ctx, probePod(s, names.ProbeServer)), probeRunning())
}

// awaitProbePod says what keeps a pod from running, and gives the probe up after probeTimeout.
func awaitProbePod(ctx context.Context, s *scope.Tenant, pod, server *corev1.Pod) error {
	finding := probeRunning()
	if pod.Status.Phase == corev1.PodPending {
		cause, err := health.Pod(ctx, s.Host(), pod, pod)
		if err != nil {
			return err
		} else if cause != nil {
			finding.Message, finding.Fault = finding.Message+". "+cause.Message, cause.Fault
		}
	}
	if s.Clock.Since(server.CreationTimestamp.Time) > probeTimeout {
		return endProbe(ctx, s, host.Inconclusive, "It took too long. "+finding.Message)
	}
	return finding
}

// endProbe stores the verdict. The pods stay until a pass finds it in the cache, which would otherwise begin another probe.
func endProbe(ctx context.Context, s *scope.Tenant, verdict host.Verdict, why string) error {
	result := host.ProbeResult{Verdict: verdict, At: metav1.NewTime(s.Clock.Now()), Why: report.Head(why, report.MaxNote)}
	return requeue.Gravest(s.Workloads().SetProbeResult(ctx, s.Namespace, result), requeue.ErrTryAgain)
}

func probePod(s *scope.Tenant, kind string) *corev1.Pod {
	pod := podrender.ProbePod(s.NestedCluster, kind, s.Policy.Workloads.Placement.Placement, s.AgentImage)
	s.Host().Identity.Apply(pod)
	return pod
}

func whyEnded(pod *corev1.Pod, container string) string {
	if ended := host.ContainerStatus(pod, container).State.Terminated; ended != nil && ended.Message != "" {
		return "Pod " + pod.Name + " has ended with: " + ended.Message
	}
	return "Pod " + pod.Name + " has ended early"
}

func probeRunning() *health.Finding {
	return probing("Workloads start once a probe has shown that NetworkPolicy is enforced")
}

func probing(message string) *health.Finding {
	return health.Waiting(infrav1.ProbingNetworkReason, "%s", message).After(requeue.ForUser)
}

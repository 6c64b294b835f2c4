package health

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

const (
	// noPeers is how etcd ends when its volume is empty and its initial cluster names nobody to copy from.
	noPeers = "cannot fetch cluster info from peer urls"
	// crashMargin is by how much a run must outlast the one that failed, for that failure to be over.
	crashMargin = 10 * time.Second
)

// failure explains why a container fails. It returns the same finding through all the states of a crash loop, and nil once
// the container has got past it.
func failure(r *host.Replica, pod client.ObjectKey, status corev1.ContainerStatus, now time.Time) *Finding {
	if status.State.Running != nil && ptr.Deref(status.Started, false) {
		return nil
	}
	if host.AwaitsPromotion(status) {
		return Waiting(infrav1.JoiningEtcdReason, "The API server of pod %s starts once its etcd member has been promoted", pod)
	}
	if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" && waiting.Reason != "CrashLoopBackOff" {
		return Fault(infrav1.ContainerFailedReason, "Container %s of pod %s cannot start: %s", status.Name, pod, withoutBackOff(waiting.Message))
	}
	exit := status.State.Terminated
	if exit == nil {
		exit = status.LastTerminationState.Terminated
	}
	if exit == nil || status.Ready { // an init container is ready when it has done its work
		return nil
	}

	var recheck time.Duration
	if running := status.State.Running; running != nil && !running.StartedAt.IsZero() {
		if recheck = running.StartedAt.Add(runTime(exit) + crashMargin).Sub(now); recheck <= 0 {
			return nil
		}
	}

	log := secrets.ReplaceAllString(exit.Message, "[redacted]")
	// Some network plugins let a new pod through to the other members only a second after its etcd has first asked them.
	if status.Name == names.Etcd && !r.NodeRegistered && status.RestartCount <= 1 && strings.Contains(log, noPeers) {
		return Waiting(infrav1.JoiningEtcdReason, "Waiting for the etcd of pod %s to reach the other members", pod).After(eventPoll)
	}
	finding := Fault(infrav1.ContainerFailedReason, "Container %s of pod %s exited with code %d (%s)", status.Name, pod, exit.ExitCode, exit.Reason)
	if status.Name == names.Etcd && r.Voter && strings.Contains(log, noPeers) {
		finding = Fault(infrav1.VolumeEmptyReason, "Volume %s/%s has lost this machine's etcd data, and etcd will not start empty. %s "+
			"Otherwise give the NestedMachine the annotation %s, delete the api pod, put the data back in place of the member directory, and remove the annotation.",
			r.Namespace, r.Name(), lostDataRemedy, clusterv1.PausedAnnotation)
	} else if cause := cause(log); cause != "" && !killed(exit) {
		finding.Message += ": " + cause
	}
	finding.Log = log
	return finding.After(recheck)
}

// runTime returns how long a container ran, which is zero if it never started.
func runTime(exit *corev1.ContainerStateTerminated) time.Duration {
	if exit.StartedAt.Unix() <= 0 || exit.FinishedAt.Before(&exit.StartedAt) {
		return 0
	}
	return exit.FinishedAt.Sub(exit.StartedAt.Time)
}

// killed reports whether a signal ended the container, so that its log does not say why. The code is then 128 plus the signal.
func killed(exit *corev1.ContainerStateTerminated) bool {
	return exit.ExitCode == 128+int32(syscall.SIGKILL) || exit.ExitCode == 128+int32(syscall.SIGTERM)
}

var (
	// secrets matches PEM blocks, even cut ones, JSON web tokens and bootstrap tokens.
	secrets = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*-----.*?(-----END [A-Z ]*-----|$)|(?m:^[A-Za-z0-9+/=]{40,}$)|eyJ[\w-]{8,}\.[\w.-]+|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
	// fatal matches the lines in which the five programs say why they stop.
	fatal = regexp.MustCompile(`^(Error|error|panic|F\d{4} |flag provided but|invalid (boolean )?value)|"command failed"|"level":"(fatal|panic)"|[Ll]eaderelection lost`)
	// routine matches the lines that a program logs and goes on.
	routine    = regexp.MustCompile(`^[IW]\d{4} |"level":"(debug|info|warn)"|^\s`)
	klogHeader = regexp.MustCompile(`^[IWEF]\d{4} [\d:.]+ +\d+ [^ ]+\] `)
	backOff    = regexp.MustCompile(`^Back-off pulling image "[^"]*": \w+: `)
)

// withoutBackOff makes the two messages between which a failing pull alternates the same.
func withoutBackOff(message string) string { return backOff.ReplaceAllString(message, "") }

// cause picks the line of a log that explains the exit, if there is one, and drops its timestamp.
func cause(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	line := lines[len(lines)-1]
	if routine.MatchString(line) {
		line = ""
	}
	for _, candidate := range slices.Backward(lines) {
		if fatal.MatchString(candidate) {
			line = candidate
			break
		}
	}
	var entry struct{ Msg, Error string } // etcd logs JSON
	if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg != "" {
		return strings.TrimSuffix(entry.Msg+": "+entry.Error, ": ")
	}
	return klogHeader.ReplaceAllString(line, "")
}

package health

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// noPeers is how etcd ends when its volume is empty and its initial cluster names nobody to copy from.
const noPeers = "cannot fetch cluster info from peer urls"

// failure gives the same finding through all the states of a crash loop.
func failure(m *host.Machine, pod client.ObjectKey, status corev1.ContainerStatus) *Finding {
	if status.State.Running != nil && ptr.Deref(status.Started, false) {
		return nil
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

	log := secrets.ReplaceAllString(exit.Message, "[redacted]")
	finding := Fault(infrav1.ContainerFailedReason, "Container %s of pod %s exited with code %d (%s)", status.Name, pod, exit.ExitCode, exit.Reason)
	if status.Name == names.Etcd && m.Joined && strings.Contains(log, noPeers) {
		finding = Fault(infrav1.VolumeEmptyReason, "Volume %s/%s has lost this machine's etcd data, and etcd will not start empty. %s "+
			"Otherwise pause the Cluster, delete the api pod, put the data back in place of the member directory, and unpause.", m.Namespace, m.Name(), lostDataRemedy)
	} else if cause := cause(log); cause != "" {
		finding.Message += ": " + cause
	}
	finding.Log = log
	return finding
}

var (
	// secrets matches PEM blocks, even cut ones, JSON web tokens and bootstrap tokens.
	secrets = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*-----.*?(-----END [A-Z ]*-----|$)|(?m:^[A-Za-z0-9+/=]{40,}$)|eyJ[\w-]{8,}\.[\w.-]+|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
	// fatal matches the lines in which the five programs say why they stop.
	fatal      = regexp.MustCompile(`^(Error|error|panic|F\d{4} |flag provided but|invalid (boolean )?value)|"command failed"|"level":"(fatal|panic)"`)
	klogHeader = regexp.MustCompile(`^[IWEF]\d{4} [\d:.]+ +\d+ [^ ]+\] `)
	backOff    = regexp.MustCompile(`^Back-off pulling image "[^"]*": \w+: `)
)

// withoutBackOff makes the two messages between which a failing pull alternates the same.
func withoutBackOff(message string) string { return backOff.ReplaceAllString(message, "") }

// cause picks the line of a log that explains the exit, and drops its timestamp.
func cause(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	line := lines[len(lines)-1]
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

package health

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

func failureOf(status corev1.ContainerStatus) *Finding {
	status.Name = "c"
	return failure(&host.Replica{}, client.ObjectKey{Namespace: "ns", Name: "p"}, status, time.Now())
}

func exited(log string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: log}}
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func TestCauseIsTheProgramsOwnErrorWithoutItsTime(t *testing.T) {
	for log, want := range map[string]string{
		"W1225 10:00:00.000001       1 a.go:1] hm\nError: unknown flag: --x\n":          "Error: unknown flag: --x",
		"flag provided but not defined: -x\nUsage:\n\n  etcd [flags]\n":                 "flag provided but not defined: -x",
		`E1225 10:00:00.000001       1 run.go:72] "command failed" err="no file"`:       `"command failed" err="no file"`,
		`{"level":"fatal","ts":"2026-12-25T10:00:00Z","msg":"failed","error":"bad db"}`: "failed: bad db",
		"": "",
	} {
		assert.Equal(t, want, cause(log))
	}
}

func TestCrashLoopKeepsOneMessage(t *testing.T) {
	crash := exited("Error: boom")
	for _, status := range []corev1.ContainerStatus{
		{State: crash},
		{State: waiting("CrashLoopBackOff", "back-off 10s"), LastTerminationState: crash},
		{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, LastTerminationState: crash},
	} {
		assert.Equal(t, "Container c of pod ns/p exited with code 1 (Error): Error: boom", failureOf(status).Message)
	}
	assert.Nil(t, failureOf(corev1.ContainerStatus{
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, Started: new(true), LastTerminationState: crash,
	}), "a crash that it recovered from")
}

func TestUnrelatedLinesAreNotQuoted(t *testing.T) {
	const (
		routine = "I1225 10:00:00.000001       1 controller.go:1] \"Shutting down\"\n"
		failed  = "Container c of pod ns/p exited with code 1 (Error)"
	)
	killed := exited("E1225 10:00:00.000001       1 reflector.go:1] \"Failed to watch\"\n")
	killed.Terminated.ExitCode, killed.Terminated.Reason = 137, "OOMKilled"
	for want, state := range map[string]corev1.ContainerState{
		failed:                             exited(routine),
		failed + `: "leaderelection lost"`: exited("E1225 10:00:00.000001       1 controllermanager.go:1] \"leaderelection lost\"\n" + routine),
		failed + ": exec format error":     exited("exec format error"),
		"Container c of pod ns/p exited with code 137 (OOMKilled)": killed,
	} {
		assert.Equal(t, want, failureOf(corev1.ContainerStatus{State: state}).Message)
	}
}

func TestFailureIsOverOnceARunHasOutlastedIt(t *testing.T) {
	crash := exited("Error: boom")
	crash.Terminated.StartedAt, crash.Terminated.FinishedAt = metav1.Unix(100, 0), metav1.Unix(120, 0)
	runningFor := func(d time.Duration) *Finding {
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(-d))}
		return failureOf(corev1.ContainerStatus{State: corev1.ContainerState{Running: running}, LastTerminationState: crash})
	}

	assert.Nil(t, runningFor(time.Minute))
	young := runningFor(15 * time.Second)
	require.NotNil(t, young, "it may yet fail as it did")
	assert.InDelta(t, 15, young.Recheck.Seconds(), 5, "no watch reports that the time is up")
}

func TestAPIServerThatAwaitsThePromotionIsNoFault(t *testing.T) {
	finding := failureOf(corev1.ContainerStatus{State: waiting("CreateContainerConfigError", "couldn't find key etcd-member-is-promoted in ConfigMap host/m")})

	assert.False(t, finding.Fault)
	assert.Contains(t, finding.Message, "has been promoted")
}

func TestJoiningEtcdThatFirstFoundNoPeerIsNoFault(t *testing.T) {
	status := corev1.ContainerStatus{
		Name: names.Etcd, RestartCount: 1, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, LastTerminationState: exited(noPeers),
	}
	joining := &host.Replica{State: host.State{Voter: true}}

	assert.False(t, failure(joining, client.ObjectKey{}, status, time.Now()).Fault)
	status.RestartCount = 2
	assert.True(t, failure(&host.Replica{}, client.ObjectKey{}, status, time.Now()).Fault)
}

func TestFailingPullKeepsOneMessage(t *testing.T) {
	assert.Equal(t,
		failureOf(corev1.ContainerStatus{State: waiting("ErrImagePull", "not found")}),
		failureOf(corev1.ContainerStatus{State: waiting("ImagePullBackOff", `Back-off pulling image "x": ErrImagePull: not found`)}))
}

func TestKeysAndTokensAreLeftOut(t *testing.T) {
	for _, log := range []string{
		"Error: bad -----BEGIN EC PRIVATE KEY-----\nsecret\n-----END EC PRIVATE KEY-----",
		"Error: cut short -----BEGIN EC PRIVATE KEY-----\nsecret",
		"secretAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n-----END EC PRIVATE KEY-----",
		"Error: token eyJhbGciOiJSUzI1NiJ9.secret.secret is bad",
		"Error: token secret.0123456789abcdef is bad",
	} {
		finding := failureOf(corev1.ContainerStatus{State: exited(log)})

		require.Contains(t, finding.Log, "[redacted]")
		assert.NotContains(t, finding.Message+finding.Log, "secret")
	}
}

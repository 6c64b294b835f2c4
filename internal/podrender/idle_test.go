package podrender_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capn-provider/capn/internal/podrender"
)

func TestLeasesAreLongerUnlessTheUserHasChosen(t *testing.T) {
	longer := []string{"--leader-elect-lease-duration=30s", "--leader-elect-renew-deadline=25s", "--leader-elect-retry-period=5s"}
	const config = "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, " +
		"clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}, leaderElection: {leaseDuration: 20s}}"
	for scheduler, want := range map[string][]string{
		"{}": longer,
		"{extraArgs: [{name: leader-elect-lease-duration, value: 20s}]}":                                                              {"--leader-elect-lease-duration=20s"},
		"{extraArgs: [{name: config, value: /etc/s.yaml}], extraVolumes: [{name: s, hostPath: /etc/s.yaml, mountPath: /etc/s.yaml}]}": {},
	} {
		machine := render(t, "clusterConfiguration: {scheduler: "+scheduler+"}", withFile("/etc/s.yaml", config))
		times := func(name string) []string {
			return slices.DeleteFunc(slices.Clone(container(t, machine, name).Command), func(word string) bool { return !strings.HasPrefix(word, "--leader-elect-") })
		}

		assert.Equal(t, want, times("kube-scheduler"), scheduler)
		assert.Equal(t, longer, times("kube-controller-manager"), scheduler)
	}
}

func TestReadinessIsProbedLessOftenUnlessAPatchCountsOnKubeadms(t *testing.T) {
	for patch, want := range map[string]struct {
		startupPath string
		seconds     int32
	}{
		"args: [--v=2]":                             {"/readyz", 5},
		"startupProbe: {failureThreshold: 60}":      {"/readyz", 5},
		"startupProbe: {httpGet: {path: /healthz}}": {"/healthz", 1},
		"readinessProbe: {failureThreshold: 30}":    {"/livez", 1},
		"readinessProbe: {periodSeconds: 20}":       {"/livez", 20},
	} {
		api := container(t, render(t, "{}", withContainerPatch("kube-apiserver", patch)), "kube-apiserver")

		assert.Equal(t, want.startupPath, api.StartupProbe.HTTPGet.Path, patch)
		assert.Equal(t, want.seconds, api.ReadinessProbe.PeriodSeconds, patch)
	}
	for _, name := range []string{"etcd", "kube-scheduler"} {
		assert.Equal(t, "/livez", container(t, render(t, "{}"), name).StartupProbe.HTTPGet.Path, "%s may wait for long until it is ready", name)
	}
}

func TestEtcdReportsProgressRarelyIfTheAPIServerCanAskForIt(t *testing.T) {
	for config, want := range map[string]string{
		"{}":                                    "60s",
		"{etcd: {local: {imageTag: 3.5.13-0}}}": "60s",
		"{etcd: {local: {imageTag: 3.5.12-0}}}": "5s",
		"{apiServer: {extraArgs: [{name: feature-gates, value: 'A=false,ConsistentListFromCache=true'}]}}": "60s",
		"{apiServer: {extraArgs: [{name: feature-gates, value: 'A=true,ConsistentListFromCache=false'}]}}": "5s",
	} {
		command := container(t, render(t, "clusterConfiguration: "+config), "etcd").Command

		assert.Contains(t, strings.Join(command, " "), "watch-progress-notify-interval="+want, config)
	}
}

func TestEtcdCommitsLessOftenUnlessTheUserHasChosen(t *testing.T) {
	for local, want := range map[string][]string{
		"{}": {"--backend-batch-interval=500ms"},
		"{extraArgs: [{name: backend-batch-interval, value: 1s}]}":      {"--backend-batch-interval=1s"},
		"{extraEnvs: [{name: ETCD_BACKEND_BATCH_INTERVAL, value: 1s}]}": {},
	} {
		command := container(t, render(t, "clusterConfiguration: {etcd: {local: "+local+"}}"), "etcd").Command

		assert.Equal(t, want, slices.DeleteFunc(command, func(word string) bool { return !strings.HasPrefix(word, "--backend-batch") }), local)
	}
}

func TestControllersGetOneCoreUnlessTheUserAsksForMore(t *testing.T) {
	cores := func(machine *podrender.Machine, name string) (values []string) {
		for _, variable := range container(t, machine, name).Env {
			if variable.Name == "GOMAXPROCS" {
				values = append(values, variable.Value)
			}
		}
		return values
	}
	for patch, want := range map[string][]string{
		"args: [--v=2]":                         {"1"},
		"resources: {limits: {cpu: 1}}":         {"1"},
		"resources: {limits: {cpu: 1500m}}":     nil,
		"resources: {requests: {cpu: 2}}":       nil,
		"env: [{name: GOMAXPROCS, value: '4'}]": {"4"},
	} {
		machine := render(t, "{}", withContainerPatch("kube-scheduler", patch))

		assert.Equal(t, want, cores(machine, "kube-scheduler"), patch)
		assert.Equal(t, []string{"1"}, cores(machine, "kube-controller-manager"), patch)
		assert.Empty(t, append(cores(machine, "etcd"), cores(machine, "kube-apiserver")...), "writes may use every core")
	}
}

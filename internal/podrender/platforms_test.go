package podrender_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

func TestCoreDNSIsKubeadmsAndKeepsItsPathInAMirror(t *testing.T) {
	for version, tag := range map[string]string{"v1.31.0": "v1.12.1", "v1.34.0": "v1.12.1", "v1.35.0": "v1.13.1", "v1.36.0": "v1.14.2", "v1.37.0": "v1.14.6"} {
		images, err := podrender.Images(version, "cache.example", "example.com/capn:v1")

		require.NoError(t, err)
		assert.Contains(t, images, "cache.example/coredns/coredns:"+tag)
	}
}

func TestOnlyAMachineWithARuntimeClassHasARelay(t *testing.T) {
	sandboxed := render(t, "", func(in *podrender.Input) { in.Settings.Placement.RuntimeClassName = "gvisor" })

	assert.Equal(t, "example.com/capn:v1", container(t, sandboxed, names.Relay).Image)
	assert.Len(t, render(t, "").APIPod.Spec.Containers, 2)
}

func TestSchedulerAsksVirtualNodesForNoFeatures(t *testing.T) {
	for version, disabled := range map[string]bool{"v1.35.0": false, "v1.36.0": true} {
		config := render(t, "", withVirtualWorkers, withVersion(version)).Files["scheduler.yaml"]

		assert.Equal(t, disabled, bytes.Contains(config, []byte("NodeDeclaredFeatures")), version)
	}
}

func TestMachineWithoutAFailureDomainPrefersAZoneOfItsOwn(t *testing.T) {
	for domain, prefers := range map[string]bool{"": true, "a": false} {
		pod := render(t, "", func(in *podrender.Input) { in.Machine.Spec.FailureDomain = domain }).APIPod

		assert.Equal(t, prefers, strings.Contains(pod.Spec.Affinity.PodAntiAffinity.String(), corev1.LabelTopologyZone), domain)
	}
}

package story

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/clientcmd"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// A Milestone is something that happens to an object.
type Milestone string

// The milestones of a Cluster, a NestedCluster, a control plane, a Machine, a NestedMachine and a pod.
const (
	Provisioned            Milestone = "provisioned"
	Connected              Milestone = "connected"
	MachineCreated         Milestone = "machine created"
	Registered             Milestone = "registered"
	MachineReady           Milestone = "machine ready"
	Available              Milestone = "available"
	BootstrapData          Milestone = "bootstrap data"
	Deleting               Milestone = "deleting"
	Drained                Milestone = "drained"
	Gone                   Milestone = "gone"
	InfrastructureDeleting Milestone = "infrastructure deleting"
	InfrastructureGone     Milestone = "infrastructure gone"
	PodCreated             Milestone = "created"
	PodScheduled           Milestone = "scheduled"
	PodReady               Milestone = "ready"
	PodServing             Milestone = "serving"
)

// Timeline has when a watch first showed each milestone. The objects' own timestamps are only to the second.
type Timeline struct {
	sandbox *sandbox.Sandbox
	times   sync.Map
	// started has the pods' first status in which etcd runs.
	started sync.Map
}

// Record watches until the story ends.
func Record(t *testing.T, n *Tenant) *Timeline {
	config, err := clientcmd.BuildConfigFromFlags("", n.Sandbox.Kubeconfig())
	require.NoError(t, err)
	api, err := client.NewWithWatch(config, client.Options{Scheme: n.Scheme()})
	require.NoError(t, err)
	line := &Timeline{sandbox: n.Sandbox}
	for _, kind := range []client.ObjectList{
		&clusterv1.ClusterList{}, &infrav1.NestedClusterList{}, &controlplanev1.KubeadmControlPlaneList{}, &clusterv1.MachineList{}, &infrav1.NestedMachineList{}, &corev1.PodList{},
	} {
		events, err := api.Watch(t.Context(), kind)
		require.NoError(t, err)
		go func() {
			for event := range events.ResultChan() {
				if object, ok := event.Object.(client.Object); ok && strings.Contains(object.GetNamespace(), n.Namespace) {
					line.note(object, event.Type == watch.Deleted)
				}
			}
		}()
	}
	return line
}

func (l *Timeline) note(object client.Object, gone bool) {
	deleting := object.GetDeletionTimestamp() != nil
	var reached map[Milestone]bool
	switch o := object.(type) {
	case *clusterv1.Cluster:
		reached = map[Milestone]bool{Connected: conditions.IsTrue(o, clusterv1.ClusterRemoteConnectionProbeCondition)}
	case *infrav1.NestedCluster:
		reached = map[Milestone]bool{Provisioned: o.Status.Initialization.Provisioned != nil}
	case *controlplanev1.KubeadmControlPlane:
		reached = map[Milestone]bool{Available: conditions.IsTrue(o, clusterv1.AvailableCondition)}
	case *clusterv1.Machine:
		reached = map[Milestone]bool{
			MachineCreated: true, BootstrapData: o.Spec.Bootstrap.DataSecretName != nil, MachineReady: conditions.IsTrue(o, clusterv1.MachineReadyCondition),
			Deleting: deleting, Drained: deleting && o.Annotations[infrav1.DrainHookAnnotation] == "", Gone: gone,
		}
	case *infrav1.NestedMachine:
		reached = map[Milestone]bool{Registered: o.Spec.ProviderID != "", InfrastructureDeleting: deleting, InfrastructureGone: gone}
	case *corev1.Pod:
		reached = map[Milestone]bool{PodCreated: true, PodScheduled: o.Spec.NodeName != "", PodReady: host.PodReady(o), PodServing: o.Labels[infrav1.ServingLabel] != ""}
		if host.ContainerStatus(o, names.Etcd).State.Running != nil {
			l.started.LoadOrStore(o.Name, o)
		}
	}
	for milestone, yes := range reached {
		if yes {
			l.times.LoadOrStore(string(milestone)+" "+object.GetName(), time.Now())
		}
	}
}

// At fails if the milestone was not seen.
func (l *Timeline) At(t *testing.T, milestone Milestone, name string) time.Time {
	t.Helper()
	at, seen := l.times.Load(string(milestone) + " " + name)
	require.True(t, seen, "%s: %s", name, milestone)
	return at.(time.Time)
}

// Since lists the milestones from this time on, one on each line, with the seconds that had passed.
func (l *Timeline) Since(began time.Time) string {
	var lines []string
	for milestone, at := range l.times.Range {
		if passed := at.(time.Time).Sub(began); passed >= 0 {
			lines = append(lines, fmt.Sprintf("%7.2f s %s", passed.Seconds(), milestone))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// Started is when containerd made an api pod's etcd, which must still exist. The kubelet reports that up to a second late.
func (l *Timeline) Started(t *testing.T, name string) time.Time {
	t.Helper()
	seen, _ := l.started.Load(name)
	pod, ok := seen.(*corev1.Pod)
	require.True(t, ok, "%s never ran", name)
	at, err := l.sandbox.ContainerCreated(t.Context(), pod.Spec.NodeName, host.ContainerStatus(pod, names.Etcd).ContainerID)
	require.NoError(t, err)
	return at
}

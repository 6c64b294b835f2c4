//go:build bench

package stories

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

var (
	benchUpgrade = flag.Bool("bench.upgrade", true, "end each round with an upgrade of three replicas")
	benchGOGC    = flag.String("bench.gogc", "", "GOGC for the tenant's etcd and API server, in place of the provider's")
)

// round is one tenant and the floor beside it.
type round struct {
	*story.Tenant
	*figures
	floor floor
}

// timed adds a duration, and its multiple of this round's floor.
func (r round) timed(row string, d time.Duration) {
	r.add(row+", s", d.Seconds())
	r.add("  "+row+", times the floor", d.Seconds()/r.floor.start.Seconds())
}

func (r round) shares(of string, shares map[string]time.Duration) {
	for _, whose := range slices.Sorted(maps.Keys(shares)) {
		r.add("  "+of+": "+whose+", s", shares[whose].Seconds())
	}
}

func TestBenchTenant(t *testing.T) {
	all := &figures{values: map[string][]float64{}, limits: map[string]float64{}}
	for i := range *benchRounds {
		require.True(t, t.Run(fmt.Sprint("round ", i+1), func(t *testing.T) {
			r := round{Tenant: story.NewTenant(t, "bench", 4), figures: all}
			r.ControlPlane.Spec.Version = story.OldVersion
			if config := &r.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration; *benchGOGC != "" {
				env := &[]bootstrapv1.EnvVar{{EnvVar: corev1.EnvVar{Name: "GOGC", Value: *benchGOGC}}}
				config.APIServer.ExtraEnvs, config.Etcd.Local.ExtraEnvs = env, env
			}
			changes := story.Record(t, r.Tenant)
			t.Run("beside the floor", func(floorT *testing.T) {
				r.floor = startFloor(floorT, r.Management)
				r.add("the floor: etcd and the API server to /readyz, s", r.floor.start.Seconds())
				time.Sleep(5 * time.Second) // for its controllers to settle
				r.create(t, changes)
				r.compare(t)
			})
			r.kill(t)
			if *benchUpgrade {
				r.upgrade(t, changes)
			}
			r.DeleteCluster(t)
		}))
		t.Log(all)
	}
	all.assertLimits(t)
}

func (r round) create(t *testing.T, changes *story.Timeline) {
	applied := time.Now()
	r.Create(t)
	kubeconfig := &corev1.Secret{}
	whenFirst(t, func() bool {
		return r.Get(t.Context(), client.ObjectKey{Namespace: r.Namespace, Name: r.Name + "-kubeconfig"}, kubeconfig) == nil
	})
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig.Data["value"])
	require.NoError(t, err)
	config.QPS = -1
	api := kubernetes.NewForConfigOrDie(config)
	written := whenFirst(t, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond) // a refusal can go unsent, and the next SYN is a second away
		defer cancel()
		return write(ctx, api) == nil
	})
	machine := r.Converge(t)[0]
	r.Login(t)

	t.Log("From the apply:\n" + changes.Since(applied))

	shares := machineShares(t, changes, machine)
	shares["the provider"] += changes.At(t, story.MachineCreated, machine).Sub(applied)
	// The manager puts the pod into the endpoint once /readyz passes, which is also where the floor ends.
	pod := names.Pod(machine, names.APIPod)
	serving := changes.At(t, story.PodServing, pod)
	shares[componentsShare], shares["reaching the endpoint"] = serving.Sub(changes.Started(t, pod)), written.Sub(serving)
	r.timed("etcd's start to /readyz in the pod", shares[componentsShare])
	r.timed("apply to first write", written.Sub(applied))
	r.shares("to the first write", shares)
	r.timed("apply to Available", changes.At(t, story.Available, r.ControlPlane.Name).Sub(applied))
	// After a connection that fails, Cluster API waits 30 s.
	r.addLimited("provisioned to Cluster API's connection, s", changes.At(t, story.Connected, r.Name).Sub(changes.At(t, story.Provisioned, r.Name)).Seconds(), 20)
}

const componentsShare = "the components and their probes"

// machineShares splits the time from a Machine's creation until its api pod is ready.
func machineShares(t *testing.T, changes *story.Timeline, machine string) map[string]time.Duration {
	pod := names.Pod(machine, names.APIPod)
	created, scheduled, ready := changes.At(t, story.PodCreated, pod), changes.At(t, story.PodScheduled, pod), changes.At(t, story.PodReady, pod)
	started := changes.Started(t, pod)
	return map[string]time.Duration{
		"the provider":               created.Sub(changes.At(t, story.MachineCreated, machine)),
		"the super cluster's volume": scheduled.Sub(created),
		"the kubelet's start":        started.Sub(scheduled),
		componentsShare:              ready.Sub(started),
	}
}

// compare lets both idle first.
func (r round) compare(t *testing.T) {
	time.Sleep(40 * time.Second)
	var ours, theirs float64
	pids := pidsOf(t, r.Pods(t))
	for _, name := range []string{names.Etcd, names.APIServer, names.ControllerManager, names.Scheduler, names.Agent} {
		memory := anonymousMiB(t, pids[name])
		ours += memory
		if name == names.Agent {
			r.addLimited("idle MiB: "+name+"", memory, 20)
		} else {
			r.add("idle MiB: "+name, memory)
		}
		if pid := r.floor.pids[name]; pid != 0 {
			memory = anonymousMiB(t, pid)
			theirs += memory
			r.add("  on kubeadm's defaults: "+name, memory)
		}
	}
	r.add("idle MiB of a replica", ours)
	r.add("  memory, of kubeadm's defaults", ours/theirs)
	// In the order ABBA, so that a drift of the machine cancels out.
	own, bare := writeRate(t, r.API), writeRate(t, r.floor.api)+writeRate(t, r.floor.api)
	own += writeRate(t, r.API)
	r.add("writes a second", own/2)
	r.add("  write rate, of kubeadm's defaults", own/bare)
}

func (r round) kill(t *testing.T) {
	machine := r.Converge(t)[0]
	pod, killed := r.Pod(t, machine, names.ControllersPod), time.Now()
	require.True(t, r.Kill(t, pod, names.Scheduler))
	seen := whenFirst(t, func() bool {
		return conditions.IsFalse(r.Machine(t, machine), clusterv1.MachineInfrastructureReadyCondition)
	})
	r.addLimited("a killed container to the Machine's condition, s", seen.Sub(killed).Seconds(), 3)
}

func (r round) upgrade(t *testing.T, changes *story.Timeline) {
	r.Kubectl(t, "delete", "--raw", "/api/v1/namespaces/default/configmaps")
	r.Scale(t, 3)
	old := r.Converge(t)
	writer, began := r.Write(t), time.Now()
	r.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Version = story.Version })
	machines := r.Converge(t)
	writer.RequireNoneFailedButAtHandover(t)
	r.add("writes that failed in the upgrade", float64(writer.Failed()))

	t.Log("From the change of the version:\n" + changes.Since(began))

	shares, ended := map[string]time.Duration{}, began
	for i, machine := range machines {
		for whose, share := range machineShares(t, changes, machine) {
			shares[whose] += share
		}
		api, controllers := names.Pod(machine, names.APIPod), names.Pod(machine, names.ControllersPod)
		gone := changes.At(t, story.Gone, old[i])
		shares["the controllers' pod"] += changes.At(t, story.PodReady, controllers).Sub(changes.At(t, story.PodReady, api))
		shares["draining and stopping the old machine"] += changes.At(t, story.Drained, old[i]).Sub(changes.At(t, story.Deleting, old[i])) +
			changes.At(t, story.InfrastructureGone, old[i]).Sub(changes.At(t, story.InfrastructureDeleting, old[i]))
		if gone.After(ended) {
			ended = gone
		}
	}
	rest := ended.Sub(began)
	for _, share := range shares {
		rest -= share
	}
	shares["Cluster API and the rest"] = rest
	r.timed("upgrade of 3 replicas", ended.Sub(began))
	r.shares("of the upgrade", shares)
}

//go:build bench

package stories

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/capn-provider/capn/e2e/story"
)

// TestBenchIdle measures two tenants over the same seconds. The last release made one of them, whose pods keep its settings.
func TestBenchIdle(t *testing.T) {
	const duration = 30 * time.Second
	cluster := story.Connect(t)
	upgrade := cluster.InstallLastRelease(t)
	released := cluster.NewTenant(t, "released", 1).Start(t, 1)
	upgrade(t)
	current := cluster.NewTenant(t, "current", 1).Start(t, 1)
	theirs, ours := pidsOf(t, released.Pods(t)), pidsOf(t, current.Pods(t))
	time.Sleep(duration) // for the controllers to settle

	all := &figures{values: map[string][]float64{}, limits: map[string]float64{}}
	for range *benchRounds {
		ofRelease, ofCurrent := millicores(t, theirs), millicores(t, ours)
		time.Sleep(duration)
		var before, now float64
		for _, name := range slices.Sorted(maps.Keys(ours)) {
			used := ofCurrent(name)
			all.add("idle millicores: "+name, used)
			before, now = before+ofRelease(name), now+used
		}
		all.add("idle millicores of a replica", now)
		all.add("  as the last release renders it", before)
		all.addLimited("  of the last release's", now/before, 0.6)
	}
	t.Log(all)
	all.assertLimits(t)
	released.DeleteCluster(t)
	current.DeleteCluster(t)
}

// millicores returns a function that says how much CPU one of the processes has used on average since now.
func millicores(t *testing.T, pids map[string]int) func(name string) float64 {
	began, before := time.Now(), map[string]time.Duration{}
	for name, pid := range pids {
		before[name] = cpuTime(t, pid)
	}
	return func(name string) float64 {
		return 1000 * (cpuTime(t, pids[name]) - before[name]).Seconds() / time.Since(began).Seconds()
	}
}

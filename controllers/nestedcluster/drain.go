package nestedcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/supercluster"
)

const (
	// nodePeriod lies between two looks at a super cluster's cached Nodes, which take no request.
	nodePeriod = 3 * time.Second
	// podPeriod lies between two looks at a cordoned node that has tenants' pods. The manager does not watch workloads.
	podPeriod = 30 * time.Second
)

// followCordons keeps tenants from holding up the drain of a node in any connected super cluster, until ctx ends. It goes by
// the super cluster's own objects, so neither a pause nor anything else that an author does to a NestedCluster stops it.
func followCordons(ctx context.Context, provider *scope.Provider) error {
	var running sync.WaitGroup
	defer running.Wait()
	followed := map[*supercluster.Cluster]context.CancelFunc{}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		connected := append(provider.Remotes.Clusters(), provider.Local)
		for cluster, stop := range followed {
			if !slices.Contains(connected, cluster) {
				stop()
				delete(followed, cluster)
			}
		}
		for _, cluster := range connected {
			if followed[cluster] == nil { // each on its own, so that a slow one holds up no other
				ctx, stop := context.WithCancel(ctx)
				followed[cluster] = stop
				f := &cordonFollower{Provider: provider, super: cluster, mayHaveStrays: true}
				running.Go(func() { f.run(ctx) })
			}
		}
	}, nodePeriod)
	return nil
}

// A cordonFollower follows the cordons of one super cluster.
type cordonFollower struct {
	*scope.Provider
	super *supercluster.Cluster
	// cordons has the nodes that were cordoned at the last look, by name.
	cordons map[string]cordon
	// mayHaveStrays is true while pods on other nodes may have infrav1.DrainOverdueLabel.
	mayHaveStrays bool
}

type cordon struct {
	since, nextLook time.Time
}

func (f *cordonFollower) run(ctx context.Context) {
	for ctx.Err() == nil {
		pause := nodePeriod
		if err := f.look(ctx); err != nil && ctx.Err() == nil && !requeue.IsTryAgain(err) {
			ctrl.LoggerFrom(ctx).Error(err, "Limiting how long tenants hold up drains", "superCluster", f.super.ID)
			pause = requeue.ForUser
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (f *cordonFollower) look(ctx context.Context) error {
	if err := f.findCordons(ctx); err != nil {
		return err
	}
	var errs []error
	for node, c := range f.cordons {
		if f.Clock.Now().Before(c.nextLook) {
			continue
		}
		next, err := f.markOverduePods(ctx, node, c.since)
		if errs = append(errs, err); err == nil {
			f.cordons[node] = cordon{since: c.since, nextLook: next}
		}
	}
	if f.mayHaveStrays {
		err := f.clearStrays(ctx)
		errs, f.mayHaveStrays = append(errs, err), err != nil
	}
	return errors.Join(errs...)
}

func (f *cordonFollower) findCordons(ctx context.Context) error {
	var nodes corev1.NodeList
	if err := f.super.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the super cluster's nodes: %w", err)
	}
	cordons := map[string]cordon{}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		if !node.Spec.Unschedulable {
			continue
		}
		c, known := f.cordons[node.Name]
		if since := host.CordonedSince(node); !since.IsZero() && !since.Equal(c.since) {
			c = cordon{since: since}
		} else if !known { // it has no taint yet, or one that was written by hand
			c = cordon{since: f.Clock.Now()}
		}
		cordons[node.Name] = c
	}
	for node := range f.cordons {
		if _, still := cordons[node]; !still {
			f.mayHaveStrays = true
		}
	}
	f.cordons = cordons
	return nil
}

// Package starts limits how many control planes start at once in a super cluster, since a start takes the CPU of many idle tenants.
package starts

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/requeue"
)

const (
	// turnLength is how long a machine counts as starting. One that takes longer is stuck, or is pulling images, and uses no CPU.
	turnLength = 90 * time.Second
	// askAgainWithin is how long a starter keeps its place without asking. One that is paused must hold up nobody.
	askAgainWithin = 2 * requeue.ForUser
)

// A Starter is a new tenant's NestedCluster, or the Machine that joins a running tenant.
type Starter struct {
	client.ObjectKey
	Joins bool
}

// Queue gives starters their turns. It is kept in memory only: after a restart of the manager, the machines that are
// starting already just go uncounted.
type Queue struct {
	mutex  sync.Mutex
	places map[Starter]*place
}

// place is a starter's entry in the queue. began is zero while it waits.
type place struct {
	Starter
	superCluster         string
	joined, asked, began time.Time
}

// Ask enters the starter in its super cluster's queue if it is not there yet, and reports whether it may start.
func (q *Queue) Ask(starter Starter, superCluster string, limit int, now time.Time) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.places == nil {
		q.places = map[Starter]*place{}
	}
	own := q.places[starter]
	if own == nil || own.superCluster != superCluster {
		own = &place{Starter: starter, superCluster: superCluster, joined: now}
		q.places[starter] = own
	}
	if own.asked = now; own.began.IsZero() {
		if starting, waiting := q.line(superCluster, now); starting+slices.Index(waiting, own) < limit {
			own.began = now
		}
	}
	return !own.began.IsZero()
}

// Leave takes the starter out of the queue, and returns the one that is now first in line, if there is one.
func (q *Queue) Leave(starter Starter, now time.Time) (next Starter, found bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	own := q.places[starter]
	if own == nil {
		return next, false
	}
	// A Machine that is deleted while it starts never leaves by itself.
	maps.DeleteFunc(q.places, func(other Starter, p *place) bool { return other == starter || now.Sub(p.asked) > turnLength })
	if _, waiting := q.line(own.superCluster, now); len(waiting) > 0 {
		return waiting[0].Starter, true
	}
	return next, false
}

// line returns how many are starting in a super cluster, and those that wait, in their order. The namespace with the
// fewest starts goes first, so that one team's burst does not keep the other teams waiting.
func (q *Queue) line(superCluster string, now time.Time) (starting int, waiting []*place) {
	startingIn := map[string]int{}
	for _, p := range q.places {
		switch {
		case p.superCluster != superCluster:
		case p.began.IsZero() && now.Sub(p.asked) < askAgainWithin:
			waiting = append(waiting, p)
		case !p.began.IsZero() && now.Sub(p.began) < turnLength:
			starting++
			startingIn[p.Namespace]++
		}
	}
	slices.SortFunc(waiting, func(a, b *place) int {
		return cmp.Or(startingIn[a.Namespace]-startingIn[b.Namespace], a.joined.Compare(b.joined), cmp.Compare(a.String(), b.String()))
	})
	return starting, waiting
}

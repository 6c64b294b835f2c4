package nestedcluster

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/requeue"
)

const (
	// turnLength is how long a tenant counts as starting. One that takes longer is stuck, or is pulling images, and uses no CPU.
	turnLength = 90 * time.Second
	// askAgainWithin is how long a waiting tenant keeps its place without asking. One that is paused must hold up nobody.
	askAgainWithin = 2 * requeue.ForUser
)

// startQueue gives new tenants their turns to start. It is kept in memory only: after a restart of the manager, the
// tenants that are starting already just go uncounted.
type startQueue struct {
	mutex  sync.Mutex
	places map[client.ObjectKey]*place
}

// place is a tenant's entry in the queue. began is zero while the tenant waits.
type place struct {
	tenant               client.ObjectKey
	superCluster         string
	joined, asked, began time.Time
}

// ask enters the tenant in its super cluster's queue if it is not there yet, and reports whether it may start.
func (q *startQueue) ask(tenant client.ObjectKey, superCluster string, limit int, now time.Time) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.places == nil {
		q.places = map[client.ObjectKey]*place{}
	}
	own := q.places[tenant]
	if own == nil || own.superCluster != superCluster {
		own = &place{tenant: tenant, superCluster: superCluster, joined: now}
		q.places[tenant] = own
	}
	if own.asked = now; own.began.IsZero() {
		if starting, waiting := q.line(superCluster, now); starting+slices.Index(waiting, own) < limit {
			own.began = now
		}
	}
	return !own.began.IsZero()
}

// leave takes the tenant out of the queue, and returns the one that is now first in line, if there is one.
func (q *startQueue) leave(tenant client.ObjectKey, now time.Time) (next client.ObjectKey, found bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	own := q.places[tenant]
	if own == nil {
		return next, false
	}
	delete(q.places, tenant)
	if _, waiting := q.line(own.superCluster, now); len(waiting) > 0 {
		return waiting[0].tenant, true
	}
	return next, false
}

// line returns how many tenants are starting in a super cluster, and those that wait, in their order. The namespace with
// the fewest starting tenants goes first, so that one team's burst does not keep the other teams waiting.
func (q *startQueue) line(superCluster string, now time.Time) (starting int, waiting []*place) {
	startingIn := map[string]int{}
	for _, p := range q.places {
		switch {
		case p.superCluster != superCluster:
		case p.began.IsZero() && now.Sub(p.asked) < askAgainWithin:
			waiting = append(waiting, p)
		case !p.began.IsZero() && now.Sub(p.began) < turnLength:
			starting++
			startingIn[p.tenant.Namespace]++
		}
	}
	slices.SortFunc(waiting, func(a, b *place) int {
		return cmp.Or(startingIn[a.tenant.Namespace]-startingIn[b.tenant.Namespace], a.joined.Compare(b.joined), cmp.Compare(a.tenant.String(), b.tenant.String()))
	})
	return starting, waiting
}

// Package fairlock has named locks that go to their callers in the order in which those first asked. A caller does not
// block, since that would tie up a controller's worker. It asks again in its next reconciliation.
package fairlock

import (
	"slices"
	"sync"
	"time"

	"github.com/capn-provider/capn/controllers/internal/requeue"
)

// reservedFor is how long a free lock waits for a caller to ask again. The caller may no longer need the lock.
const reservedFor = 4 * requeue.Fast

// Locks is a set of locks. Its zero value is ready to use.
type Locks struct {
	mutex sync.Mutex
	locks map[string]*lock
}

type lock struct {
	held    bool
	freed   time.Time
	waiting []waiter
}

type waiter struct {
	caller    string
	lastAsked time.Time
}

// With calls work if the named lock is free and no other caller has waited longer. Otherwise it keeps the caller's
// place and returns requeue.ErrTryAgain.
func (l *Locks) With(name, caller string, work func() error) error {
	if !l.take(name, caller) {
		return requeue.ErrTryAgain
	}
	defer l.release(name)
	return work()
}

func (l *Locks) take(name, caller string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.locks == nil {
		l.locks = map[string]*lock{}
	}
	l.forgetAbsentCallers()
	wanted := l.locks[name]
	if wanted == nil {
		wanted = &lock{}
		l.locks[name] = wanted
	}
	place := slices.IndexFunc(wanted.waiting, func(w waiter) bool { return w.caller == caller })
	if place < 0 {
		place = len(wanted.waiting)
		wanted.waiting = append(wanted.waiting, waiter{caller: caller})
	}
	wanted.waiting[place].lastAsked = time.Now()
	if wanted.held || place > 0 {
		return false
	}
	wanted.held, wanted.waiting = true, wanted.waiting[1:]
	return true
}

func (l *Locks) forgetAbsentCallers() {
	for name, idle := range l.locks {
		if idle.held || time.Since(idle.freed) < reservedFor {
			continue
		}
		idle.waiting = slices.DeleteFunc(idle.waiting, func(w waiter) bool { return time.Since(w.lastAsked) >= reservedFor })
		if len(idle.waiting) == 0 {
			delete(l.locks, name)
		}
	}
}

func (l *Locks) release(name string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.locks[name].held, l.locks[name].freed = false, time.Now()
}

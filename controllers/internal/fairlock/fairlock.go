// Package fairlock has named locks that go to their callers in the order in which those first asked. A caller does not
// block, since that would tie up a controller's worker. It asks again in its next reconciliation.
package fairlock

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/capn-provider/capn/controllers/internal/requeue"
)

// reservedFor is how long a free lock is kept for the next caller, which may no longer need it.
const reservedFor = 4 * requeue.Fast

// Locks is a set of locks. Its zero value is ready to use.
type Locks struct {
	mutex sync.Mutex
	locks map[string]*lock
}

type lock struct {
	held    bool
	freed   time.Time
	waiting []string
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
	maps.DeleteFunc(l.locks, func(_ string, other *lock) bool { return !other.held && time.Since(other.freed) >= reservedFor })
	wanted := l.locks[name]
	if wanted == nil {
		wanted = &lock{}
		l.locks[name] = wanted
	}
	if !slices.Contains(wanted.waiting, caller) {
		wanted.waiting = append(wanted.waiting, caller)
	}
	if wanted.held || wanted.waiting[0] != caller {
		return false
	}
	wanted.held, wanted.waiting = true, wanted.waiting[1:]
	return true
}

func (l *Locks) release(name string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.locks[name].held, l.locks[name].freed = false, time.Now()
}

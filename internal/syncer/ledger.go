package syncer

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A ledger counts the bytes of a tenant's copies against its budget. It learns what is stored from watches, so a new
// syncer finds the same sum. A write holds its room from before it is sent until the watch shows it.
type ledger struct {
	limit int64
	// complete is closed once no kind is awaited.
	complete chan struct{}

	mu sync.Mutex
	// kept is the budget of a tenant that was over the limit when that was set.
	kept int64
	// kinds does not change once the syncer has started.
	kinds   map[schema.GroupVersionKind]*account
	awaited map[*account]bool
}

// An account is the part of a ledger for one kind.
type account struct {
	// listed is closed once stored has the copies that existed at the start.
	listed chan struct{}
	stored map[string]int64
	sum    int64
	// version is the highest resourceVersion that the watch has shown.
	version uint64
	holds   []*hold
}

// A hold is the room for a write that the watch has yet to show.
type hold struct {
	name string
	size int64
	// version is the resourceVersion that the write got. It is zero until the answer comes.
	version uint64
}

func newLedger(limit int64) *ledger {
	return &ledger{limit: limit, complete: make(chan struct{}), kinds: map[schema.GroupVersionKind]*account{}, awaited: map[*account]bool{}}
}

// open returns the account of a kind, which is awaited until markListed or stopAwaiting.
func (l *ledger) open(kind schema.GroupVersionKind) *account {
	if l.kinds[kind] == nil {
		l.kinds[kind] = &account{listed: make(chan struct{}), stored: map[string]int64{}}
		l.awaited[l.kinds[kind]] = true
	}
	return l.kinds[kind]
}

func (l *ledger) markListed(a *account) {
	l.stopAwaiting(a)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !closed(a.listed) {
		close(a.listed)
	}
}

func (l *ledger) stopAwaiting(a *account) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.awaited, a); len(l.awaited) == 0 && !closed(l.complete) {
		close(l.complete)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// observe records what a watch shows. The size of a deleted object is zero.
func (l *ledger) observe(a *account, name, resourceVersion string, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a.sum += size - a.stored[name]
	if a.stored[name] = size; size == 0 {
		delete(a.stored, name)
	}
	a.version = max(a.version, parseVersion(resourceVersion))
	a.dropShownHolds()
}

// reserve holds room for an object to have this size. It returns nil if the object would grow and the budget has no room.
func (l *ledger) reserve(ctx context.Context, a *account, name string, size int64) (*hold, error) {
	for _, ready := range []chan struct{}{l.complete, a.listed} {
		select {
		case <-ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if growth := size - a.stored[name] - a.heldBeyondStored()[name]; growth > 0 && l.sum()+growth > max(l.limit, l.kept) {
		return nil, nil
	}
	h := &hold{name: name, size: size}
	a.holds = append(a.holds, h)
	return h, nil
}

// confirm records the answer to a write. Its hold lasts until the watch has come as far.
func (l *ledger) confirm(a *account, h *hold, resourceVersion string, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.size, h.version = size, max(1, parseVersion(resourceVersion))
	a.dropShownHolds()
}

// release ends the hold of a write that stored nothing.
func (l *ledger) release(a *account, h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a.holds = slices.DeleteFunc(a.holds, func(other *hold) bool { return other == h })
}

func (l *ledger) keep(bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = bytes
}

// used returns the bytes that are stored or held.
func (l *ledger) used() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sum()
}

func (l *ledger) sum() (sum int64) {
	for _, a := range l.kinds {
		sum += a.sum
		for _, held := range a.heldBeyondStored() {
			sum += held
		}
	}
	return sum
}

// heldBeyondStored returns by how much each object may be larger than the watch has shown.
func (a *account) heldBeyondStored() map[string]int64 {
	held := map[string]int64{}
	for _, h := range a.holds {
		held[h.name] = max(held[h.name], h.size-a.stored[h.name])
	}
	return held
}

func (a *account) dropShownHolds() {
	a.holds = slices.DeleteFunc(a.holds, func(h *hold) bool { return h.version != 0 && h.version <= a.version })
}

// parseVersion relies on the resourceVersions of one kind being numbers that rise, as Kubernetes requires of an API server.
func parseVersion(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

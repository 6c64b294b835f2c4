package operation

import (
	"slices"
	"sync"
)

// Turns shares a number of places among namespaces. A namespace has at most one at a time, and then goes to the back of the line.
type Turns struct {
	limit int

	mu      sync.Mutex
	line    []*ticket
	holders map[string]*ticket
}

// ticket is one claim to a turn. wake is called when the turn comes after a wait, and must not block.
type ticket struct {
	namespace string
	wake      func()
}

// NewTurns returns Turns with that many places, and at least one.
func NewTurns(limit int) *Turns {
	return &Turns{limit: max(1, limit), holders: map[string]*ticket{}}
}

// take reports whether the ticket has its turn, and otherwise keeps it in line. An urgent one goes before the others of its
// namespace. It passes no other namespace, because any author can make a request urgent.
func (t *Turns) take(own *ticket, urgent bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.holders[own.namespace] == own:
		return true
	case t.hasRoom(own): // then nobody in line could have had it
		t.holders[own.namespace] = own
		return true
	case !slices.Contains(t.line, own):
		at := slices.IndexFunc(t.line, func(other *ticket) bool { return other.namespace == own.namespace })
		if !urgent || at < 0 {
			at = len(t.line)
		}
		t.line = slices.Insert(t.line, at, own)
	}
	return false
}

// leave gives up the ticket's turn or its place in line. It can be repeated.
func (t *Turns) leave(own *ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holders[own.namespace] != own {
		t.line = slices.DeleteFunc(t.line, func(other *ticket) bool { return other == own })
		return
	}
	delete(t.holders, own.namespace)
	var others, served []*ticket
	for _, waiting := range t.line {
		if waiting.namespace == own.namespace {
			served = append(served, waiting)
		} else {
			others = append(others, waiting)
		}
	}
	t.line = slices.Concat(others, served)
	if i := slices.IndexFunc(t.line, t.hasRoom); i >= 0 {
		next := t.line[i]
		t.line, t.holders[next.namespace] = slices.Delete(t.line, i, i+1), next
		next.wake()
	}
}

func (t *Turns) hasRoom(waiting *ticket) bool {
	return len(t.holders) < t.limit && t.holders[waiting.namespace] == nil
}

package restore

import "sync"

// workerShare keeps one namespace from taking all the controller's workers. No pass waits for a store, but one may wait
// for a command on a slow volume.
type workerShare struct {
	limit int

	mu   sync.Mutex
	busy map[string]int
}

// halfOf returns a share of half the workers, and at least one.
func halfOf(workers int) *workerShare {
	return &workerShare{limit: max(1, workers/2), busy: map[string]int{}}
}

// enter reports whether the namespace may have another worker. If so, the caller must call leave.
func (w *workerShare) enter(namespace string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy[namespace] >= w.limit {
		return false
	}
	w.busy[namespace]++
	return true
}

func (w *workerShare) leave(namespace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy[namespace]--; w.busy[namespace] == 0 {
		delete(w.busy, namespace)
	}
}

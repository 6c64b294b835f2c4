package move

import (
	"context"
	"sync"
	"time"
)

// retryPause is the time between a failure and the next attempt.
const retryPause = 3 * time.Second

// Jobs runs transfers beside the reconcilers, one at a time for each tenant. It holds nothing that a restart would miss.
// It knows a tenant by its owner, the "namespace/name" of its NestedCluster, since any author can copy a tenantID.
type Jobs struct {
	mu   sync.Mutex
	jobs map[string]*job
}

type job struct {
	Progress
	stop context.CancelFunc
}

// Progress is the state of a tenant's transfer.
type Progress struct {
	// Busy is true while an attempt runs, and for a moment after it has failed.
	Busy  bool
	Stage string
	// Failure is the error of the last attempt, until a later one gets further.
	Failure error

	failedStage string
}

// Progress returns the state of a tenant's transfer, or the zero value if none was started.
func (j *Jobs) Progress(owner string) Progress {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.jobs[owner]; current != nil {
		return current.Progress
	}
	return Progress{}
}

// Start runs the transfer in the background, unless an attempt is running. It calls changed whenever the Progress changes.
func (j *Jobs) Start(ctx context.Context, transfer Transfer, changed func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.jobs == nil {
		j.jobs = map[string]*job{}
	}
	current := j.jobs[transfer.Target.Owner]
	if current == nil {
		current = &job{Progress: Progress{Stage: "Connecting to the source"}}
		j.jobs[transfer.Target.Owner] = current
	} else if current.Busy {
		return
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	current.Busy, current.stop = true, stop
	update := func(change func()) {
		j.mu.Lock()
		change()
		j.mu.Unlock()
		changed()
	}
	go func() {
		defer stop()
		stage := ""
		err := transfer.Run(ctx, func(next string) {
			update(func() {
				if stage == current.failedStage {
					current.Failure = nil
				}
				stage, current.Stage = next, next
			})
		})
		update(func() { current.Failure, current.failedStage = err, stage })
		time.Sleep(retryPause)
		update(func() { current.Busy = false })
	}()
}

// Forget stops a tenant's transfer, and reports whether it has ended.
func (j *Jobs) Forget(owner string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.jobs[owner]; current != nil && current.Busy {
		current.stop()
		return false
	}
	delete(j.jobs, owner)
	return true
}

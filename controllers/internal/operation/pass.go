package operation

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/host/health"
)

// turnGrace is how long an object keeps its turn, or its place in line, while its passes fail before they ask for it.
const turnGrace = time.Minute

// Transfer is work that talks to a store.
type Transfer[T any] struct {
	// ID tells it from the object's other transfers. Asking for one with another ID cancels this one.
	ID string
	// Reason and Doing go into the object's condition. Doing begins a sentence, such as "Reading the backup".
	Reason, Doing string
	// Urgent puts it before the other transfers of its namespace.
	Urgent bool
	Store  *backup.Store
	// Work outlives the pass, so it must not use what the pass goes on to change, such as the object.
	Work func(context.Context) (T, error)
}

// Pass is one reconciliation of an object that may have a job.
type Pass struct {
	transfers *Transfers
	key       client.ObjectKey
	// Reconcile sets these.
	uid     types.UID
	cluster string
	outcome error
	// asked is true once the pass has called Await, and answered if the job had ended by then.
	asked, answered bool
}

// Await returns what the transfer's work has returned. Until then it returns a finding that says how far the transfer is,
// and sees to it that there is another pass. Work that has failed runs again in the next pass that asks for it.
func Await[T any](p *Pass, transfer Transfer[T]) (result T, _ error) {
	t := p.transfers
	t.mu.Lock()
	defer t.mu.Unlock()
	j := t.jobs[p.key]
	if j == nil || j.uid != p.uid || j.id != transfer.ID && j.started() {
		p.drop()
		j = &job{transfers: t, key: p.key, uid: p.uid, cluster: p.cluster}
		t.jobs[p.key] = j
	}
	j.id, j.missedAt = transfer.ID, time.Time{}
	if p.asked, p.answered = true, j.ended; j.ended {
		result, _ = j.result.(T)
		return result, j.err
	}
	if !j.started() {
		if !j.takeTurn(transfer.Urgent) {
			return result, j.waiting(transfer.Doing)
		}
		j.start(transfer.Store, func(ctx context.Context) (any, error) { return transfer.Work(ctx) })
	}
	return result, j.running(transfer.Reason, transfer.Doing)
}

// Pending reports whether the pass has found its transfer waiting for a turn, or running.
func (p *Pass) Pending() bool { return p.asked && !p.answered }

// Cancel ends the object's job now, and not only after the pass.
func (p *Pass) Cancel() {
	p.transfers.mu.Lock()
	defer p.transfers.mu.Unlock()
	p.drop()
}

// drop cancels and forgets the object's job. The caller holds the lock.
func (p *Pass) drop() {
	if j := p.transfers.jobs[p.key]; j != nil {
		j.cancel()
		delete(p.transfers.jobs, p.key)
	}
}

// end decides what becomes of the object's job. err is the error of the whole reconciliation.
func (p *Pass) end(err error) {
	t := p.transfers
	t.mu.Lock()
	defer t.mu.Unlock()
	j, finding, inconclusive := t.jobs[p.key], health.AsFinding(p.outcome), err != nil || requeue.IsTryAgain(p.outcome)
	switch {
	case j == nil || p.Pending():
	case p.answered && j.err != nil:
		t.jobs[p.key] = &job{transfers: t, key: p.key, uid: j.uid, cluster: j.cluster, id: j.id, failure: finding}
	case p.answered && finding != nil && finding.Recheck > 0: // the next pass may need the result again
	case !inconclusive:
		p.drop()
	case j.started():
	case j.missedAt.IsZero():
		j.missedAt = t.clock.Now()
	case t.clock.Since(j.missedAt) > turnGrace:
		p.drop()
	}
}

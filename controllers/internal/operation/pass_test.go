package operation

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/host/health"
)

// bench plays a controller whose objects are in one namespace. A job returns what the test sends to results.
type bench struct {
	*Transfers
	time    *clocktesting.FakeClock
	woken   chan string
	results chan error
}

func newBench(t *testing.T) bench {
	clock := clocktesting.NewFakeClock(time.Now())
	b := bench{NewTransfers(NewTurns(1), clock), clock, make(chan string, 10), make(chan error)}
	b.lifetime, b.wake = t.Context(), func(key client.ObjectKey) { b.woken <- key.Name }
	return b
}

func (b bench) pass(name string, work func(*Pass) error) (outcome error) {
	_, _ = b.During(client.ObjectKey{Namespace: "team", Name: name}, func(p *Pass) (ctrl.Result, error) {
		outcome = work(p)
		p.outcome = outcome
		return ctrl.Result{}, nil
	})
	return outcome
}

func (b bench) await(p *Pass) error {
	_, err := Await(p, Transfer[bool]{Reason: infrav1.BackingUpReason, Doing: "Saving", Store: &backup.Store{}, Work: func(context.Context) (bool, error) {
		return true, <-b.results
	}})
	return err
}

func (b bench) ask(name string) *health.Finding { return health.AsFinding(b.pass(name, b.await)) }

func (b bench) finish(t *testing.T, result error, woken ...string) {
	t.Helper()
	b.results <- result
	for _, name := range woken {
		require.Equal(t, name, <-b.woken)
	}
}

func tryAgain(*Pass) error { return requeue.ErrTryAgain }

func TestNewAttemptKeepsTheFailureAndReportsProgressOnlyEveryTenSeconds(t *testing.T) {
	b := newBench(t)
	assert.Equal(t, "Saving", b.ask("a").Message)
	b.finish(t, health.Fault(infrav1.StoreFailedReason, "It broke"), "a")
	assert.Equal(t, "It broke", b.ask("a").Message)

	assert.Equal(t, "It broke", b.ask("a").Message, "the next attempt has begun")
	b.time.Step(9 * time.Second)
	assert.Equal(t, "It broke", b.ask("a").Message)
	b.time.Step(time.Second)
	finding := b.ask("a")
	assert.Equal(t, infrav1.StoreFailedReason, finding.Reason)
	assert.Equal(t, "It broke. Trying again. Saving: 0 MiB sent to the store, 0 MiB read from it", finding.Message)

	b.finish(t, nil, "a")
	require.NoError(t, b.pass("a", b.await))
	assert.Empty(t, b.jobs)
}

func TestConflictLosesNeitherAJobNorItsResult(t *testing.T) {
	b := newBench(t)
	_ = b.ask("a")
	require.Error(t, b.pass("a", tryAgain))
	b.finish(t, nil, "a")
	require.Error(t, b.pass("a", func(p *Pass) error {
		require.NoError(t, b.await(p))
		return requeue.ErrTryAgain
	}))
	require.NoError(t, b.pass("a", b.await))
}

func TestTurnThatIsNotUsedPassesOn(t *testing.T) {
	b := newBench(t)
	_ = b.ask("a")
	_ = b.ask("b")
	_ = b.ask("c")
	b.finish(t, nil, "b", "a")

	require.Error(t, b.pass("b", tryAgain))
	assert.Equal(t, infrav1.WaitingForTurnReason, b.ask("c").Reason)
	b.time.Step(turnGrace + time.Second)
	require.Error(t, b.pass("b", tryAgain))

	require.Equal(t, infrav1.BackingUpReason, b.ask("c").Reason)
	b.finish(t, nil, "c", "c")
}

func TestTransferThatNeverFinishesEndsAfterAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		endless := func(p *Pass) error {
			_, err := Await(p, Transfer[bool]{Reason: infrav1.BackingUpReason, Doing: "Saving", Store: &backup.Store{}, Work: func(ctx context.Context) (bool, error) {
				<-ctx.Done()
				return false, ctx.Err()
			}})
			return err
		}
		require.EqualError(t, b.pass("a", endless), "Saving")

		time.Sleep(time.Hour + time.Second)

		require.ErrorContains(t, b.pass("a", endless), "did not end within 60 minutes")
	})
}

func TestPanicInAJobIsAnError(t *testing.T) {
	_, err := withoutPanic(t.Context(), func(context.Context) (any, error) { panic("bad answer") })
	require.ErrorContains(t, err, "bad answer")
}

package fairlock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/controllers/internal/requeue"
)

func gets(locks *Locks, name, caller string) (called bool) {
	_ = locks.With(name, caller, func() error { called = true; return nil })
	return called
}

// contended returns locks in which "a" has held the lock "members" for a minute, while "b" and then "c" were refused.
func contended(t *testing.T) *Locks {
	locks := &Locks{}
	require.NoError(t, locks.With("members", "a", func() error {
		require.False(t, gets(locks, "members", "b"))
		time.Sleep(time.Minute)
		require.False(t, gets(locks, "members", "c"))
		require.False(t, gets(locks, "members", "b"))
		return nil
	}))
	return locks
}

func TestCallersGetTheLockInTheOrderInWhichTheyAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := contended(t)

		assert.False(t, gets(locks, "members", "a"))
		time.Sleep(requeue.Fast)
		assert.False(t, gets(locks, "members", "c"))
		for _, caller := range []string{"b", "c", "a", "a"} {
			assert.True(t, gets(locks, "members", caller), caller)
		}
	})
}

func TestCallerThatDoesNotReturnLosesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := contended(t)

		time.Sleep(reservedFor)

		assert.True(t, gets(locks, "members", "a"))
	})
}

func TestCallerKeepsItsPlaceBehindOneThatDoesNotReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := contended(t)

		time.Sleep(reservedFor - requeue.Fast)
		assert.False(t, gets(locks, "members", "c"))
		time.Sleep(requeue.Fast)

		assert.False(t, gets(locks, "members", "a"))
		assert.True(t, gets(locks, "members", "c"))
	})
}

func TestHeldLockRefusesEvenItsHolderAndLeavesOtherLocksFree(t *testing.T) {
	locks := &Locks{}

	err := locks.With("members", "a", func() error {
		assert.True(t, gets(locks, "another", "a"))
		return locks.With("members", "a", func() error { return nil })
	})

	require.ErrorIs(t, err, requeue.ErrTryAgain)
	assert.True(t, gets(locks, "members", "a"), "work that fails frees the lock")
}

package backup_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/etcd/backup/backuptest"
)

// tick is long enough for the store to look at its clock.
const tick = 1200 * time.Millisecond

// stall calls use, and lets minutes pass from the moment that stuck is true. It returns what use returns.
func stall(t *testing.T, store *backup.Store, stuck func() bool, use func(context.Context) error) error {
	clock, outcome := clocktesting.NewFakeClock(time.Now()), make(chan error, 1)
	store.Clock = clock
	go func() { outcome <- use(t.Context()) }()
	require.Eventually(t, func() bool {
		if stuck() {
			clock.Step(time.Minute)
		}
		return len(outcome) > 0
	}, 40*time.Second, 50*time.Millisecond)
	return <-outcome
}

func TestStalledDownloadEndsAndLeavesNoUnverifiedObject(t *testing.T) {
	t.Parallel()
	s3 := &backuptest.Stalling{Bucket: backuptest.NewBucket()}
	store := open(t, s3, newKey(t))

	err := stall(t, store, func() bool { return s3.Open.Load() > 0 }, func(ctx context.Context) error {
		_, err := store.Save(ctx, "object", header, bytes.NewReader(snapshot(3<<20)))
		return err
	})

	require.ErrorIs(t, err, backup.ErrStore)
	require.ErrorContains(t, err, "has stalled or never answers: less than 1 MiB passed in 60 seconds")
	assert.Empty(t, s3.Objects)
	assert.Equal(t, "3 MiB sent to the store, 0 MiB read from it", store.Progress())
}

func TestStoreThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	store := open(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		<-r.Context().Done()
	}), newKey(t))
	for name, use := range map[string]func(context.Context) error{
		"save": func(ctx context.Context) error {
			_, err := store.Save(ctx, "object", header, bytes.NewReader(snapshot(512)))
			return err
		},
		"read": func(ctx context.Context) error {
			_, err := store.Verify(ctx, "object")
			return err
		},
		"prune": func(ctx context.Context) error {
			_, err := store.Prune(ctx, "s/1-a.age", 1)
			return err
		},
	} {
		asked.Store(false)
		err := stall(t, store, asked.Load, use)
		require.ErrorIs(t, err, backup.ErrStore, name)
		require.ErrorContains(t, err, "never answers", name)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestStoreIsNotBlamedForATricklingEtcdOrAStuckVolume(t *testing.T) {
	t.Parallel()
	store := open(t, backuptest.NewBucket(), newKey(t))
	_, err := store.Save(t.Context(), "whole", header, bytes.NewReader(snapshot(9<<20)))
	require.NoError(t, err)

	var stuck atomic.Bool
	err = stall(t, store, stuck.Load, func(ctx context.Context) error {
		_, err := store.Save(ctx, "object", header, readerFunc(func([]byte) (int, error) {
			stuck.Store(true)
			time.Sleep(100 * time.Millisecond)
			return 1, t.Context().Err()
		}))
		return err
	})
	require.ErrorIs(t, err, backup.ErrSnapshot)
	require.ErrorContains(t, err, "has stalled")

	var volumeStuck atomic.Bool
	err = stall(t, store, volumeStuck.Load, func(ctx context.Context) error {
		_, err := store.Read(ctx, "whole", func(ctx context.Context, _ io.Reader) error {
			volumeStuck.Store(true)
			<-ctx.Done()
			return ctx.Err()
		})
		return err
	})
	require.ErrorContains(t, err, "has stalled")
	require.NotErrorIs(t, err, backup.ErrStore)
}

func TestSlowStreamAndLongUnpackingAreNoStall(t *testing.T) {
	t.Parallel()
	store, clock := open(t, backuptest.NewBucket(), newKey(t)), clocktesting.NewFakeClock(time.Now())
	store.Clock = clock
	_, err := store.Save(t.Context(), "object", header, bytes.NewReader(snapshot(9<<20)))
	require.NoError(t, err)

	_, err = store.Read(t.Context(), "object", func(ctx context.Context, snapshot io.Reader) error {
		for range 3 {
			_, err := io.CopyN(io.Discard, snapshot, 2<<20)
			require.NoError(t, err)
			clock.Step(50 * time.Second)
		}
		time.Sleep(tick)
		_, err := io.Copy(io.Discard, snapshot)
		require.NoError(t, err)
		clock.Step(10 * time.Minute)
		time.Sleep(tick)
		return ctx.Err()
	})

	require.NoError(t, err)
}

func TestListingIsBounded(t *testing.T) {
	t.Parallel()
	s3 := backuptest.NewBucket()
	for i := range 10_001 {
		s3.Objects[fmt.Sprintf("s/%05d-a.age", i)] = []byte("x")
	}
	_, err := open(t, s3, newKey(t)).Prune(t.Context(), "s/00002-a.age", 1)
	require.ErrorContains(t, err, "over 10000 objects in s/")
	assert.Len(t, s3.Objects, 10_001)

	s3 = backuptest.NewBucket()
	s3.Objects["s/1-a.age"], s3.Objects["s/"+strings.Repeat("x", 5<<20)] = []byte("x"), []byte("x")
	_, err = open(t, s3, newKey(t)).Prune(t.Context(), "s/1-a.age", 1)
	require.ErrorContains(t, err, "is not S3's")
}

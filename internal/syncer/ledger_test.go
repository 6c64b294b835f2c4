package syncer

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWriteHoldsItsRoomUntilTheWatchShowsIt(t *testing.T) {
	l := newLedger(100)
	a, b := l.open(schema.GroupVersionKind{Kind: "A"}), l.open(schema.GroupVersionKind{Kind: "B"})
	l.markListed(a)
	l.markListed(b)
	reserve := func(in *account, name string, size int64) *hold {
		h, err := l.reserve(t.Context(), in, name, size)
		require.NoError(t, err)
		return h
	}

	first := reserve(a, "first", 60)
	require.NotNil(t, first)
	assert.Nil(t, reserve(b, "second", 60), "while the first is being sent")
	l.confirm(a, first, "10", 60)
	l.observe(a, "operators", "9", 0)
	assert.Nil(t, reserve(b, "second", 60), "while the watch is behind")
	l.observe(a, "first", "10", 60)
	assert.EqualValues(t, 60, l.used())

	l.observe(a, "first", "11", 0)
	second := reserve(b, "second", 60)
	require.NotNil(t, second)
	l.observe(b, "second", "12", 60)
	l.observe(b, "second", "13", 0)
	l.confirm(b, second, "12", 60)
	assert.Zero(t, l.used(), "the watch was ahead of the answer")
}

func TestNothingIsWrittenBeforeEveryKindIsCounted(t *testing.T) {
	l := newLedger(100)
	a := l.open(schema.GroupVersionKind{Kind: "A"})
	l.open(schema.GroupVersionKind{Kind: "B"})
	l.markListed(a)
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	for range 50 { // a select chooses at random among the cases that are ready
		_, err := l.reserve(ended, a, "first", 1)
		require.ErrorIs(t, err, context.Canceled)
	}
}

package operation

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTurnsGoRoundTheNamespacesWithinTheLimit(t *testing.T) {
	turns, tickets := NewTurns(2), map[string]*ticket{}
	var served []string
	for _, name := range []string{"a1", "a2", "a3", "b1", "b2", "c1", "d1", "a-urgent"} {
		tickets[name] = &ticket{namespace: name[:1], wake: func() { served = append(served, name) }}
		if turns.take(tickets[name], name == "a-urgent") {
			served = append(served, name)
		}
	}
	require.Equal(t, []string{"a1", "b1"}, served)

	turns.leave(tickets["a2"])
	for i := 0; i < len(served); i++ {
		assert.LessOrEqual(t, len(served)-i, 2)
		require.True(t, turns.take(tickets[served[i]], false))
		turns.leave(tickets[served[i]])
	}

	assert.Equal(t, []string{"a1", "b1", "c1", "d1", "a-urgent", "b2", "a3"}, served)
	assert.Empty(t, turns.holders)
}

package starts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func tenant(namespace, name string) Starter {
	return Starter{ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
}

// clockedQueue is a queue with a limit of two, whose clock advances a little at every call.
type clockedQueue struct {
	Queue
	now time.Time
}

func (q *clockedQueue) mayStart(namespace, name string) bool {
	q.now = q.now.Add(time.Millisecond)
	return q.Ask(tenant(namespace, name), "super", 2, q.now)
}

// fullQueue has a/1 and a/2 starting, and a/3 and a/4 waiting.
func fullQueue(t *testing.T) *clockedQueue {
	q := &clockedQueue{now: time.Now()}
	require.Equal(t, []bool{true, true, false, false}, []bool{q.mayStart("a", "1"), q.mayStart("a", "2"), q.mayStart("a", "3"), q.mayStart("a", "4")})
	return q
}

func TestTenantsStartInTheOrderOfTheirArrival(t *testing.T) {
	q := fullQueue(t)

	next, _ := q.Leave(tenant("a", "1"), q.now)

	assert.Equal(t, "a/3", next.String())
	assert.False(t, q.mayStart("a", "4"))
	assert.True(t, q.mayStart("a", "3"))
	assert.True(t, q.mayStart("a", "3"), "a pass may be repeated")
	assert.False(t, q.mayStart("a", "4"))
}

func TestOneTeamsBurstKeepsNoOtherTeamWaiting(t *testing.T) {
	q := fullQueue(t)
	require.False(t, q.mayStart("b", "1"))

	q.Leave(tenant("a", "1"), q.now)

	assert.False(t, q.mayStart("a", "3"))
	assert.True(t, q.mayStart("b", "1"))
}

func TestStuckAndPausedTenantsHoldUpNoStart(t *testing.T) {
	q := fullQueue(t)

	q.now = q.now.Add(turnLength)

	assert.True(t, q.mayStart("a", "5"))
	assert.True(t, q.mayStart("a", "6"))
	assert.False(t, q.mayStart("a", "3"))
}

func TestEachSuperClusterHasItsOwnTurnsToStart(t *testing.T) {
	q := fullQueue(t)

	assert.True(t, q.Ask(tenant("a", "5"), "another", 2, q.now))
}

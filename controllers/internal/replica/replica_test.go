package replica

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/supercluster"
)

// onList is a reader that calls a function in place of each List.
type onList struct {
	client.Reader
	do func() error
}

func (r onList) List(context.Context, client.ObjectList, ...client.ListOption) error { return r.do() }

func TestTenantsWithOneIDShareNoMembershipLock(t *testing.T) {
	provider, entered := &scope.Provider{}, errors.New("it got the lock")
	whileLocked := func(owner string, do func() error) error {
		s := &scope.Tenant{Provider: provider, Super: &supercluster.Cluster{APIReader: onList{do: do}}}
		return withMembershipLock(t.Context(), s, &host.Replica{Tenant: host.Tenant{ID: "copied", Owner: owner}}, nil)
	}
	enter := func(owner string) func() error {
		return func() error { return whileLocked(owner, func() error { return entered }) }
	}

	require.ErrorIs(t, whileLocked("team/demo", enter("team/demo")), requeue.ErrTryAgain)
	require.ErrorIs(t, whileLocked("team/demo", enter("other/demo")), entered)
}

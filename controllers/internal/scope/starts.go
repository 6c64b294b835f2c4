package scope

import (
	"context"

	"github.com/capn-provider/capn/controllers/internal/starts"
)

// HasTurn reports whether a machine of the tenant may start now. If not, the starter must ask again to keep its place.
func HasTurn(ctx context.Context, s *Tenant, starter starts.Starter) (bool, error) {
	if s.StartsPerNode <= 0 {
		return true, nil
	}
	nodes, err := s.Host().UsableNodes(ctx)
	return err == nil && s.starts.Ask(starter, s.Super.ID, s.StartsPerNode*max(1, nodes), s.Clock.Now()), err
}

// EndTurn gives up the starter's turn or its place in the queue. A new tenant that is next is told, and a Machine asks often enough.
func (p *Provider) EndTurn(starter starts.Starter) {
	if next, found := p.starts.Leave(starter, p.Clock.Now()); found && !next.Joins {
		p.NestedClusterQueue.Reconcile(next.ObjectKey)
	}
}

package move

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/supercluster"
)

// ErrRevoked means that the source credentials are no longer valid, because the source has revoked the move Lease.
var ErrRevoked = errors.New("the source no longer offers the tenant, because its Cluster was unpaused there or its move Lease ran out of time")

// source is the target's connection to the source of a move.
type source struct {
	config *rest.Config
	// lease is the move Lease as it was last read.
	lease *host.MoveLease
}

// connect tries all the URLs of the source credentials at once, and returns a connection to the first that answers as the
// source.
func (t Transfer) connect(ctx context.Context) (*source, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		source *source
		err    error
	}
	urls := t.Source.urls()
	answers := make(chan answer, len(urls))
	for _, server := range urls {
		go func() {
			found, err := t.connectTo(ctx, t.Source.config(server))
			if err != nil && !errors.Is(err, ErrRevoked) {
				err = fmt.Errorf("%s: %w", server, supercluster.Unquoted(err))
			}
			answers <- answer{found, err}
		}()
	}
	var errs []error
	for range urls {
		first := <-answers
		if first.err == nil {
			return first.source, nil
		}
		errs = append(errs, first.err)
	}
	for _, err := range errs {
		if errors.Is(err, ErrRevoked) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the source does not answer. Make %s reachable from this manager, or give the source's manager a --move-source-url that is: %w",
		t.Source.Where(), errors.Join(errs...))
}

func (t Transfer) connectTo(ctx context.Context, config *rest.Config) (*source, error) {
	api, err := client.New(config, client.Options{Scheme: t.Target.Client.Scheme()})
	if err != nil {
		return nil, err
	}
	tenant := t.Target
	tenant.Client, tenant.APIReader, tenant.PullSecrets = api, api, t.Source.PullSecrets
	lease, err := t.readLease(ctx, tenant)
	return &source{config, lease}, err
}

// readLease reads the move Lease for which the source credentials were issued, or returns ErrRevoked.
func (t Transfer) readLease(ctx context.Context, source host.Tenant) (*host.MoveLease, error) {
	lease, err := source.FindMoveLease(ctx, source.APIReader)
	switch {
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w, or else its address does not accept the tokens of service accounts", ErrRevoked)
	case err == nil && (lease == nil || lease.ID() != t.Source.LeaseID):
		return nil, ErrRevoked
	}
	return lease, err
}

// refresh reads the move Lease again. With source credentials of format 1 it also does the source's part of the move.
func (t Transfer) refresh(ctx context.Context, from *source) error {
	lease, err := t.readLease(ctx, from.lease.Tenant)
	if err != nil {
		return err
	}
	from.lease = lease
	if t.Source.Image == "" {
		return nil
	}
	return reconcileSource(ctx, lease, t.Source.Image, false)
}

package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
	"github.com/capn-provider/capn/internal/super"
)

// pace is short because most of these waits are the tenant's downtime.
const pace = 200 * time.Millisecond

// patience is how long a pod may take to start or stop before that is reported as a fault.
const patience = time.Minute

// livePasses is how often the volumes are copied before the tenant stops. The first pass is long, and the second takes
// what changed during it out of the downtime.
const livePasses = 2

const withdrawnRemedy = "If the Cluster still exists in the source and was unpaused there, delete it here and move it again. Otherwise keep these objects"

// Transfer moves one tenant. Each step can be repeated, and the source's volumes are only read.
type Transfer struct {
	Ticket Ticket
	// Target has the machines' records and a namespace that is marked as copying.
	Target host.Tenant
	// Exec reaches the target's pods, and Tunnels makes the like for the source.
	Exec    podexec.Runner
	Tunnels func(*rest.Config) super.Tunnels
	// Image is one of this program that the target can run.
	Image string
}

// pair is one machine on both sides.
type pair struct{ from, to *host.Machine }

// Run returns nil once the target's volumes are complete and marked so. It calls say at each new stage.
func (t Transfer) Run(ctx context.Context, say func(string)) error {
	namespace, err := t.Target.FindNamespace(ctx, t.Target.Live)
	if namespace == nil || namespace.Annotations[infrav1.ArrivalAnnotation] != infrav1.ArrivalCopying {
		return err // the caller's cache was behind, and the volumes may be in use
	}
	// Not the tenantID: a namespace that replaces this one has none of the writes that this one may have accepted.
	self := string(namespace.UID)
	offer, err := t.findOffer(ctx)
	if err != nil {
		return err
	}
	if taker := offer.Taker(); taker != "" && taker != self {
		return fmt.Errorf("another cluster has taken the tenant. If that copy is gone for good, remove spec.holderIdentity from Lease %s/%s in the source",
			offer.Namespace, names.MoveOffer)
	}
	pairs, err := t.pairs(ctx, offer)
	if err != nil {
		return err
	}
	volumes := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.to.HasEtcd() })

	say("Starting the pods that copy the volumes")
	if err := t.startCouriers(ctx, offer, volumes); err != nil {
		return err
	}
	if offer.Taker() == "" {
		say("Copying the volumes while the tenant serves from the source")
		for range livePasses {
			if err := t.copyAll(ctx, volumes, false); err != nil {
				return err
			}
		}
		if err := offer.Take(ctx, self); err != nil {
			return err
		}
	}
	say("The tenant is stopped while its last changes are copied")
	if err := cmp.Or(stopSource(ctx, pairs), offer.DropTunnels(ctx)); err != nil {
		return err
	}
	if err := t.copyAll(ctx, volumes, true); err != nil {
		return err
	}
	if err := stopReceivers(ctx, volumes); err != nil {
		return err
	}
	return t.Target.Mark(ctx, namespace, map[string]string{infrav1.ArrivalAnnotation: infrav1.ArrivalCopied})
}

// DeleteSource destroys the copy that was left behind, provided that it was this namespace that took it.
func (t Transfer) DeleteSource(ctx context.Context, namespaceUID string) error {
	offer, err := t.findOffer(ctx)
	switch {
	case err != nil:
		return err
	case offer.Taker() != namespaceUID:
		return errors.New("its offer is no longer this cluster's")
	}
	return offer.DeleteCopy(ctx)
}

func (t Transfer) findOffer(ctx context.Context) (*host.Offer, error) {
	api, err := client.New(t.Ticket.config(), client.Options{Scheme: t.Target.Client.Scheme()})
	if err != nil {
		return nil, fmt.Errorf("connecting to the source: %w", err)
	}
	source := t.Target
	source.Client, source.Live, source.PullSecrets = api, api, t.Ticket.PullSecrets
	offer, err := source.FindOffer(ctx, api)
	switch {
	case err == nil && (offer == nil || offer.ID() != t.Ticket.Offer):
		return nil, fmt.Errorf("the source no longer offers the tenant. %s", withdrawnRemedy)
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return nil, fmt.Errorf("the source refuses the token, as it does when it no longer offers the tenant. %s, "+
			"and check that %s accepts service accounts: %w", withdrawnRemedy, t.Ticket.Server, err)
	case err != nil:
		return nil, fmt.Errorf("the source does not answer. Make %s reachable from this manager, or correct the key %s of Secret %s: %w",
			t.Ticket.Server, serverKey, names.Carrier(source.ID), err)
	}
	return offer, nil
}

// pairs fails unless both sides have the same members: any other set could lack an acknowledged write.
func (t Transfer) pairs(ctx context.Context, offer *host.Offer) (pairs []pair, _ error) {
	theirs, theirErr := offer.Machines(ctx, offer.Live)
	ours, ourErr := t.Target.Machines(ctx, t.Target.Live)
	if err := errors.Join(theirErr, ourErr); err != nil {
		return nil, err
	}
	for _, from := range theirs {
		i := slices.IndexFunc(ours, func(to *host.Machine) bool { return to.Name() == from.Name() && to.HasEtcd() == from.HasEtcd() })
		if i >= 0 && from.Joined {
			pairs = append(pairs, pair{from, ours[i]})
		}
	}
	if len(pairs) == 0 || len(pairs) != len(theirs) || len(pairs) != len(ours) {
		return nil, fmt.Errorf("the source has the machines %v, and this cluster has %v. Restore the Machines that are missing here",
			host.NodeNames(theirs), host.NodeNames(ours))
	}
	return pairs, nil
}

func stopSource(ctx context.Context, pairs []pair) error {
	return await(ctx, func(ctx context.Context) (pending string, _ error) {
		for _, p := range pairs {
			pods, err := p.from.Pods(ctx, p.from.Live)
			if err != nil {
				return "", err
			}
			for _, pod := range pods.Existing() {
				if err := p.from.StopPod(ctx, pod); err != nil {
					return "", err
				}
				if pod == pods.API {
					pending = fmt.Sprintf("pod %s has not stopped in the source; check its node, %s", pod.Name, pod.Spec.NodeName)
				}
			}
		}
		return pending, nil
	})
}

// await repeats check until nothing is pending. When its patience ends, what is pending is the error.
func await(ctx context.Context, check func(context.Context) (pending string, _ error)) error {
	deadline := time.Now().Add(patience)
	return wait.PollUntilContextCancel(ctx, pace, true, func(ctx context.Context) (bool, error) {
		pending, err := check(ctx)
		if err == nil && pending != "" && time.Now().After(deadline) {
			err = errors.New(pending)
		}
		return pending == "", err
	})
}

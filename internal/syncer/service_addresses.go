package syncer

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// A Service that was restored, or that was stored without passing the webhook, may have an address or a node port that
// is somebody else's. The syncer parks it, has the super cluster allocate what is missing, and unparks it. Each step is
// one write, and the Service itself says which comes next.

const (
	// syncedCondition is on a tenant's Service, as False, while its copy cannot be written.
	syncedCondition = "capn.cluster.x-k8s.io/Synced"
	// readdressedReason is that of the event on a Service that has been unparked.
	readdressedReason = "Readdressed"

	// takenFor is how long an address must stay taken to count as somebody else's. A copy that was just deleted, or
	// an orphan that is about to be, holds one for a moment.
	takenFor = 3 * time.Second
	// linkTimeout is how long a Service without an address holds up the new pods of its namespace.
	linkTimeout = 20 * time.Second
	// addressPoll is how often those pods look again.
	addressPoll = 250 * time.Millisecond
)

// recordOutcome records on a tenant's Service how the write of its copy went, and parks it if its address or a port is
// taken.
func (s *syncer) recordOutcome(ctx context.Context, service *corev1.Service, outcome error) error {
	if apierrors.IsConflict(outcome) {
		return outcome
	}
	taken := translate.ReleaseTaken(service.DeepCopy(), outcome)
	if taken { // the Service's own copy may be what holds it
		key := s.copyKey(client.ObjectKeyFromObject(service))
		cached, cachedErr := objects.Find(ctx, &corev1.Service{}, key, s.super)
		live, liveErr := objects.Find(ctx, &corev1.Service{}, key, s.super.apiReader)
		if err := errors.Join(cachedErr, liveErr); err != nil {
			return err
		} else if live != nil && (cached == nil || cached.ResourceVersion != live.ResourceVersion) {
			return requeueAfter(addressPoll)
		}
	}
	if err := s.showSynced(ctx, service, outcome); err != nil {
		return err
	} else if !taken {
		return outcome
	}
	if left := takenFor - unsyncedFor(service); left > 0 {
		return requeueAfter(left)
	}
	return s.park(ctx, service)
}

func (s *syncer) showSynced(ctx context.Context, service *corev1.Service, outcome error) error {
	const maxMessage = 1 << 10
	return s.tenant.updateStatus(ctx, service, func() {
		if outcome == nil {
			meta.RemoveStatusCondition(&service.Status.Conditions, syncedCondition)
			return
		}
		meta.SetStatusCondition(&service.Status.Conditions, metav1.Condition{
			Type: syncedCondition, Status: metav1.ConditionFalse, Reason: translate.RefusedReason,
			Message: fmt.Sprintf("%.*s", maxMessage, inTenantsWords(outcome.Error(), client.ObjectKeyFromObject(service))),
		})
	})
}

func unsyncedFor(service *corev1.Service) time.Duration {
	if condition := meta.FindStatusCondition(service.Status.Conditions, syncedCondition); condition != nil {
		return time.Since(condition.LastTransitionTime.Time)
	}
	return 0
}

// park stores a Service in its parked form, without an address. It leaves the next step to the event of its write, so that
// no later pass sees the old address beside a new copy.
func (s *syncer) park(ctx context.Context, service *corev1.Service) error {
	parked := service.DeepCopy()
	if err := translate.Park(parked); err != nil {
		return err
	}
	return s.report(service, client.IgnoreNotFound(s.tenant.Update(ctx, parked)))
}

// unpark gives a parked Service its spec back, with the address and ports of its copy.
// One that cannot have a copy stays parked, since its old address would lead to somebody else.
func (s *syncer) unpark(ctx context.Context, parked *corev1.Service) error {
	service := parked.DeepCopy()
	restored, err := translate.Unpark(service)
	before := service.DeepCopy()
	restored = restored && needsCopy(service) // the tenant can write any spec into the annotation
	if restored {
		err = s.allocateFree(ctx, service)
	}
	if err == nil {
		err = client.IgnoreNotFound(s.tenant.Update(ctx, service))
	}
	if _, waiting := errors.AsType[requeueAfter](err); waiting || apierrors.IsConflict(err) {
		return err
	} else if err != nil {
		return errors.Join(s.report(parked, err), s.showSynced(ctx, parked, err))
	}
	if restored {
		s.events.Eventf(service, nil, corev1.EventTypeWarning, readdressedReason, "Sync", "The super cluster could not give this Service %.400s, so it has %.400s",
			fmt.Sprint(translate.Allocations(before).Difference(translate.Allocations(service)).UnsortedList()),
			fmt.Sprint(translate.Allocations(service).Difference(translate.Allocations(before)).UnsortedList()))
	}
	return nil
}

// allocateFree writes a Service's copy, and gives the Service what that holds. Only what is taken changes.
func (s *syncer) allocateFree(ctx context.Context, service *corev1.Service) error {
	copied, err := objects.Find(ctx, &corev1.Service{}, s.copyKey(client.ObjectKeyFromObject(service)), s.super.apiReader)
	switch {
	case err != nil:
		return err
	case copied != nil && copied.DeletionTimestamp != nil:
		return requeueAfter(time.Second)
	case copied != nil && !routes(copied):
		return errors.Join(s.super.remove(ctx, copied), requeueAfter(addressPoll))
	}
	for {
		next := copied.DeepCopy()
		if copied == nil {
			next = &corev1.Service{}
		}
		s.Stamp(next, service)
		translate.Service(next, service)
		if copied == nil {
			err = s.super.Create(ctx, next)
		} else {
			err = s.super.Update(ctx, next)
		}
		if err == nil {
			translate.TakeAllocations(service, next)
			return nil
		} else if !translate.ReleaseTaken(service, err) {
			return err
		}
	}
}

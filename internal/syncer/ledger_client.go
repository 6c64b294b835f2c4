package syncer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// inDoubtFor is how long a write that got no verdict keeps its room. It is an API server's limit for a request.
const inDoubtFor = time.Minute

// noRoom refuses a write that the budget of bytes has no room for. Unlike after a translate.Refusal, the copy stays as it
// is and the write is tried again.
type noRoom string

func (n noRoom) Error() string { return string(n) }

func isNoRoom(err error) bool {
	_, is := errors.AsType[noRoom](err)
	return is
}

// metered is a client of the super cluster that keeps the copies within the ledger's limit. The syncer's role does not
// allow patches.
type metered struct {
	client.Client
	ledger *ledger
}

func (m metered) Create(ctx context.Context, o client.Object, options ...client.CreateOption) error {
	dryRun := len(new(client.CreateOptions).ApplyOptions(options).DryRun) > 0
	return m.write(ctx, o, translate.NewSize(o), dryRun, func() error { return m.Client.Create(ctx, o, options...) })
}

func (m metered) Update(ctx context.Context, o client.Object, options ...client.UpdateOption) error {
	dryRun := len(new(client.UpdateOptions).ApplyOptions(options).DryRun) > 0
	return m.write(ctx, o, translate.Size(o), dryRun, func() error { return m.Client.Update(ctx, o, options...) })
}

// updatePod writes a pod through one of its subresources.
func (m metered) updatePod(ctx context.Context, pod *corev1.Pod, subresource string) error {
	return m.write(ctx, pod, translate.Size(pod), false, func() error { return m.SubResource(subresource).Update(ctx, pod) })
}

func (m metered) write(ctx context.Context, o client.Object, size int64, dryRun bool, send func() error) error {
	kind, err := m.GroupVersionKindFor(o)
	if err != nil {
		return err
	}
	a := m.ledger.kinds[kind]
	if a == nil {
		return fmt.Errorf("writing %s %s: the syncer does not count this kind", kind.Kind, o.GetName())
	}
	h, err := m.ledger.reserve(ctx, a, o.GetName(), size)
	if err != nil {
		return fmt.Errorf("waiting for the copies to be counted: %w", err)
	} else if h == nil {
		return m.refusal(kind.Kind, o, size)
	}
	switch err = send(); {
	case dryRun, storedNothing(err):
		m.ledger.release(a, h)
	case err == nil:
		m.ledger.confirm(a, h, o.GetResourceVersion(), translate.Size(o))
	default:
		time.AfterFunc(inDoubtFor, func() { m.ledger.release(a, h) })
	}
	return err
}

func storedNothing(err error) bool {
	status, is := errors.AsType[*apierrors.StatusError](err)
	return is && status.Status().Code < http.StatusInternalServerError
}

// refusal leaves out how much is in use, so that its message stays the same while the object waits.
func (m metered) refusal(kind string, o client.Object, size int64) error {
	what := "the pod's tokens"
	if original, isCopy := translate.Origin(o); isCopy {
		what = kind + " " + original.Name
	} else if key, holdsVariables := translate.VariablesKey(o); holdsVariables {
		what = "the " + key.Name
	}
	return noRoom(fmt.Sprintf("the super cluster has no room for the %s of %s, since this cluster's objects there may take up %s together; "+
		"delete what is not needed, or ask the operator to raise workloads.syncer.storedBytes", translate.Bytes(size), what, translate.Bytes(m.ledger.limit)))
}

package syncer

import (
	"context"
	"errors"
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// workers is how many objects of a kind are reconciled at once. It is enough for a kind that comes in no bursts.
const workers = 4

// errUnwanted is how a mirror's down says that an object needs no copy.
var errUnwanted = errors.New("the object needs no copy")

// A mirror keeps a copy of each object of a kind. It repairs copies that drift, and removes orphans.
type mirror[T object] struct {
	*syncer
	// kind is an empty object.
	kind T
	// down gives a copy its content. After errUnwanted or a translate.Refusal, no copy is kept.
	down func(ctx context.Context, copied, original T) error
	// up, if set, gives the tenant's object the status of its copy.
	up func(original, copied T)
	// showsUnwanted has up called with an empty copy for an object that needs none.
	showsUnwanted bool
	// obsolete, if set, is true of a copy that no update could put right.
	obsolete func(copied, original T) bool
	// withdraw, if set, is for a copy whose update was refused. It takes away what the copy must not go on doing, and
	// makes it no larger.
	withdraw func(copied, desired T)
}

// start runs a job, usually m.sync, for changes on either side and for the further sources.
func (m mirror[T]) start(name string, do job, sources ...source.Source) error {
	return m.run(name, workers, do, append(sources, on(m.tenant, m.kind, itself), on(m.super, m.kind, origin))...)
}

func (m mirror[T]) sync(ctx context.Context, key client.ObjectKey) error {
	original, copied, err := findWithCopy(ctx, m.syncer, m.kind, key)
	if err != nil {
		return err
	}
	return m.match(ctx, original, copied)
}

// match creates, updates or deletes a copy so that it matches the original, and shows its status on the original.
func (m mirror[T]) match(ctx context.Context, original, copied T) error {
	switch {
	case absent(original), !absent(copied) && m.obsolete != nil && m.obsolete(copied, original):
		return m.drop(ctx, copied)
	case !absent(copied) && copied.GetDeletionTimestamp() != nil:
		return nil // its end brings us back
	}
	desired := clone(m.kind)
	if !absent(copied) {
		desired = clone(copied)
	}
	m.Stamp(desired, original)
	err := m.down(ctx, desired, original)
	switch {
	case errors.Is(err, errUnwanted) && m.showsUnwanted:
		return errors.Join(m.drop(ctx, copied), m.show(ctx, original, m.kind))
	case errors.Is(err, errUnwanted):
		return m.drop(ctx, copied)
	case isRefusal(err):
		return errors.Join(m.report(original, err), m.drop(ctx, copied), m.show(ctx, original, m.kind))
	case err != nil:
		return err
	case absent(copied):
		err = m.super.create(ctx, desired)
	case !apiequality.Semantic.DeepEqual(copied, desired):
		if err = m.super.Update(ctx, desired); refused(err) && m.withdraw != nil {
			err = firstError(m.cutBack(ctx, copied, desired), err)
		}
	}
	if err != nil {
		return m.report(original, err)
	}
	return m.show(ctx, original, desired)
}

// cutBack writes what withdraw leaves of a copy, and deletes the copy if that is too little to be valid.
func (m mirror[T]) cutBack(ctx context.Context, copied, desired T) error {
	err := m.super.update(ctx, copied, func() { m.withdraw(copied, desired) })
	if apierrors.IsInvalid(err) {
		return m.drop(ctx, copied)
	}
	return err
}

// alsoIn removes from a list the items that the other lacks.
func alsoIn[T any](list, other []T) []T {
	return slices.DeleteFunc(list, func(item T) bool {
		return !slices.ContainsFunc(other, func(wanted T) bool { return apiequality.Semantic.DeepEqual(item, wanted) })
	})
}

func (m mirror[T]) show(ctx context.Context, original, copied T) error {
	if m.up == nil {
		return nil
	}
	return m.tenant.updateStatus(ctx, original, func() { m.up(original, copied) })
}

func (m mirror[T]) drop(ctx context.Context, copied T) error {
	if absent(copied) || copied.GetDeletionTimestamp() != nil {
		return nil
	}
	return m.super.remove(ctx, copied)
}

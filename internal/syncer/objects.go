package syncer

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// object is a pointer to an API type, which is nil where none exists.
type object interface {
	client.Object
	comparable
}

func clone[T client.Object](original T) T { return original.DeepCopyObject().(T) }

func absent[T object](o T) bool { return o == *new(T) }

func (s *syncer) copyKey(key client.ObjectKey) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: translate.Name(key.Namespace, key.Name)}
}

// findWithCopy returns the tenant's object and its copy from the caches. It asks the tenant's API before it takes a copy
// for an orphan.
func findWithCopy[T object](ctx context.Context, s *syncer, kind T, key client.ObjectKey) (original, copied T, err error) {
	if copied, err = objects.Find(ctx, kind, s.copyKey(key), s.super); err != nil {
		return original, copied, err
	}
	original, err = objects.Find(ctx, kind, key, s.tenant)
	if err == nil && !absent(copied) && (absent(original) || !translate.Copies(copied, original)) {
		original, err = objects.Find(ctx, kind, key, s.tenant.apiReader)
	}
	return original, copied, err
}

// update writes what change does to an object, if anything.
func (where side) update(ctx context.Context, o client.Object, change func()) error {
	return client.IgnoreNotFound(objects.Update(ctx, where, o, change))
}

func (where side) updateStatus(ctx context.Context, o client.Object, change func()) error {
	return client.IgnoreNotFound(objects.UpdateStatus(ctx, where, o, change))
}

// create creates an object. It is no error if the object exists: the cache has yet to see it, and its event brings another
// pass.
func (where side) create(ctx context.Context, o client.Object) error {
	return client.IgnoreAlreadyExists(where.Create(ctx, o))
}

// remove deletes an object, provided that it is still as it was read.
func (where side) remove(ctx context.Context, o client.Object, options ...client.DeleteOption) error {
	options = append(options, client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())})
	return client.IgnoreNotFound(where.Delete(ctx, o, options...))
}

// keys lists the tenant's objects for an event handler, which can only log an error.
func (s *syncer) keys(ctx context.Context, list client.ObjectList, options ...client.ListOption) (keys []client.ObjectKey) {
	err := s.tenant.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	err = errors.Join(err, meta.EachListItem(list, func(item runtime.Object) error {
		keys = append(keys, client.ObjectKeyFromObject(item.(client.Object)))
		return nil
	}))
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Finding the objects to sync")
	}
	return keys
}

func selects(selector *metav1.LabelSelector, o metav1.Object) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(o.GetLabels()))
}

func isRefusal(err error) bool {
	_, is := errors.AsType[translate.Refusal](err)
	return is
}

// refused reports whether err is a verdict on the object, and not a failure to get one.
func refused(err error) bool {
	return isRefusal(err) || isNoRoom(err) || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// inTenantsWords puts an object's own name in a message about its copy, and removes what not all of a tenant's users may see.
func inTenantsWords(message string, key client.ObjectKey) string {
	return strings.ReplaceAll(withoutSecret(message), translate.Name(key.Namespace, key.Name), key.Name)
}

// refusalOf words a refusal for the tenant's object. That of a pod may be about any of the objects that the pod uses.
// The workload namespace keeps its name, which the operator will need.
func refusalOf(err error, o client.Object) string {
	message := inTenantsWords(err.Error(), client.ObjectKeyFromObject(o))
	if pod, isPod := o.(*corev1.Pod); isPod {
		return translate.InPodsWords(message, pod, &corev1.Pod{})
	}
	return message
}

// report shows a refusal on the tenant's object. It returns what is worth trying again, since a quota or the budget may have room later.
func (s *syncer) report(o client.Object, err error) error {
	const maxNote = 1 << 10
	if refused(err) {
		note := refusalOf(err, o)
		s.events.Eventf(o, nil, corev1.EventTypeWarning, translate.RefusedReason, "Sync", "%s", strings.ToValidUTF8(note[:min(len(note), maxNote)], ""))
	}
	if isRefusal(err) {
		return nil
	}
	return err
}

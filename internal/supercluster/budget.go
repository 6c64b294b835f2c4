package supercluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// objectOverhead is roughly what the smallest object takes in a cache.
const objectOverhead = 512

// budget ends a connection whose cache holds too much. It counts objects by their encoded size.
type budget struct {
	maxBytes int
	fail     context.CancelCauseFunc

	mu    sync.Mutex
	sizes map[cachedObject]int
	total int
}

type cachedObject struct {
	kind reflect.Type
	key  client.ObjectKey
}

// apply puts a cache under the budget. It counts in the transform, because event handlers see nothing of a first list
// until that has ended.
func (b *budget) apply(config *rest.Config, options *cache.Options) {
	b.sizes = map[cachedObject]int{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return unpaged{next} })
	trim := options.DefaultTransform
	options.DefaultTransform = func(object any) (any, error) {
		trimmed, err := trim(object)
		if err != nil {
			return nil, err
		}
		return trimmed, b.add(trimmed)
	}
	options.NewInformer = func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		informer := toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
		// This fails only for an informer that has stopped.
		_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { _ = b.add(object) }, // a late deletion may have removed its successor's count
			DeleteFunc: b.remove,
		})
		return informer
	}
}

func (b *budget) add(object any) error {
	size := objectOverhead
	if encodable, ok := object.(interface{ Size() int }); ok {
		size += encodable.Size()
	}
	if b.set(object, size) <= b.maxBytes {
		return nil
	}
	err := ownWords{text: fmt.Sprintf("it has more than the %d MiB of objects that the manager caches for a team's own kubeconfig; ask the operator to register it", b.maxBytes>>20)}
	b.fail(err)
	return err
}

func (b *budget) remove(object any) {
	if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	b.set(object, 0)
}

// set records an object's size, and returns the total.
func (b *budget) set(object any, size int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if named, ok := object.(client.Object); ok {
		key := cachedObject{reflect.TypeOf(object), client.ObjectKeyFromObject(named)}
		b.total += size - b.sizes[key]
		if b.sizes[key] = size; size == 0 {
			delete(b.sizes, key)
		}
	}
	return b.total
}

// unpaged is a transport that gets each list in one response, which has a bound. A cache would collect any number of
// pages before it counted the first.
type unpaged struct{ next http.RoundTripper }

func (u unpaged) RoundTrip(request *http.Request) (*http.Response, error) {
	query := request.URL.Query()
	if query.Has("continue") {
		return nil, errors.New("the server has split a list that was asked for whole")
	}
	query.Del("limit")
	request = request.Clone(request.Context())
	request.URL.RawQuery = query.Encode()
	return u.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go cancel requests and close idle connections.
func (u unpaged) WrappedRoundTripper() http.RoundTripper { return u.next }

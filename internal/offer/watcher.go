package offer

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Reading is a Set as it was last read.
type Reading struct {
	Set     Set
	Encoded []byte
	Err     error
}

// Source reads a Set from one super cluster.
type Source func(context.Context) (Set, error)

// Watcher reads each Set once for all the tenants that share it, and again at intervals. The manager may not list Secrets,
// so it cannot watch them. The zero value is ready for use.
type Watcher struct {
	mu       sync.Mutex
	watches  map[string]*watch
	byTenant map[client.ObjectKey]string
}

type watch struct {
	// busy is held during a reading, so that the tenants which come together wait for one.
	busy    sync.Mutex
	reading *Reading
	// The Watcher's lock guards these.
	source  Source
	tenants sets.Set[client.ObjectKey]
}

// Get returns the Set that these rules give in a super cluster, and follows it for the tenant from now on.
func (w *Watcher) Get(ctx context.Context, tenant client.ObjectKey, superCluster string, rules infrav1.WorkloadPolicy, source Source) Reading {
	text, err := json.Marshal(infrav1.WorkloadPolicy{Offers: rules.Offers, CustomResources: rules.CustomResources})
	if err != nil {
		return Reading{Err: err}
	}
	followed := w.follow(tenant, superCluster+string(text), source)
	followed.busy.Lock()
	defer followed.busy.Unlock()
	if followed.reading == nil {
		followed.reading = read(ctx, source)
	}
	return *followed.reading
}

func (w *Watcher) follow(tenant client.ObjectKey, key string, source Source) *watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watches == nil {
		w.watches, w.byTenant = map[string]*watch{}, map[client.ObjectKey]string{}
	}
	if w.byTenant[tenant] != key {
		w.forget(tenant)
	}
	if w.watches[key] == nil {
		w.watches[key] = &watch{tenants: sets.New[client.ObjectKey]()}
	}
	w.byTenant[tenant], w.watches[key].source = key, source
	w.watches[key].tenants.Insert(tenant)
	return w.watches[key]
}

// Forget stops following the tenant's Set.
func (w *Watcher) Forget(tenant client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forget(tenant)
}

func (w *Watcher) forget(tenant client.ObjectKey) {
	key := w.byTenant[tenant]
	delete(w.byTenant, tenant)
	if followed := w.watches[key]; followed != nil && followed.tenants.Delete(tenant).Len() == 0 {
		delete(w.watches, key)
	}
}

// Refresh reads every Set again, and calls changed for each tenant whose Set is no longer the same.
func (w *Watcher) Refresh(ctx context.Context, changed func(tenant client.ObjectKey)) {
	var all sync.WaitGroup
	defer all.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, followed := range w.watches {
		source := followed.source
		all.Go(func() {
			if !followed.replace(read(ctx, source)) {
				return
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			for tenant := range followed.tenants {
				changed(tenant)
			}
		})
	}
}

func (w *watch) replace(fresh *Reading) (changed bool) {
	w.busy.Lock()
	defer w.busy.Unlock()
	before := w.reading
	w.reading = fresh
	return before != nil && (string(before.Encoded) != string(fresh.Encoded) || fmt.Sprint(before.Err) != fmt.Sprint(fresh.Err))
}

func read(ctx context.Context, source Source) *Reading {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	set, err := source(ctx)
	if err != nil {
		return &Reading{Err: err}
	}
	encoded, err := set.Encode()
	return &Reading{Set: set, Encoded: encoded, Err: err}
}

package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/upkeep"
)

var (
	etcdSize  = describe("etcd_size_bytes", "Size of a member's database, which counts against its quota.", "machine")
	etcdInUse = describe("etcd_in_use_bytes", "The part of a member's database that holds data.", "machine")
	etcdQuota = describe("etcd_quota_bytes", "Size at which a member refuses writes.", "machine")
)

// Etcd holds what upkeep last saw of each NestedCluster's members.
type Etcd struct{ seen sync.Map }

// Observe replaces what is known of a NestedCluster's members.
func (e *Etcd) Observe(nested client.ObjectKey, members []upkeep.Member) {
	if len(members) == 0 {
		e.seen.Delete(nested)
	} else {
		e.seen.Store(nested, members)
	}
}

func (e *Etcd) collect(nested client.ObjectKey, emit func(*prometheus.Desc, float64, ...string)) {
	seen, _ := e.seen.Load(nested)
	members, _ := seen.([]upkeep.Member)
	for _, m := range members {
		if m.Size > 0 { // it has answered
			emit(etcdSize, float64(m.Size), m.Name)
			emit(etcdInUse, float64(m.InUse), m.Name)
			emit(etcdQuota, float64(m.Quota), m.Name)
		}
	}
}

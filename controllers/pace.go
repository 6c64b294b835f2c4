package controllers

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
)

// A pace keeps work that dials a tenant from running at each of the tenant's many events. Forgetting costs one more run.
type pace struct {
	once sync.Once
	last *lru.Cache
}

type pacedRun struct {
	key     string
	until   time.Time
	outcome error
}

// do returns the last outcome while the key is the same, until the period has passed or a finding asks for another look.
func (p *pace) do(owner types.UID, key string, now time.Time, period time.Duration, work func() error) error {
	p.once.Do(func() { p.last = lru.New(1 << 14) })
	if last, found := p.last.Get(owner); found {
		if last := last.(pacedRun); last.key == key && now.Before(last.until) {
			return last.outcome
		}
	}
	outcome := work()
	if finding := asFinding(outcome); finding != nil {
		period = finding.Recheck
	} else if outcome != nil {
		period = 0
	}
	// A little short, so that a pass which was asked for after the period finds it over.
	p.last.Add(owner, pacedRun{key: key, until: now.Add(period - period/10), outcome: outcome})
	return outcome
}

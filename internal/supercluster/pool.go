package supercluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	// ErrWait means that the first attempt to connect has not ended, or that no slot is free.
	ErrWait = errors.New("the super cluster is busy")
	// ErrTooManyKubeconfigs means that the user's namespace has as many connections as its Limits allow.
	ErrTooManyKubeconfigs = errors.New("the namespace uses too many kubeconfigs")
)

// Pool keeps one connection for each kubeconfig, for as long as it has a user. A user is a NestedSuperCluster, whose key
// has no namespace, or a NestedCluster with a kubeconfig of its own. No method waits for the network, so a cluster that is
// down holds up no reconciliation.
//
// Cluster API's clustercache does not fit here: it keeps a connection for each Cluster, and many tenants share one super cluster.
type Pool struct {
	// Slots is how many reconciliations of one controller may use a registered cluster at once. All the teams' own
	// kubeconfigs together have as many, and those of one namespace have half.
	Slots int
	// Tune sets the rate limits and the user agent.
	Tune    func(*rest.Config)
	Tunnels func(*rest.Config) Tunnels
	// Options returns what to cache, and how to read it.
	Options func() (cache.Options, client.Options)
	// Watch registers the controllers with a connection's cache, and returns once it is filled.
	Watch func(context.Context, cache.Cache) error
	// Changed is called for each user of a connection that has come up or failed.
	Changed func(user client.ObjectKey)

	mu          sync.Mutex
	connections map[connectionKey]*connection
	sources     map[source]*connection
	users       map[client.ObjectKey]source
	busy        map[share]int
}

// Limits bound what a team's own kubeconfig costs the manager.
type Limits struct {
	// Kubeconfigs is how many one namespace may use under these limits. Zero is any number.
	Kubeconfigs int
	// Bytes is the most that a connection's cache may hold, and that one response may have.
	Bytes int
}

// source is where users get their kubeconfig from. It has one connection, so all its users follow a rotation at once.
type source struct {
	client.ObjectKey
	limits Limits
}

type connectionKey struct {
	kubeconfig [sha256.Size]byte
	registered bool
	maxBytes   int
}

type connection struct {
	connectionKey
	stop context.CancelFunc

	// The pool's lock guards these.
	sources int
	cluster *Cluster
	err     error
}

// Registration returns the user that stands for a NestedSuperCluster.
func Registration(name string) client.ObjectKey { return client.ObjectKey{Name: name} }

// Register keeps a connection for a NestedSuperCluster, until its Registration is forgotten.
func (p *Pool) Register(ctx context.Context, name string, kubeconfig []byte) error {
	return p.use(ctx, Registration(name), source{ObjectKey: Registration(name)}, kubeconfig)
}

// Use keeps a connection for user, a NestedCluster, until that is forgotten. entry tells the kubeconfig from the others
// in the user's namespace.
func (p *Pool) Use(ctx context.Context, user client.ObjectKey, entry string, kubeconfig []byte, limits Limits) error {
	return p.use(ctx, user, source{client.ObjectKey{Namespace: user.Namespace, Name: entry}, limits}, kubeconfig)
}

func (p *Pool) use(ctx context.Context, user client.ObjectKey, from source, kubeconfig []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users == nil {
		p.users, p.sources, p.connections, p.busy = map[client.ObjectKey]source{}, map[source]*connection{}, map[connectionKey]*connection{}, map[share]int{}
	}
	if p.sources[from] == nil && !p.hasRoomFor(user, from) {
		return ErrTooManyKubeconfigs
	}
	key := connectionKey{sha256.Sum256(kubeconfig), user.Namespace == "", from.limits.Bytes}
	c := p.connections[key]
	if c == nil {
		config, err := Parse(kubeconfig)
		if err != nil {
			return err
		}
		p.Tune(config)
		c = &connection{connectionKey: key, err: ErrWait}
		ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
		p.connections[key] = c
		go p.maintain(ctx, c, config)
	}
	c.sources++
	p.dropSource(from)
	p.sources[from] = c
	if p.users[user] != from {
		p.forget(user)
		p.users[user] = from
	}
	return nil
}

// hasRoomFor reports whether the namespace may have a new source, beside those of its other users.
func (p *Pool) hasRoomFor(user client.ObjectKey, wanted source) bool {
	inUse := sets.New[string]()
	for other, from := range p.users {
		if other != user && from.Namespace == wanted.Namespace && from.limits == wanted.limits {
			inUse.Insert(from.Name)
		}
	}
	return wanted.limits.Kubeconfigs == 0 || inUse.Len() < wanted.limits.Kubeconfigs
}

// Forget ends user's use of its connection.
func (p *Pool) Forget(user client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forget(user)
}

func (p *Pool) forget(user client.ObjectKey) {
	from, known := p.users[user]
	if !known {
		return
	}
	delete(p.users, user)
	for _, other := range p.users {
		if other == from {
			return
		}
	}
	p.dropSource(from)
}

func (p *Pool) dropSource(from source) {
	c := p.sources[from]
	if c == nil {
		return
	}
	delete(p.sources, from)
	if c.sources--; c.sources == 0 {
		c.stop()
		delete(p.connections, c.connectionKey)
	}
}

// publish records the state of a connection, and tells its users if it has come up or failed.
func (p *Pool) publish(c *connection, cluster *Cluster, err error) {
	var users []client.ObjectKey
	p.mu.Lock()
	if news := (err == nil) != (c.err == nil) || errors.Is(c.err, ErrWait); news {
		for user, from := range p.users {
			if p.sources[from] == c {
				users = append(users, user)
			}
		}
	}
	c.cluster, c.err = cluster, err
	p.mu.Unlock()
	for _, user := range users {
		p.Changed(user)
	}
}

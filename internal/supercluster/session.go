package supercluster

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// RequestTimeout bounds each request to another cluster, watches and streams aside.
	RequestTimeout = 10 * time.Second
	fillTimeout    = 2 * time.Minute
	reconnectPause = 5 * time.Second
)

var errCredentialsRefused = ownWords{text: "it does not accept the credentials"}

// maintain keeps a connection open until ctx ends, and connects again after every failure.
func (p *Pool) maintain(ctx context.Context, c *connection, config *rest.Config) {
	for {
		session, fail := context.WithCancelCause(ctx)
		if cluster, err := p.connect(session, fail, c.connectionKey, config); err != nil {
			fail(err)
		} else {
			p.publish(c, cluster, nil)
		}
		<-session.Done()
		if c.registered {
			p.publish(c, nil, context.Cause(session))
		} else {
			p.publish(c, nil, Unquoted(context.Cause(session)))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectPause):
		}
	}
}

// connect returns clients that call fail at the first sign that the cluster or the credentials are gone.
func (p *Pool) connect(ctx context.Context, fail context.CancelCauseFunc, key connectionKey, config *rest.Config) (*Cluster, error) {
	if !key.registered {
		config = rest.CopyConfig(config)
		config.Wrap(Distrust(key.maxBytes))
	}
	watching := rest.CopyConfig(config)
	watching.Wrap(func(next http.RoundTripper) http.RoundTripper { return breaker{next, fail} })
	bounded := rest.CopyConfig(watching)
	bounded.Timeout = RequestTimeout

	cacheOptions, clientOptions := p.Options()
	apiReader, err := client.New(bounded, client.Options{Scheme: clientOptions.Scheme})
	if err != nil {
		return nil, err
	}
	id, err := Identify(ctx, apiReader)
	if err != nil {
		return nil, err
	}

	cacheOptions.Scheme, cacheOptions.Mapper = apiReader.Scheme(), apiReader.RESTMapper()
	cacheOptions.DefaultWatchErrorHandler = func(_ context.Context, _ *toolscache.Reflector, err error) {
		if apierrors.IsForbidden(err) || errors.Is(err, ErrTooLarge) {
			fail(err)
		}
	}
	if !key.registered {
		(&budget{maxBytes: key.maxBytes, fail: fail}).apply(watching, &cacheOptions)
	}
	informers, err := cache.New(watching, cacheOptions)
	if err != nil {
		return nil, err
	}
	go func() { fail(informers.Start(ctx)) }()
	filling := time.AfterFunc(fillTimeout, func() { fail(ownWords{text: "listing the tenants' objects took too long"}) })
	defer filling.Stop()
	if err := p.Watch(ctx, informers); err != nil {
		return nil, err
	}

	clientOptions.Mapper, clientOptions.Cache.Reader = apiReader.RESTMapper(), informers
	cached, err := client.New(bounded, clientOptions)
	return &Cluster{ID: id, Registered: key.registered, Client: cached, APIReader: apiReader, Tunnels: p.Tunnels(config)}, err
}

// breaker is a transport that ends the connection when a request gets no answer, or the credentials are refused.
type breaker struct {
	next http.RoundTripper
	fail context.CancelCauseFunc
}

func (b breaker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	switch {
	case err != nil && !errors.Is(request.Context().Err(), context.Canceled):
		b.fail(err)
	case err == nil && response.StatusCode == http.StatusUnauthorized:
		b.fail(errCredentialsRefused)
	}
	return response, err
}

// WrappedRoundTripper lets client-go cancel requests and close idle connections.
func (b breaker) WrappedRoundTripper() http.RoundTripper { return b.next }

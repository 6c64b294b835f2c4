package nodeports

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
)

const (
	// maxFlows is how many connections, or UDP callers, one port has at a time. A further connection is turned away, and a
	// further UDP caller takes the place of the one that has been silent longest.
	maxFlows    = 1024
	dialTimeout = 10 * time.Second
)

// A Route leads from a local address to that of a Service.
type Route struct {
	Protocol corev1.Protocol
	From, To string
}

// Listeners holds the routes that are open.
type Listeners map[Route]io.Closer

// Match opens the given routes and closes all others. A TCP connection outlasts its route, as it does on a real node.
func (l Listeners) Match(ctx context.Context, routes []Route) error {
	var errs []error
	for route, listener := range l {
		if !slices.Contains(routes, route) {
			errs = append(errs, listener.Close())
			delete(l, route)
		}
	}
	for _, route := range routes {
		if l[route] != nil {
			continue
		}
		listen := listenTCP
		if route.Protocol == corev1.ProtocolUDP {
			listen = listenUDP
		}
		if listener, err := listen(ctx, route); err != nil {
			errs = append(errs, err)
		} else {
			l[route] = listener
		}
	}
	return errors.Join(errs...)
}

func listenTCP(ctx context.Context, route Route) (io.Closer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", route.From)
	if err != nil {
		return nil, err
	}
	flows := semaphore.NewWeighted(maxFlows)
	go func() {
		for {
			caller, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // the process has no file descriptor to spare
				time.Sleep(time.Second)
			case !flows.TryAcquire(1):
				_ = caller.Close()
			default:
				go func() {
					defer flows.Release(1)
					relayTCP(ctx, caller.(*net.TCPConn), route.To)
				}()
			}
		}
	}()
	return listener, nil
}

// relayTCP passes on each side's bytes and then their end, so that a caller who has finished sending still gets its answer.
func relayTCP(ctx context.Context, caller *net.TCPConn, to string) {
	defer caller.Close() //nolint:errcheck // nobody is left to tell
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", to)
	if err != nil {
		_ = caller.SetLinger(0) // a reset is the nearest thing to a refusal
		return
	}
	defer conn.Close() //nolint:errcheck // as above
	pass := func(to, from *net.TCPConn) {
		if _, err := io.Copy(to, from); err != nil {
			_ = to.SetLinger(0)
			_ = to.Close()
		}
		_ = to.CloseWrite()
	}
	var both sync.WaitGroup
	both.Go(func() { pass(conn.(*net.TCPConn), caller) })
	pass(caller, conn.(*net.TCPConn))
	both.Wait()
}

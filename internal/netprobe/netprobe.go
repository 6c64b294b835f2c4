// Package netprobe finds out whether a network enforces NetworkPolicy. A server listens on three ports, of which policies
// leave only one open to the client. The server's address goes in; what the client could reach comes out.
package netprobe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

// The server's ports.
const (
	// OpenPort is the control: a port that cannot be reached proves nothing unless this one can.
	OpenPort = 9461
	// NoIngressPort is closed only by the server's policy, and NoEgressPort only by the client's.
	NoIngressPort = 9462
	NoEgressPort  = 9463
)

// Greeting is what the server sends on every connection.
const Greeting = "capn\n"

// NotEnforcedExitCode is the client's for ErrNotEnforced. It exits with 0 only if the policies are enforced.
const NotEnforcedExitCode = 3

// ErrNotEnforced means that the client has reached a port that a policy closes.
var ErrNotEnforced = errors.New("NetworkPolicy is not enforced")

const (
	// patience is how long a network plugin may take to apply its rules to a new pod.
	patience = time.Minute
	// agreeingRounds in a row must show enforcement, so that lost packets do not pass for it.
	agreeingRounds = 3
	pause          = 250 * time.Millisecond
	dialTimeout    = time.Second
)

// Serve accepts connections on all three ports of the host until ctx ends. An empty host means every address.
func Serve(ctx context.Context, host string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for _, port := range []int{NoIngressPort, NoEgressPort, OpenPort} { // once the last answers, all do
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			return err
		}
		defer listener.Close() //nolint:errcheck // nothing was written
		go func() {
			for {
				conn, err := listener.Accept()
				if err != nil {
					stop(err)
					return
				}
				_, _ = conn.Write([]byte(Greeting))
				_ = conn.Close()
			}
		}()
	}
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Check returns nil once the network lets only the open port of the server be reached.
func Check(ctx context.Context, server netip.Addr) error {
	return check(ctx, func(port uint16) error { return dial(ctx, netip.AddrPortFrom(server, port)) })
}

func dial(ctx context.Context, address netip.AddrPort) error {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address.String())
	if err == nil {
		_ = conn.Close()
	}
	return err
}

func check(ctx context.Context, reach func(port uint16) error) error {
	deadline := time.Now().Add(patience)
	for agreeing := 0; agreeing < agreeingRounds; {
		if err := round(reach); err == nil {
			agreeing++
		} else if agreeing = 0; time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return nil
}

// round tries the closed ports between two tries of the open one, which show that the server was there all along.
func round(reach func(port uint16) error) error {
	if err := reach(OpenPort); err != nil {
		return fmt.Errorf("the port that the policies allow cannot be reached: %w", err)
	}
	var ingressErr, egressErr error
	var tries sync.WaitGroup
	tries.Go(func() { ingressErr = reach(NoIngressPort) })
	tries.Go(func() { egressErr = reach(NoEgressPort) })
	tries.Wait()
	switch {
	case ingressErr == nil:
		return fmt.Errorf("%w for ingress", ErrNotEnforced)
	case egressErr == nil:
		return fmt.Errorf("%w for egress", ErrNotEnforced)
	}
	if err := reach(OpenPort); err != nil {
		return fmt.Errorf("the port that the policies allow can no longer be reached: %w", err)
	}
	return nil
}

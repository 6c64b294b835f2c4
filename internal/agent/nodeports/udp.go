package nodeports

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"k8s.io/utils/lru"
)

const (
	// udpIdleTimeout is that of Linux's connection tracking.
	udpIdleTimeout = 30 * time.Second
	maxDatagram    = 1 << 16
)

func listenUDP(ctx context.Context, route Route) (io.Closer, error) {
	listener, err := new(net.ListenConfig).ListenPacket(ctx, "udp", route.From)
	if err != nil {
		return nil, err
	}
	go relayUDP(listener, route.To)
	return listener, nil
}

// relayUDP gives each caller a socket of its own towards the Service, by which the answers find their way back.
func relayUDP(listener net.PacketConn, to string) {
	flows := lru.NewWithEvictionFunc(maxFlows, func(_ lru.Key, flow any) { _ = flow.(net.Conn).Close() })
	defer flows.Clear()
	datagram := make([]byte, maxDatagram)
	for {
		size, caller, err := listener.ReadFrom(datagram)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue
		}
		flow, known := flows.Get(caller.String())
		if !known || flow.(net.Conn).SetReadDeadline(time.Now().Add(udpIdleTimeout)) != nil { // it has been closed
			fresh, err := net.Dial("udp", to)
			if err != nil {
				continue
			}
			flow = fresh
			flows.Add(caller.String(), fresh)
			go answer(listener, caller, fresh)
		}
		_, _ = flow.(net.Conn).Write(datagram[:size]) // UDP may lose it
	}
}

// answer passes the Service's datagrams to the caller, until both have been silent for a while.
func answer(listener net.PacketConn, caller net.Addr, flow net.Conn) {
	defer flow.Close() //nolint:errcheck // it may have been closed to make room
	datagram := make([]byte, maxDatagram)
	for flow.SetReadDeadline(time.Now().Add(udpIdleTimeout)) == nil {
		size, err := flow.Read(datagram)
		if err != nil {
			return
		}
		_, _ = listener.WriteTo(datagram[:size], caller)
	}
}

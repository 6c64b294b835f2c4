package nodeports_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/agent/nodeports"
)

// open opens a route to the address, and returns a function that connects to it.
func open(t *testing.T, protocol corev1.Protocol, to net.Addr) (listeners nodeports.Listeners, dial func() (net.Conn, error)) {
	route, listeners := nodeports.Route{Protocol: protocol, From: "127.0.0.1:0", To: to.String()}, nodeports.Listeners{}
	require.NoError(t, listeners.Match(t.Context(), []nodeports.Route{route}))
	t.Cleanup(func() { assert.NoError(t, listeners.Match(t.Context(), nil)) })
	var from net.Addr
	switch listener := listeners[route].(type) {
	case net.Listener:
		from = listener.Addr()
	case net.PacketConn:
		from = listener.LocalAddr()
	}
	return listeners, func() (net.Conn, error) { return net.Dial(from.Network(), from.String()) }
}

func TestCallerThatHasFinishedSendingGetsItsAnswer(t *testing.T) {
	service, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() {
		conn, err := service.Accept()
		if assert.NoError(t, err) {
			question, _ := io.ReadAll(conn)
			_, _ = conn.Write(append(question, '!'))
			assert.NoError(t, conn.Close())
		}
	}()
	listeners, dial := open(t, corev1.ProtocolTCP, service.Addr())
	conn, err := dial()
	require.NoError(t, err)

	_, err = conn.Write([]byte("hello"))
	require.NoError(t, err)
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	answer, err := io.ReadAll(conn)

	require.NoError(t, err)
	assert.Equal(t, "hello!", string(answer))

	require.NoError(t, service.Close())
	if conn, err = dial(); err == nil {
		_, err = io.ReadAll(conn)
	}
	require.ErrorContains(t, err, "reset", "the Service refuses the connection")
	require.NoError(t, listeners.Match(t.Context(), nil))
	_, err = dial()
	require.ErrorContains(t, err, "refused")
}

func TestEachUDPCallerGetsItsOwnAnswers(t *testing.T) {
	service, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, service.Close()) })
	go func() {
		for datagram := make([]byte, 100); ; {
			size, caller, err := service.ReadFrom(datagram)
			if err != nil {
				return
			}
			_, _ = service.WriteTo(datagram[:size], caller)
		}
	}()
	_, dial := open(t, corev1.ProtocolUDP, service.LocalAddr())
	callers := map[string]net.Conn{}
	for _, text := range []string{"first", "second"} {
		callers[text], err = dial()
		require.NoError(t, err)
		_, err = callers[text].Write([]byte(text))
		require.NoError(t, err)
	}

	for text, caller := range callers {
		answer := make([]byte, 100)
		require.NoError(t, caller.SetReadDeadline(time.Now().Add(time.Minute)))
		size, err := caller.Read(answer)
		require.NoError(t, err)
		assert.Equal(t, text, string(answer[:size]))
	}
}

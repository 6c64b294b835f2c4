package egress_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/internal/egress"
)

// answering gives a connection whose far end waits for the caller's first line, and then says which way it came.
func answering(way func(net.Conn, *bufio.Reader) string) net.Conn {
	near, far := net.Pipe()
	go func() {
		lines := bufio.NewReader(far)
		text := way(far, lines)
		if _, err := lines.ReadString('\n'); err == nil {
			_, _ = io.WriteString(far, text)
		}
		_ = far.Close()
	}()
	return near
}

// call goes through a proxy whose konnectivity servers give these answers first.
func call(t *testing.T, address string, answers ...int) string {
	server := httptest.NewServer(egress.Proxy{
		Namespace: "host",
		Direct: func(_ context.Context, _, address string) (net.Conn, error) {
			return answering(func(net.Conn, *bufio.Reader) string { return "directly to " + address }), nil
		},
		Konnectivity: func(context.Context) (net.Conn, error) {
			status := http.StatusOK
			if len(answers) > 0 {
				status, answers = answers[0], answers[1:]
			}
			return answering(func(conn net.Conn, lines *bufio.Reader) string {
				request, err := http.ReadRequest(lines)
				if err != nil {
					return err.Error()
				}
				_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d\r\n\r\n", status)
				return "by tunnel to " + request.Host
			}), nil
		},
	})
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	_, err = fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", address)
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	if response.StatusCode != http.StatusOK {
		return response.Status
	}
	_, err = io.WriteString(conn, "hello\n")
	require.NoError(t, err)
	text, err := io.ReadAll(conn)
	require.NoError(t, err)
	return string(text)
}

func TestOnlyTheTenantsOwnAgentsAreDialledDirectly(t *testing.T) {
	assert.Equal(t, "directly to cp.host.svc:10250", call(t, "cp.host.svc:10250"))
	for _, address := range []string{"cp.host.svc:2379", "cp.other.svc:10250", "a.b.host.svc:10250", "cp.host.svc.example.com:10250", "10.96.0.7:10250", "[fd00::1]:10250"} {
		assert.Equal(t, "by tunnel to "+address, call(t, address))
	}
}

func TestServerWithoutAgentsIsPassedOver(t *testing.T) {
	assert.Equal(t, "by tunnel to worker:10250", call(t, "worker:10250", 500, 500))
	assert.Equal(t, "502 no worker's konnectivity agent is connected", call(t, "worker:10250", slices.Repeat([]int{500}, 10)...))
	assert.Equal(t, "502 a worker's konnectivity agent could not connect to it", call(t, "worker:10250", 502), "a refusal is not tried again")
}

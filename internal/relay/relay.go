// Package relay carries a connection into a pod over exec. Port-forward dials from the node, and so cannot reach a pod
// whose runtime has a network stack of its own, as gVisor and Kata do.
package relay

import (
	"context"
	"io"
	"net"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
)

// Serve joins in and out to a port of this pod, until either side ends.
func Serve(ctx context.Context, port string, in io.Reader, out io.Writer) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("localhost", port))
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // the copy has the error that matters
	ended := make(chan error, 2)
	for to, from := range map[io.Writer]io.Reader{conn: in, out: conn} {
		go func() {
			_, err := io.Copy(to, from)
			ended <- err
		}()
	}
	return <-ended
}

// Dial returns a connection that Serve carries to the port. It outlasts ctx, as any other connection does.
func Dial(ctx context.Context, exec podexec.Runner, pod client.ObjectKey, port string) net.Conn {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	near, far := net.Pipe()
	go func() {
		_ = exec(ctx, pod, []string{names.Program, names.Relay, port}, far, far) // the caller sees the connection end
		_ = far.Close()
	}()
	return conn{near, stop}
}

type conn struct {
	net.Conn
	stop context.CancelFunc
}

func (c conn) Close() error {
	c.stop()
	return c.Conn.Close()
}

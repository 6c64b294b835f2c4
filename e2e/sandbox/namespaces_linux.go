package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func newNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
	}
}

// dial connects to an IP address from the host's network.
func (h host) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	namespace, err := os.Open(h.proc("ns/net"))
	if err != nil {
		return nil, fmt.Errorf("opening the network of %s: %w", h.dir, err)
	}
	defer func() { _ = namespace.Close() }()

	done := make(chan struct{})
	go func() {
		defer close(done)
		// The thread stays locked, so the runtime discards it rather than run other goroutines on that network.
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, network, address)
		}
	}()
	<-done
	return conn, err
}

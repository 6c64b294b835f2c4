//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net"
	"syscall"
)

// These let the command compile on other systems, where it can then say that it needs Linux.

func newNamespaces() *syscall.SysProcAttr { return nil }

func (host) dial(context.Context, string, string) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

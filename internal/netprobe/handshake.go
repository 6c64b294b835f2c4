package netprobe

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

const (
	// connectTimeout is short, because a Service without endpoints may drop a packet, and the next would follow a second later.
	connectTimeout   = 250 * time.Millisecond
	handshakeTimeout = 3 * time.Second
)

// Handshake returns nil if a server at the address has a certificate for it from one of these CAs. It sends no request.
func Handshake(ctx context.Context, address string, caPEM []byte) error {
	roots, err := certutil.NewPoolFromBytes(caPEM)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := connect(ctx, host, port)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // nothing was sent
	return tls.Client(conn, &tls.Config{RootCAs: roots, ServerName: host, MinVersion: tls.VersionTLS12}).HandshakeContext(ctx)
}

// connect tries the host's addresses in turn. Resolving its name does not count towards connectTimeout.
func connect(ctx context.Context, host, port string) (conn net.Conn, err error) {
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	for _, ip := range addresses {
		if conn, err = (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(ip, port)); err == nil {
			break
		}
	}
	return conn, err
}

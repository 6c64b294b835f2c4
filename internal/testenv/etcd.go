package testenv

import (
	"cmp"
	"net"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// Etcd is a real member. Its Host is a loopback address on which no other test takes ports.
type Etcd struct {
	Name, Host, Dir string
	// Program is the current etcd by default.
	Program string
}

// PeerURL is the member's.
func (e Etcd) PeerURL() string { return "http://" + net.JoinHostPort(e.Host, "23800") }

// Start runs the member until the test ends or kill is called.
func (e Etcd) Start(t *testing.T, args ...string) (_ *clientv3.Client, kill func()) {
	url := "http://" + net.JoinHostPort(e.Host, "23790")
	cmd := exec.Command(cmp.Or(e.Program, Tool("etcd")), append([]string{"--name", e.Name, "--data-dir", e.Dir, "--listen-peer-urls", e.PeerURL(),
		"--initial-advertise-peer-urls", e.PeerURL(), "--listen-client-urls", url, "--advertise-client-urls", url}, args...)...)
	require.NoError(t, cmd.Start(), "run make tools first")
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(kill)
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{url}, Logger: zap.NewNop(), Context: t.Context()})
	require.NoError(t, err)
	return etcd, kill
}

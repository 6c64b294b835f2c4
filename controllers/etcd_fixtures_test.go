package controllers_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/testenv"
)

// etcdAddresses maps the key of a pod to the address of its etcd, for those machines whose test has started one.
var etcdAddresses sync.Map

func dialEtcd(ctx context.Context, pod client.ObjectKey) (net.Conn, error) {
	address, found := etcdAddresses.Load(pod)
	if !found {
		return nil, errors.New("there is no etcd")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address.(string))
}

// withSilentEtcd gives the machine an etcd that never answers, and returns whether the manager has connected to it.
func (m *machineFixture) withSilentEtcd(t *testing.T) *atomic.Bool {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	etcdAddresses.Store(client.ObjectKeyFromObject(m.pod(names.APIPod)), listener.Addr().String())
	asked := new(atomic.Bool)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			asked.Store(true)
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		}
	}()
	return asked
}

// Each peer URL that the manager uses stands for a loopback address, on which the member really listens.
var (
	loopbackHosts, servicePeerURLs sync.Map
	loopbackCount                  atomic.Int32
)

func loopbackHost(servicePeerURL string) string {
	n := loopbackCount.Add(1)
	host, _ := loopbackHosts.LoadOrStore(servicePeerURL, fmt.Sprintf("127.15.%d.%d", n/250, n%250+1))
	return host.(string)
}

func loopbackPeerURL(servicePeerURL string) string {
	url := testenv.Etcd{Host: loopbackHost(servicePeerURL)}.PeerURL()
	servicePeerURLs.Store(url, servicePeerURL)
	return url
}

func servicePeerURL(loopbackPeerURL string) string {
	url, _ := servicePeerURLs.Load(loopbackPeerURL)
	return url.(string)
}

// etcdMember is a machine with a real etcd. Its client leads straight to that member.
type etcdMember struct {
	*machineFixture
	server testenv.Etcd
	args   []string
	etcd   *clientv3.Client
	kill   func()
}

// withEtcd plays the kubelet for the etcd container, once the manager has created its pod. The initial cluster, the
// quota and the certificate are those that the manager has stored for the replica.
func (m *machineFixture) withEtcd(t *testing.T) *etcdMember {
	t.Helper()
	pod := client.ObjectKeyFromObject(m.awaitPod(t, names.APIPod))
	replica := m.replica(t)
	var peers []string
	for entry := range strings.SplitSeq(replica.EtcdPeers, ",") {
		name, url, _ := strings.Cut(entry, "=")
		peers = append(peers, name+"="+loopbackPeerURL(url))
	}
	// With batches of one write, the size that etcd reports is always current.
	args := []string{"--initial-cluster", strings.Join(peers, ","), "--initial-cluster-state", replica.EtcdState, "--backend-batch-limit=1"}
	if quota := replica.Rendered.Flag(names.Etcd, "quota-backend-bytes"); quota != "" {
		args = append(args, "--quota-backend-bytes", quota)
	}
	member := &etcdMember{machineFixture: m, args: args, server: testenv.Etcd{Name: replica.NodeName(), Host: loopbackHost(replica.PeerURL()), Dir: t.TempDir()}}
	member.etcd, member.kill = member.server.Start(t, args...)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := member.etcd.Status(ctx, member.etcd.Endpoints()[0])
	require.NoError(t, err, "etcd did not start")

	files, err := replica.Files(t.Context())
	require.NoError(t, err)
	certificate, err := files.KeyPair("etcd/server")
	require.NoError(t, err)
	clientCAs := x509.NewCertPool()
	require.True(t, clientCAs.AppendCertsFromPEM(files[pki.SecretKey("etcd/ca.crt")]))
	etcdAddresses.Store(pod, testenv.EtcdProxy{
		Member: member.etcd, ToMember: loopbackPeerURL, ToClient: servicePeerURL,
		TLS: &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: clientCAs, ClientAuth: tls.RequireAndVerifyClientCert},
	}.Start(t))
	t.Cleanup(func() { etcdAddresses.Delete(pod) })
	return member
}

// restart runs a killed member again on its data. It does not wait, since the member may be removed at once.
func (m *etcdMember) restart(t *testing.T) { _, m.kill = m.server.Start(t, m.args...) }

// roles returns "voter" or "learner" for each peer URL in this member's own copy of the member list.
func (m *etcdMember) roles(t require.TestingT) map[string]string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	list, err := m.etcd.MemberList(ctx, clientv3.WithSerializable())
	require.NoError(t, err)
	roles := map[string]string{}
	for _, member := range list.Members {
		role := "voter"
		if member.IsLearner {
			role = "learner"
		}
		roles[servicePeerURL(member.PeerURLs[0])] = role
	}
	return roles
}

func (m *machineFixture) peerURL() string {
	return names.PeerURL(m.machine.Name, m.nested.Spec.HostNamespace)
}

// requireValue waits for etcd to answer a linearizable read.
func requireValue(t *testing.T, etcd *clientv3.Client, key, want string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		read, err := etcd.Get(t.Context(), key)
		require.NoError(c, err)
		require.Len(c, read.Kvs, 1)
		require.Equal(c, want, string(read.Kvs[0].Value))
	})
}

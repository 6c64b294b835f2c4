package supercluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/proxy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
	"github.com/capn-provider/capn/internal/relay"
)

// timeout bounds one use of a client, so that an unhealthy tenant does not hold up one of a controller's goroutines.
const timeout = 10 * time.Second

const commonName = "capn-manager"

// Dialer connects to a port of a pod, and so gives the manager clients for one replica's etcd and API server.
type Dialer func(ctx context.Context, pod *corev1.Pod, port int32) (net.Conn, error)

// PortForward returns a Dialer that goes through the API server of the given cluster, which needs no route to the pods and
// passes no NetworkPolicy. It uses a pod's relay, if that has one.
func PortForward(config *rest.Config) Dialer {
	return func(ctx context.Context, pod *corev1.Pod, port int32) (net.Conn, error) {
		if host.Container(pod, names.Relay) != nil {
			return relay.Dial(ctx, podexec.In(config, names.Relay), client.ObjectKeyFromObject(pod), fmt.Sprint(port)), nil
		}
		dialer, err := proxy.NewDialer(proxy.Proxy{Kind: "pods", Namespace: pod.Namespace, KubeConfig: rest.CopyConfig(config), Port: int(port)})
		if err != nil {
			return nil, err
		}
		return dialer.DialContextWithAddr(ctx, pod.Name)
	}
}

// EtcdEndpoint is the endpoint of every client from Dialer.Etcd. The client's maintenance calls must name it.
const EtcdEndpoint = "https://localhost"

// Etcd calls use with a client of the replica's etcd.
func (d Dialer) Etcd(ctx context.Context, r *host.Replica, use func(context.Context, *clientv3.Client) error) error {
	return d.EtcdFor(ctx, timeout, r, use)
}

// EtcdFor is like Etcd with the given time limit, for work that takes longer.
func (d Dialer) EtcdFor(ctx context.Context, limit time.Duration, r *host.Replica, use func(context.Context, *clientv3.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	tlsConfig, err := credentials(ctx, r, pki.Request{CA: pki.EtcdCA}, "localhost")
	if err != nil {
		return err
	}
	etcd, err := clientv3.New(clientv3.Config{
		Endpoints: []string{EtcdEndpoint},
		TLS:       tlsConfig,
		Context:   ctx,
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return d(ctx, r.Rendered.APIPod, names.EtcdClientPort)
		})},
	})
	if err != nil {
		return fmt.Errorf("connecting to etcd of %s: %w", r.NodeName(), err)
	}
	defer etcd.Close() //nolint:errcheck // it reports only that its context has ended
	return use(ctx, etcd)
}

// API calls use with an administrator's client of the replica's own API server.
func (d Dialer) API(ctx context.Context, r *host.Replica, use func(context.Context, kubernetes.Interface) error) error {
	return d.APIFor(ctx, timeout, r, use)
}

// APIFor is like API with the given time limit, for work that takes longer.
func (d Dialer) APIFor(ctx context.Context, limit time.Duration, r *host.Replica, use func(context.Context, kubernetes.Interface) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	tlsConfig, err := credentials(ctx, r, pki.Request{CA: pki.ClusterCA, Organization: []string{user.SystemPrivilegedGroup}}, "kubernetes")
	if err != nil {
		return err
	}
	transport := &http.Transport{
		TLSClientConfig: tlsConfig,
		// With this context the tunnel closes at the deadline, even if a request is stuck in it.
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return d(ctx, r.Rendered.APIPod, r.Rendered.Agent.APIServerPort)
		},
	}
	defer transport.CloseIdleConnections()
	// The tenant's administrator decides how long its lists are.
	api, err := kubernetes.NewForConfig(&rest.Config{Host: "https://kubernetes", Transport: transport, WrapTransport: Bound(MaxResponse), UserAgent: commonName, QPS: -1})
	if err != nil {
		return fmt.Errorf("connecting to the API server of %s: %w", r.NodeName(), err)
	}
	return use(ctx, api)
}

// credentials issues a client certificate for the manager from one of the replica's CAs.
func credentials(ctx context.Context, r *host.Replica, req pki.Request, serverName string) (*tls.Config, error) {
	files, err := r.Files(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the CAs of %s: %w", r.NodeName(), err)
	}
	req.Name, req.CommonName, req.Client = commonName, commonName, true
	return files.ClientTLS(req, serverName, time.Now())
}

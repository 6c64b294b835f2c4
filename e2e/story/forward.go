package story

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/supercluster"
)

// forwarded returns a kubeconfig that reaches the tenant from outside its cluster's network, until the story ends.
func (n *Tenant) forwarded(t *testing.T, kubeconfig []byte) []byte {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	n.story.Cleanup(func() { assert.NoError(n.story, listener.Close()) })
	namespace := n.HostNamespace()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go n.forward(conn, namespace)
		}
	}()

	config, err := clientcmd.Load(kubeconfig)
	require.NoError(t, err)
	for _, cluster := range config.Clusters {
		cluster.Server, cluster.TLSServerName = "https://"+listener.Addr().String(), "localhost"
	}
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	return text
}

// forward joins one connection to an API server that the endpoint's Service would choose. The client sees any failure.
func (m Management) forward(conn net.Conn, namespace string) {
	defer conn.Close() //nolint:errcheck // see above
	var pods corev1.PodList
	_ = m.List(context.Background(), &pods, client.InNamespace(namespace), client.HasLabels{infrav1.ServingLabel}, client.MatchingLabels{infrav1.PodLabel: names.APIPod})
	for _, pod := range pods.Items {
		if !host.PodReady(&pod) {
			continue
		}
		server, err := supercluster.PortForward(m.config)(context.Background(), &pod, host.Container(&pod, names.APIServer).Ports[0].ContainerPort)
		if err != nil {
			continue
		}
		go func() {
			_, _ = io.Copy(server, conn)
			_ = server.Close()
		}()
		_, _ = io.Copy(conn, server)
		return
	}
}

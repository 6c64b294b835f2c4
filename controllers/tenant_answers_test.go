package controllers_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/supercluster"
)

func TestAnswerOfATenantsAPIServerEndsAtItsLimit(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).run(t)
	serving := pki.Request{Name: "mock", CA: pki.ClusterCA, CommonName: "kube-apiserver", SANs: []string{"kubernetes"}, Server: true}
	files, _, err := pki.Plan{Leaves: []pki.Request{serving}}.Complete(keys, time.Now())
	require.NoError(t, err)
	certificate, err := files.KeyPair(serving.Name)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, supercluster.MaxResponse+1))
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(server.Close)
	dial := supercluster.Dialer(func(ctx context.Context, _ *corev1.Pod, _ int32) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	})

	err = dial.APIFor(t.Context(), time.Minute, m.replica(t), func(ctx context.Context, api kubernetes.Interface) error {
		_, err := api.CoreV1().RESTClient().Get().Resource("nodes").DoRaw(ctx)
		return err
	})

	require.ErrorIs(t, err, supercluster.ErrTooLarge)
}

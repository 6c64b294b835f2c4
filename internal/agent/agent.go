// Package agent is the vn-agent: it connects the virtual node and the kubelet API to the real pods and the tenant.
package agent

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agent/kubeletapi"
	"github.com/capn-provider/capn/internal/agent/nodeports"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/vnode"
)

// Run serves until ctx ends.
func Run(ctx context.Context) error {
	var config agentconfig.Config
	text, err := os.ReadFile(filepath.Join(agentconfig.Dir, agentconfig.ConfigKey))
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	if err != nil {
		return fmt.Errorf("reading the configuration that the manager mounts in a machine's pod: %w", err)
	}

	superConfig, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	if config.Worker != nil {
		return runWorker(ctx, config, superConfig)
	}
	super, err := kubernetes.NewForConfig(superConfig)
	if err != nil {
		return err
	}
	pods, err := watchPods(ctx, super, config)
	if err != nil {
		return err
	}
	tenant, err := tenantClient(config, pods.apiServerUp)
	if err != nil {
		return err
	}

	node := &vnode.VirtualNode{Config: config, Tenant: tenant, Observe: pods.observe, Access: access, LookupHost: net.DefaultResolver.LookupHost}
	go node.Run(ctx, pods.changed)
	if err := serveMetrics(ctx, pods); err != nil {
		return err
	}
	return serve(ctx, node, superConfig)
}

func runWorker(ctx context.Context, config agentconfig.Config, super *rest.Config) error {
	tenant, err := tenantClient(config, func() bool { return false })
	if err != nil {
		return err
	}
	superClient, err := kubernetes.NewForConfig(super)
	if err != nil {
		return err
	}
	go nodeports.Serve(ctx, superClient, config.Worker.Namespace)
	node := &vnode.VirtualNode{Config: config, Tenant: tenant, LookupHost: net.DefaultResolver.LookupHost}
	if err := node.Register(ctx); err != nil {
		return err
	}
	go node.Run(ctx, nil)
	return serve(ctx, node, super)
}

// access returns what the tenant's administrators may do in the pods. It reads the file each time, because the kubelet
// updates it. Anything but Full shows nothing.
func access() infrav1.TenantAccess {
	text, _ := os.ReadFile(filepath.Join(agentconfig.Dir, agentconfig.AccessKey))
	return infrav1.TenantAccess(text)
}

func certFile(name string) string { return filepath.Join(agentconfig.CertDir, name) }

// clientCAs reads from the tenant's CA file those certificates that may vouch for callers.
func clientCAs(name string) (*x509.CertPool, error) {
	file, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return certutil.NewPoolFromBytes(pki.ClientCAs(file))
}

func serve(ctx context.Context, node *vnode.VirtualNode, super *rest.Config) error {
	roots, err := clientCAs(certFile("ca.crt"))
	if err != nil {
		return err
	}
	api, err := kubeletapi.NewServer(node, roots, super)
	if err != nil {
		return err
	}
	server := &http.Server{
		Addr:              fmt.Sprintf(":%d", names.AgentPort),
		Handler:           api.Handler(),
		ReadHeaderTimeout: 30 * time.Second,
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS12,
			ClientAuth: tls.RequestClientCert,
			// Read for each handshake, because the manager renews it in place.
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				pair, err := tls.LoadX509KeyPair(certFile(agentconfig.ServerCert+".crt"), certFile(agentconfig.ServerCert+".key"))
				return &pair, err
			},
		},
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

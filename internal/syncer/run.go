package syncer

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// Run syncs until ctx ends, from the files that the manager mounts in the syncer's pod.
func Run(ctx context.Context) error {
	ctrl.SetLogger(klog.Background())
	options, err := load()
	if err != nil {
		return fmt.Errorf("reading the configuration that the manager mounts in the syncer's pod: %w", err)
	}
	if err := awaitAPI(ctx, options.Tenant); err != nil {
		return err
	}
	manager, err := Setup(ctx, options)
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

func load() (options Options, err error) {
	text, err := os.ReadFile(filepath.Join(agentconfig.Dir, translate.ConfigKey))
	if err != nil {
		return options, err
	}
	var superErr, caErr error
	options.Super, superErr = rest.InClusterConfig()
	options.AdmissionCA, caErr = os.ReadFile(filepath.Join(agentconfig.CertDir, "ca.crt"))
	if err := errors.Join(json.Unmarshal(text, &options.Config), superErr, caErr); err != nil {
		return options, err
	}
	options.Super.UserAgent = component
	options.Tenant = &rest.Config{
		Host: fmt.Sprintf("https://%s:%d", names.ServiceDNS(names.EndpointService, options.HostNamespace), names.EndpointPort),
		QPS:  -1, UserAgent: component, TLSClientConfig: agentconfig.ClientTLS(translate.ClientCert),
	}
	options.AdmissionURL = fmt.Sprintf("https://%s:%d", names.ServiceDNS(names.Syncer, options.HostNamespace), names.SyncerPort)
	options.Reservation = time.Minute // an API server's limit for a request
	options.Handover = time.Minute    // a Deployment stops the old pod within seconds of the new one's readiness
	options.Manager = ctrl.Options{
		HealthProbeBindAddress: fmt.Sprintf(":%d", names.SyncerHealthPort),
		WebhookServer: webhook.NewServer(webhook.Options{
			Port: names.SyncerPort, CertDir: agentconfig.CertDir, CertName: translate.ServerCert + ".crt", KeyName: translate.ServerCert + ".key",
			TLSOpts: []func(*tls.Config){func(config *tls.Config) { config.ClientAuth = tls.RequestClientCert }}, // for the metrics API
		}),
	}
	return options, nil
}

// awaitAPI waits until the tenant's API is ready. That spares a syncer that starts before its tenant the kubelet's
// back-off.
func awaitAPI(ctx context.Context, config *rest.Config) error {
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := api.RESTClient().Get().AbsPath("/readyz").Timeout(2 * time.Second).Do(ctx).Error()
		if err != nil {
			klog.FromContext(ctx).Info("Waiting for the tenant's API", "reason", err)
		}
		return err == nil, nil
	})
}

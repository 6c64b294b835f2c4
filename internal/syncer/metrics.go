package syncer

import (
	"context"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/metricsapi"
)

// metricsInterval is how soon the syncer notices that the super cluster has gained or lost its metrics server.
const metricsInterval = time.Minute

// addMetrics serves the tenant's metrics API, for as long as the super cluster has one and the tenant has none of its own.
func (s *syncer) addMetrics(context.Context) error {
	super, clientErr := metricsclient.NewForConfig(s.Super)
	address, addressErr := url.Parse(s.AdmissionURL)
	if err := firstError(clientErr, addressErr); err != nil {
		return err
	}
	usage := super.PodMetricses(s.Namespace)
	server := metricsapi.NewServer(s.tenant, s.super, usage)
	s.manager.GetWebhookServer().Register(metricsapi.Path, server)
	s.manager.GetWebhookServer().Register(metricsapi.Path+"/", server)
	registration := &metricsapi.Registration{Tenant: s.tenant, Live: s.tenant.apiReader, Usage: usage, Host: address.Hostname()}
	system := client.ObjectKey{Name: metav1.NamespaceSystem}
	return s.run("metrics", 1, func(ctx context.Context, _ client.ObjectKey) error {
		return firstError(registration.Sync(ctx, time.Now()), requeueAfter(metricsInterval))
	}, on(s.tenant, &corev1.Namespace{}, only[*corev1.Namespace](system)))
}

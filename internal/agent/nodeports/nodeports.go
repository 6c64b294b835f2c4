// Package nodeports makes a tenant's node ports answer at a virtual worker. The Services of the workload namespace go in;
// listeners that pass each connection on to its Service come out.
package nodeports

import (
	"context"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// retryInterval is how soon a port that could not be opened is tried again.
const retryInterval = 10 * time.Second

// Serve follows the Services of the workload namespace until ctx ends. It reads those copies and not the tenant's own
// Services, whose addresses an administrator of the tenant could point anywhere.
func Serve(ctx context.Context, super kubernetes.Interface, namespace string) {
	changed := make(chan struct{}, 1)
	signal := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(super.CoreV1().RESTClient(), "services", namespace, fields.Everything()),
		ObjectType:    &corev1.Service{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, service any) { signal(service) }},
	})
	go informer.RunWithContext(ctx)

	open := Listeners{}
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-retry:
		}
		var services []*corev1.Service
		for _, service := range store.List() {
			services = append(services, service.(*corev1.Service))
		}
		if err := open.Match(ctx, routesOf(services)); err != nil {
			klog.FromContext(ctx).Error(err, "Opening node ports")
			retry = time.After(retryInterval)
		}
	}
}

func routesOf(services []*corev1.Service) (routes []Route) {
	for _, service := range services {
		for _, port := range translate.NodePorts(service) {
			routes = append(routes, Route{
				Protocol: port.Protocol, From: ":" + strconv.Itoa(int(port.NodePort)), To: net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(port.Port))),
			})
		}
	}
	return routes
}

// Kube-router runs one controller of the project of that name, as k3s does: the firewall, which enforces NetworkPolicy on a
// node, or with --run-loadbalancer the allocator of load balancers' addresses. The whole program would open ports, and
// needs a BGP daemon and two vendors' clients, which take minutes to build.
package main

import (
	"errors"
	"log"
	"sync"

	"github.com/cloudnativelabs/kube-router/v2/pkg/controllers/lballoc"
	"github.com/cloudnativelabs/kube-router/v2/pkg/controllers/netpol"
	"github.com/cloudnativelabs/kube-router/v2/pkg/healthcheck"
	"github.com/cloudnativelabs/kube-router/v2/pkg/options"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

type controller interface {
	Run(heartbeats chan<- *healthcheck.ControllerHeartbeat, stop <-chan struct{}, running *sync.WaitGroup)
}

func main() {
	config := options.NewKubeRouterConfig()
	config.AddFlags(pflag.CommandLine)
	pflag.Parse()
	if err := run(config); err != nil {
		log.Fatal(err)
	}
}

func run(config *options.KubeRouterConfig) error {
	connection, err := clientcmd.BuildConfigFromFlags("", config.Kubeconfig)
	if err != nil {
		return err
	}
	api, err := kubernetes.NewForConfig(connection)
	if err != nil {
		return err
	}
	factory, newController := informers.NewSharedInformerFactory(api, 0), newFirewall
	if config.RunLoadBalancer {
		newController = newAllocator
	}
	c, err := newController(api, factory, config)
	if err != nil {
		return err
	}
	factory.Start(wait.NeverStop)
	factory.WaitForCacheSync(wait.NeverStop)

	var running sync.WaitGroup
	running.Add(1)
	heartbeats := make(chan *healthcheck.ControllerHeartbeat)
	go c.Run(heartbeats, wait.NeverStop, &running)
	for { // the controller blocks until each is taken
		<-heartbeats
	}
}

func newFirewall(api kubernetes.Interface, factory informers.SharedInformerFactory, config *options.KubeRouterConfig) (controller, error) {
	iptables, ipsets, err := netpol.NewIPTablesHandlers(config)
	if err != nil {
		return nil, err
	}
	pods, namespaces := factory.Core().V1().Pods().Informer(), factory.Core().V1().Namespaces().Informer()
	policies := factory.Networking().V1().NetworkPolicies().Informer()
	firewall, err := netpol.NewNetworkPolicyController(api, config, pods, policies, namespaces, &sync.Mutex{}, iptables, ipsets)
	if err != nil {
		return nil, err
	}
	_, podsErr := pods.AddEventHandler(firewall.PodEventHandler)
	_, namespacesErr := namespaces.AddEventHandler(firewall.NamespaceEventHandler)
	_, policiesErr := policies.AddEventHandler(firewall.NetworkPolicyEventHandler)
	return firewall, errors.Join(podsErr, namespacesErr, policiesErr)
}

func newAllocator(api kubernetes.Interface, factory informers.SharedInformerFactory, config *options.KubeRouterConfig) (controller, error) {
	services := factory.Core().V1().Services().Informer()
	allocator, err := lballoc.NewLoadBalancerController(api, config, services)
	if err != nil {
		return nil, err
	}
	_, err = services.AddEventHandler(allocator)
	return allocator, err
}

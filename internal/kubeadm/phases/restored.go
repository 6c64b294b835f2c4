package phases

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
)

// RemoveStaleNodes removes the virtual nodes whose provider IDs are not among the current ones. It asks for those only
// after it has listed the Nodes, so that it cannot take a new machine's.
func RemoveStaleNodes(ctx context.Context, api kubernetes.Interface, current func() (sets.Set[string], error)) error {
	var virtual []agentconfig.Node
	if err := eachPage(ctx, api.CoreV1().Nodes().List, metav1.ListOptions{}, func(nodes *corev1.NodeList) error {
		for _, node := range nodes.Items {
			if strings.HasPrefix(node.Spec.ProviderID, names.ProviderScheme) {
				virtual = append(virtual, agentconfig.Node{Name: node.Name, ProviderID: node.Spec.ProviderID})
			}
		}
		return nil
	}); err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	known, err := current()
	if err != nil {
		return err
	}
	var errs []error
	for _, node := range virtual {
		if !known.Has(node.ProviderID) {
			errs = append(errs, RemoveNode(ctx, api, agentconfig.Config{Host: names.Host(node.Name), Node: node}))
		}
	}
	return errors.Join(errs...)
}

// Reconfigure updates kubeadm-config after a restore, to the configuration of the machines that run now. With workers, it
// also updates the address of the API that joining nodes and kube-proxy use.
func Reconfigure(ctx context.Context, api kubernetes.Interface, clusterConfiguration string, workers *Workers) error {
	set := func(config *corev1.ConfigMap, key string) error {
		configs := api.CoreV1().ConfigMaps(config.Namespace)
		stored, err := configs.Get(ctx, config.Name, metav1.GetOptions{})
		if err == nil && stored.Data[key] != config.Data[key] {
			stored.Data = labels.Merge(stored.Data, labels.Set{key: config.Data[key]})
			_, err = configs.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return client.IgnoreNotFound(err)
	}
	err := set(kubeadmConfig(clusterConfiguration), configKey)
	if err != nil || workers == nil {
		return err
	}
	info, infoErr := workers.clusterInfo()
	proxy, proxyErr := workers.kubeProxyConfig()
	if err := errors.Join(infoErr, proxyErr); err != nil {
		return err
	}
	return errors.Join(set(info, "kubeconfig"), set(proxy, "kubeconfig.conf"))
}

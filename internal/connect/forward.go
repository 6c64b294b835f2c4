package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/supercluster"
)

// forward returns the URL of a local port that leads to the tenant's API servers until the context ends. Each connection
// chooses its pod anew, so the port outlasts a rollout.
func forward(ctx context.Context, o Options, nested *infrav1.NestedCluster) (string, error) {
	if o.Super == nil && nested.Spec.SuperCluster != (infrav1.SuperCluster{}) {
		return "", errors.New("its pods run in another cluster; name that cluster's context with --super-context")
	}
	config := cmp.Or(o.Super, o.Management)
	super, err := kubernetes.NewForConfig(config)
	if err != nil {
		return "", err
	}
	dial := func() (net.Conn, error) {
		pod, port, err := servingPod(ctx, super, nested.Spec.HostNamespace)
		if err != nil {
			return nil, err
		}
		return supercluster.PortForward(config)(ctx, pod, port)
	}
	first, err := dial() // a missing right is the caller's error, and not a warning
	if err != nil {
		return "", err
	}
	_ = first.Close()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", o.LocalPort))
	if err != nil {
		return "", fmt.Errorf("--local-port: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			local, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer local.Close() //nolint:errcheck // the client sees any failure
				if remote, err := dial(); err != nil {
					o.Warn(fmt.Errorf("forwarding a connection: %w", err))
				} else {
					pipe(local, remote)
				}
			}()
		}
	}()
	return "https://" + listener.Addr().String(), nil
}

// pipe copies both ways until either side ends, and closes remote.
func pipe(local, remote net.Conn) {
	ended := make(chan error, 2)
	go func() { _, err := io.Copy(remote, local); ended <- err }()
	go func() { _, err := io.Copy(local, remote); ended <- err }()
	<-ended
	_ = remote.Close()
}

// servingPod returns a pod of the tenant's endpoint whose API server is ready, and that server's port.
func servingPod(ctx context.Context, super kubernetes.Interface, namespace string) (*corev1.Pod, int32, error) {
	selector := labels.Set{infrav1.ServingLabel: "true", infrav1.PodLabel: names.APIPod}
	pods, err := super.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, 0, err
	}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil || !host.ContainerStatus(&pod, names.APIServer).Ready {
			continue
		}
		for _, port := range host.Container(&pod, names.APIServer).Ports {
			if port.Name == names.APIServerPortName {
				return &pod, port.ContainerPort, nil
			}
		}
	}
	return nil, 0, fmt.Errorf("no API server is ready in namespace %s; kubectl get nestedclusters says why", namespace)
}

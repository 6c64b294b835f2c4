// Package supercluster connects the manager to super clusters. A kubeconfig goes in; clients with a watched cache come out.
package supercluster

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
)

// Cluster is a cluster that runs tenants' pods.
type Cluster struct {
	// ID tells clusters apart, whatever address and credentials lead to them.
	ID string
	// Registered is true if the operator's kubeconfig leads to the cluster. One that a team's own leads to can say anything.
	Registered bool
	// Client reads from a cache of the objects that have a tenant label.
	Client client.Client
	// APIReader reads from the API server.
	APIReader client.Reader
	Tunnels

	platform atomic.Pointer[detected]
}

// Tunnels lead into a cluster's pods.
type Tunnels struct {
	Dial Dialer
	// Exec runs a command in a volume pod.
	Exec podexec.Runner
}

// TunnelsThrough returns tunnels that go through a cluster's API server.
func TunnelsThrough(config *rest.Config) Tunnels {
	return Tunnels{Dial: PortForward(config), Exec: podexec.In(config, names.VolumePod)}
}

// Identify returns a cluster's ID, which is the UID of its namespace kube-system.
func Identify(ctx context.Context, api client.Reader) (string, error) {
	var system corev1.Namespace
	if err := api.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("reading namespace %s: %w", metav1.NamespaceSystem, err)
	}
	if uuid.Validate(string(system.UID)) != nil { // it is stored and shown, and any server may have sent it
		return "", fmt.Errorf("namespace %s has no valid UID", metav1.NamespaceSystem)
	}
	return string(system.UID), nil
}

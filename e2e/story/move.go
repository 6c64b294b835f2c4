package story

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
)

// TryMove runs clusterctl move, and returns all that it printed.
func (n *Tenant) TryMove(target Management) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	command := n.Command("clusterctl", "move", "-n", n.Namespace, "--to-kubeconfig", target.Sandbox.Kubeconfig())
	out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
	return string(out), err
}

// Move runs clusterctl move, which must succeed.
func (n *Tenant) Move(t *testing.T, target Management) {
	t.Helper()
	out, err := n.TryMove(target)
	require.NoError(t, err, out)
	n.Management = target
}

// CallOffMove starts a move whose Machines never become Ready, and follows the manual to undo it.
func (n *Tenant) CallOffMove(t *testing.T, target Management) {
	t.Helper()
	source, backup := n.Management, t.TempDir()
	n.Clusterctl(t, "move", "-n", n.Namespace, "--to-directory", backup)
	n.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) {
		spec.MachineTemplate.Spec.ReadinessGates = []clusterv1.MachineReadinessGate{{ConditionType: "NeverSet"}}
	})
	Eventually(t, "the Machines have the gate", func(c *assert.CollectT) {
		for _, machine := range n.Machines(c) {
			require.Contains(c, conditions.GetMessage(&machine, clusterv1.MachineReadyCondition), "NeverSet")
		}
	})
	n.Move(t, target)
	n.AwaitReadiness(t, "Adopting: Waiting for the Machines")

	check := strings.NewReplacer("target.kubeconfig", target.KubeconfigFile(), "team demo", n.Namespace+" "+n.Name).
		Replace(ManualBlocks(t, "move.md", "Calling a move off", "sh")[0])
	_, err := time.Parse(time.RFC3339, target.Shell(t, backup, n.Namespace, check))
	require.NoError(t, err, "the manual's check says that the NestedCluster has never been Ready")
	n.DeleteCluster(t)
	Run(t, "", target.Command("clusterctl", "move", "--from-directory", backup, "--to-kubeconfig", source.Sandbox.Kubeconfig())...)
	n.Management = source
}

// Readiness is the NestedCluster's Ready condition, as "reason: message".
func (n *Tenant) Readiness(t require.TestingT) string {
	require.NoError(t, n.Get(context.Background(), client.ObjectKeyFromObject(n.NestedCluster), n.NestedCluster))
	return conditions.GetReason(n.NestedCluster, infrav1.ReadyCondition) + ": " + conditions.GetMessage(n.NestedCluster, infrav1.ReadyCondition)
}

// AwaitReadiness waits until Readiness has this text.
func (n *Tenant) AwaitReadiness(t *testing.T, text string) {
	t.Helper()
	Eventually(t, "the NestedCluster says "+text, func(c *assert.CollectT) { require.Contains(c, n.Readiness(c), text) })
}

// Follow makes the API client find a ClusterIP tenant in any of these clusters, as a client that runs beside it would.
func (n *Tenant) Follow(t *testing.T, clusters ...Management) {
	t.Helper()
	namespace := n.HostNamespace()
	n.Config.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		for _, cluster := range clusters {
			var pods corev1.PodList
			brief, cancel := context.WithTimeout(ctx, 2*time.Second) // the cluster may have been switched off
			err := cluster.List(brief, &pods, client.InNamespace(namespace), client.HasLabels{infrav1.ServingLabel})
			if cancel(); err != nil {
				return nil, err
			}
			for _, pod := range pods.Items {
				if host.PodReady(&pod) {
					return (&net.Dialer{Timeout: time.Second}).DialContext(ctx, network, net.JoinHostPort(pod.Status.PodIP, "6443"))
				}
			}
		}
		return nil, errors.New("no API server is ready")
	}
	var err error
	n.API, err = kubernetes.NewForConfig(n.Config)
	require.NoError(t, err)
}

// Fill stores so many megabytes that do not compress.
func (n *Tenant) Fill(t *testing.T, megabytes int) {
	t.Helper()
	for i := range megabytes {
		data := make([]byte, 1e6)
		_, _ = rand.Read(data) // it never fails
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("bulk-", i)}, BinaryData: map[string][]byte{"data": data}}
		_, err := n.API.CoreV1().ConfigMaps(metav1.NamespacePublic).Create(t.Context(), object, metav1.CreateOptions{})
		require.NoError(t, err)
	}
}

// UIDs identifies the tenant's objects of the kinds that last.
func (n *Tenant) UIDs(t *testing.T) map[string]types.UID {
	t.Helper()
	api, err := metadata.NewForConfig(n.Config)
	require.NoError(t, err)
	uids := map[string]types.UID{}
	for _, kind := range []string{"configmaps", "namespaces", "nodes", "services", "serviceaccounts", "clusterroles.rbac.authorization.k8s.io"} {
		list, err := api.Resource(schema.ParseGroupResource(kind).WithVersion("v1")).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		for _, object := range list.Items {
			uids[kind+"/"+object.Namespace+"/"+object.Name] = object.UID
		}
	}
	return uids
}

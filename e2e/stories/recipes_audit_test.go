//go:build slow

package stories

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// collectAuditLog listens until the story ends, and notes the name of each object that a line is about.
func collectAuditLog(t *testing.T, host string) (address string, seen *sync.Map) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	seen = &sync.Map{}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				for lines := bufio.NewScanner(conn); lines.Scan(); {
					var event struct{ ObjectRef struct{ Name string } }
					if json.Unmarshal(lines.Bytes(), &event) == nil {
						seen.Store(event.ObjectRef.Name, true)
					}
				}
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String(), seen
}

func TestAuditLogOutlivesItsMachine(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "audited", 2)
	address, seen := collectAuditLog(t, tenant.Sandbox.HubIP())
	tenant.WithRecipe(t, "Shipping the audit log", "docker.io/library/busybox:1.37", story.Busybox, "192.0.2.20 5170", strings.Replace(address, ":", " ", 1))
	tenant.Template.Spec.Template.Spec.PodMetadata.Labels = map[string]string{"example.com/team": "payments"}
	tenant.SetPolicy(t, tenant.Namespace, infrav1.PolicyRules{
		ImageRepositories: []string{"registry.k8s.io", "capn.local"}, PodMetadata: infrav1.PodMetadataPolicy{Labels: []string{"example.com/*"}},
		HostNamespace: infrav1.HostNamespacePolicy{Egress: []networkingv1.NetworkPolicyEgressRule{{To: tenant.Outside()}}},
	})
	tenant.Start(t, 1)
	for _, pod := range tenant.Pods(t) {
		assert.Equal(t, "payments", pod.Labels["example.com/team"], pod.Name)
	}
	// during writes until work returns, and then checks that the server has a line for each write that was acknowledged.
	during := func(t *testing.T, prefix string, work func()) {
		var written []string
		var writing sync.WaitGroup
		done := make(chan struct{})
		writing.Go(func() {
			for i := 0; ; i++ {
				object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(prefix, "-", i)}}
				if _, err := tenant.API.CoreV1().ConfigMaps("default").Create(t.Context(), object, metav1.CreateOptions{}); err == nil {
					written = append(written, object.Name)
				}
				select {
				case <-done:
					return
				case <-time.After(100 * time.Millisecond):
				}
			}
		})
		work()
		close(done)
		writing.Wait()
		require.NotEmpty(t, written)
		story.Eventually(t, fmt.Sprint("the server has all ", len(written), " lines"), func(c *assert.CollectT) {
			for _, name := range written {
				_, has := seen.Load(name)
				require.True(c, has, name)
			}
		})
	}

	t.Run("through a rollout", func(t *testing.T) { during(t, "rollout", func() { rollOut(t, tenant, rollOutNow) }) })
	t.Run("into a hibernation", func(t *testing.T) {
		during(t, "hibernation", func() {
			story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = new(true) })
			tenant.AwaitReadiness(t, "Hibernated: The tenant is stopped")
		})
		story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = nil })
		tenant.AwaitReadiness(t, "Ready: ")
	})
	t.Run("a shipper that crashes is named, and the API keeps serving", func(t *testing.T) {
		machine := tenant.Converge(t)[0]
		story.Eventually(t, "the shipper is in a crash loop", func(c *assert.CollectT) {
			pod := tenant.Pod(c, machine, names.APIPod)
			status := pod.Status.InitContainerStatuses[0]
			if status.State.Running != nil {
				_ = tenant.Sandbox.KillContainer(t.Context(), pod.Spec.NodeName, status.ContainerID)
			}
			require.Nil(c, status.State.Running)
			require.GreaterOrEqual(c, status.RestartCount, int32(2))
		})
		nested := &tenant.NestedMachines(t)[0]
		tenant.AwaitCondition(t, nested, infrav1.ReadyCondition, infrav1.ContainerFailedReason, "Container shipper")
		assert.True(t, conditions.IsUnknown(nested, infrav1.ReadyCondition))
		story.Throughout(5*time.Second, func() { tenant.Kubectl(t, "get", "--request-timeout=5s", "--raw=/readyz") })
	})
}

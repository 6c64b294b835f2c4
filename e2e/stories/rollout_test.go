//go:build slow

package stories

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

const clingingWorkloads = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: everywhere}
spec:
  selector: {matchLabels: {app: everywhere}}
  template:
    metadata: {labels: {app: everywhere}}
    spec: {tolerations: [{operator: Exists}], containers: [{name: c, image: example.com/c}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec: {nodeName: %s, containers: [{name: c, image: example.com/c}]}
`

func TestScaleUpAndDown(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "scale", 5).Start(t, 1)
	for _, replicas := range []int32{3, 5, 1} {
		step := tenant.Write(t)
		tenant.Scale(t, replicas)
		tenant.RequireOnly(t, tenant.Converge(t))
		if replicas > 1 {
			step.RequireNoneFailed(t)
		} else {
			step.RequireNoneLost(t)
		}
	}

	writer := tenant.Write(t)
	last := tenant.Converge(t)
	story.Run(t, "", "kubectl", "delete", "machine", "--all", "-n", tenant.Namespace)
	successor := tenant.Converge(t)
	assert.NotEqual(t, last, successor)
	tenant.RequireOnly(t, successor)
	writer.RequireNoneLost(t)
}

func TestChangesRollOut(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "rollout", 4)
	tenant.AllowAnyImage(t)
	// KCP refuses a change that leaves kubeadmConfigSpec empty.
	tenant.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.ImageRepository = "registry.k8s.io"
	machines := tenant.Start(t, 3).Converge(t)

	t.Run("a missing image leaves the tenant serving, and can be reverted", func(t *testing.T) {
		writer := tenant.Write(t)
		setRepository := func(repository string) {
			tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) {
				spec.KubeadmConfigSpec.ClusterConfiguration.ImageRepository = repository
			})
		}
		setRepository("localhost/absent")
		stuck := tenant.AwaitReason(t, infrav1.ContainerFailedReason, "localhost/absent")
		require.Len(t, tenant.Members(t, machines[0]), 4)

		setRepository("registry.k8s.io")
		assert.Equal(t, machines, tenant.Converge(t), "only %s goes", stuck)
		writer.RequireNoneFailed(t)
		tenant.RequireOnly(t, machines)
	})

	t.Run("a flag, a SAN and a template take effect, whatever clings to the nodes", func(t *testing.T) {
		story.Run(t, fmt.Sprintf(clingingWorkloads, machines[0]), tenant.KubectlCommand("apply", "-f", "-")...)
		story.Eventually(t, "the workloads have their pods", func(c *assert.CollectT) {
			pods, err := tenant.API.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Pending"})
			require.NoError(c, err)
			require.Len(c, pods.Items, 4)
		})
		template := &infrav1.NestedMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "larger"}}
		template.Spec.Template.Spec.Resources.Etcd.Requests = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("99Mi")}
		require.NoError(t, tenant.Client.Create(t.Context(), template))

		writer := tenant.Write(t)
		tenant.EditControlPlane(t, func(spec *controlplanev1.KubeadmControlPlaneSpec) {
			spec.MachineTemplate.Spec.InfrastructureRef.Name = template.Name
			spec.KubeadmConfigSpec.ClusterConfiguration.APIServer = bootstrapv1.APIServer{
				ExtraArgs: []bootstrapv1.Arg{{Name: "service-node-port-range", Value: new("20000-20001")}},
				CertSANs:  []string{"api.example.com"},
			}
		})
		machines = tenant.Converge(t)
		writer.RequireNoneFailedButAtHandover(t)
		tenant.RequireOnly(t, machines)

		assert.Regexp(t, "^2000[01]$", tenant.Kubectl(t, "create", "service", "nodeport", "s", "--tcp=80", "-o", "jsonpath={..nodePort}"))
		assert.Contains(t, tenant.ServedCertificate(t).DNSNames, "api.example.com")
		assert.Equal(t, "99Mi", host.Container(tenant.Pod(t, machines[0], names.APIPod), names.Etcd).Resources.Requests.Memory().String())
	})
}

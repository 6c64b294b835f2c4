package stories

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

func TestBadImageIsNamed(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "image", 1)
	tenant.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.Local.ImageRepository = "localhost/absent"
	tenant.Create(t)
	tenant.AwaitReason(t, infrav1.InvalidConfigurationReason, "localhost/absent/etcd", "imageRepositories")

	tenant.AllowAnyImage(t)

	tenant.AwaitReason(t, infrav1.ContainerFailedReason, "Container etcd", "localhost/absent/etcd", "failed to pull")
}

func TestBadFlagIsNamed(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "flag", 1)
	tenant.ControlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs = []bootstrapv1.Arg{{Name: "no-such-flag", Value: new("1")}}
	tenant.Create(t)

	machine := tenant.AwaitReason(t, infrav1.ContainerFailedReason, "Container kube-apiserver", "unknown flag: --no-such-flag")

	require.NoError(t, tenant.Delete(t.Context(), tenant.Machine(t, machine)))
	story.Eventually(t, "the container's last lines outlive its machine", func(c *assert.CollectT) {
		for _, other := range tenant.NestedMachines(c) {
			require.NotEqual(c, machine, other.Name)
		}
		require.Regexp(c, "(?s)Last lines from machine "+machine+".*unknown flag: --no-such-flag",
			story.Run(c, "", "kubectl", "get", "events", "-n", tenant.Namespace, "--field-selector=involvedObject.kind=NestedCluster", "-o", "jsonpath={..message}"))
	})
}

func TestUnbindableVolumeIsNamed(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "volume", 1)
	tenant.Template.Spec.Template.Spec.Storage.ClassName = "absent"
	tenant.Create(t)

	tenant.AwaitReason(t, infrav1.WaitingForVolumeReason, "/volume-cp-", `storageclass.storage.k8s.io "absent" not found`)
}

//go:build slow

package stories

import (
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/names"
)

// clearText is in every Secret that these stories write.
const clearText = "not-for-the-disk"

func writeSecret(name string) []string {
	return []string{"create", "secret", "generic", name, "--from-literal=value=" + clearText}
}

func awaitKeptSecret(t *testing.T, tenant *story.Tenant) {
	t.Helper()
	tenant.Await(t, "^"+clearText+"$", "get", "secret", "kept", "-o", "go-template={{.data.value | base64decode}}")
}

// requireEncrypted checks how etcd holds a Secret, and that no Secret's text is anywhere on the machine's volume.
func requireEncrypted(t *testing.T, tenant *story.Tenant, name, prefix string) {
	t.Helper()
	machine := tenant.Converge(t)[0]
	require.Contains(t, tenant.Etcdctl(t, machine, "get", "/registry/secrets/default/"+name, "--print-value-only"), prefix)
	found, _ := story.Try("", "grep", "-rl", "/registry/secrets/default/"+name, tenant.DataDir(t, machine))
	require.NotEmpty(t, found, "the search would miss a value too")
	found, _ = story.Try("", "grep", "-rl", clearText, tenant.DataDir(t, machine))
	require.Empty(t, found)
}

// rollOut replaces the tenant's machines.
func rollOut(t *testing.T, tenant *story.Tenant, change func(*controlplanev1.KubeadmControlPlaneSpec)) {
	t.Helper()
	before := tenant.Converge(t)
	tenant.EditControlPlane(t, change)
	story.Eventually(t, "the machines are replaced", func(c *assert.CollectT) {
		for _, machine := range tenant.Machines(c) {
			require.NotContains(c, before, machine.Name)
		}
	})
	tenant.Converge(t)
}

func rollOutNow(spec *controlplanev1.KubeadmControlPlaneSpec) { spec.Rollout.After = metav1.Now() }

func TestKMSPluginRunsAsASidecar(t *testing.T) {
	t.Parallel()
	const encrypted = "k8s:enc:kms:v2:main:"
	tenant := story.NewTenant(t, "regulated", 2).WithRecipe(t, "Encryption at rest with KMS", "registry.example.com/platform/kms:v1", "capn.local/kms:sandbox")
	tenant.Import(t, buildCommand(t, "kms"))
	tenant.AllowAnyImage(t)
	bucket := tenant.StartBucket(t)
	key := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "kms"}, StringData: map[string]string{"key": "first"}}
	require.NoError(t, tenant.Client.Create(t.Context(), key))
	require.NoError(t, tenant.Client.Create(t.Context(), bucket.Secret(tenant.Namespace, "store", "right")))
	tenant.Start(t, 1).Kubectl(t, writeSecret("kept")...)
	requireEncrypted(t, tenant, "kept", encrypted)

	require.True(t, t.Run("after a rollout", func(t *testing.T) {
		rollOut(t, tenant, rollOutNow)
		awaitKeptSecret(t, tenant)
	}))
	require.True(t, t.Run("after a hibernation", func(t *testing.T) {
		story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = new(true) })
		tenant.AwaitReadiness(t, "Hibernated: The tenant is stopped")
		story.Edit(t, tenant.Client, tenant.NestedCluster, func() { tenant.NestedCluster.Spec.Hibernated = nil })
		tenant.AwaitReadiness(t, "Ready: ")
		awaitKeptSecret(t, tenant)
	}))
	require.True(t, t.Run("after a restore", func(t *testing.T) {
		tenant.Converge(t)
		backup := backUp(t, tenant, "good", bucket.Store, infrav1.ReadyReason)
		tenant.Kubectl(t, "delete", "secret", "kept")
		tenant.AwaitCondition(t, requestRestore(t, tenant, "undo", infrav1.NestedRestoreSpec{BackupName: backup.Name}), infrav1.ReadyCondition, infrav1.ReadyReason)
		tenant.AwaitReadiness(t, "Ready: ")
		awaitKeptSecret(t, tenant)
		requireEncrypted(t, tenant, "kept", encrypted)
	}))
	t.Run("with the plugin down", func(t *testing.T) {
		machine := tenant.Converge(t)[0]
		direct := []string{"--request-timeout=10s", "--server=https://" + net.JoinHostPort(names.ServiceDNS(names.Host(machine), tenant.HostNamespace()), "6443")}
		story.Edit(t, tenant.Client, key, func() { key.Data["key"] = nil })
		tenant.AwaitReason(t, infrav1.ContainerFailedReason, "Container kms", "there is no key")

		// The API server goes on encrypting with the key that it has, until that expires or the server restarts.
		_, _ = story.Try("", tenant.KubectlCommand(append(direct, writeSecret("early")...)...)...)
		require.NoError(t, tenant.Delete(t.Context(), tenant.Pod(t, machine, names.APIPod))) // its successor starts although the plugin does not
		story.Eventually(t, "the restarted API server refuses to store a Secret", func(c *assert.CollectT) {
			out, _ := story.Try("", tenant.KubectlCommand(append(direct, writeSecret(fmt.Sprint("late-", time.Now().UnixNano()))...)...)...)
			require.Regexp(c, "Internal error.*(kms|KMS|DEK|connection|transformer)", out)
		})

		story.Edit(t, tenant.Client, key, func() { key.Data = map[string][]byte{"key": []byte("first")} })
		awaitKeptSecret(t, tenant)
		requireEncrypted(t, tenant, "kept", encrypted)
		assert.Equal(t, []string{machine}, tenant.Converge(t))
	})
}

func TestEncryptionKeyIsRotated(t *testing.T) {
	t.Parallel()
	const recipe, example = "Rotating an encryption key", "            - {name: one, secret: BASE64_OF_32_RANDOM_BYTES}\n"
	tenant := story.NewTenant(t, "rotating", 2).WithRecipe(t, recipe)
	versions := 0
	store := func(keys ...string) string {
		var lines string
		for _, name := range keys {
			lines += strings.NewReplacer("one", name, "BASE64_OF_32_RANDOM_BYTES", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%32s", name))).Replace(example)
		}
		versions++
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: fmt.Sprint("encryption-", versions)},
			StringData: map[string]string{"config": strings.Replace(story.ManualBlocks(t, "recipes.md", recipe, "yaml")[1], example, lines, 1)},
		}
		require.NoError(t, tenant.Client.Create(t.Context(), secret))
		return secret.Name
	}
	rollOutKeys := func(keys ...string) {
		name := store(keys...)
		rollOut(t, tenant, func(spec *controlplanev1.KubeadmControlPlaneSpec) {
			spec.KubeadmConfigSpec.Files[0].ContentFrom.Secret.Name = name
		})
		awaitKeptSecret(t, tenant)
	}
	const rewrite, check = 0, 1
	rewriting := func(step int) string {
		script := story.ManualBlocks(t, "recipes.md", "Writing every Secret again", "sh")[step]
		return tenant.Shell(t, t.TempDir(), tenant.Namespace, strings.ReplaceAll(script, "demo", tenant.Name))
	}
	store("one")
	tenant.Start(t, 1).Kubectl(t, writeSecret("kept")...)

	rollOutKeys("one", "two")
	rollOutKeys("two", "one")
	requireEncrypted(t, tenant, "kept", "k8s:enc:secretbox:v1:one:")
	require.Contains(t, rewriting(check), " k8s:enc:secretbox:v1:one\n")
	rewriting(rewrite)
	require.Regexp(t, `^ *\d+ k8s:enc:secretbox:v1:two\n$`, rewriting(check))
	rollOutKeys("two")

	requireEncrypted(t, tenant, "kept", "k8s:enc:secretbox:v1:two:")
}

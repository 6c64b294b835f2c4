//go:build slow

package stories

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/story"
)

func TestCAsAreRenewedByTheRunbook(t *testing.T) {
	t.Parallel()
	const printExpiry, renew, deleteKubeconfig = 0, 1, 2
	tenant := story.NewTenant(t, "renewed", 2).Start(t, 1)
	runbook := func(step int, ca string) string {
		script := story.ManualBlocks(t, "monitoring.md", "CertificateExpiring", "sh")[step]
		return tenant.Shell(t, t.TempDir(), tenant.Namespace, strings.NewReplacer("CLUSTER-ca", tenant.Name+ca, "CLUSTER", tenant.Name).Replace(script))
	}
	secret := func(c require.TestingT, suffix string) (secret corev1.Secret) {
		require.NoError(c, tenant.Get(t.Context(), client.ObjectKey{Namespace: tenant.Namespace, Name: tenant.Name + suffix}, &secret))
		return secret
	}
	tenant.Kubectl(t, writeSecret("kept")...)

	for _, ca := range []string{"-ca", "-etcd", "-proxy"} {
		expiry := runbook(printExpiry, ca)
		runbook(renew, ca)
		require.NotEqual(t, expiry, runbook(printExpiry, ca))
	}
	rollOut(t, tenant, rollOutNow)

	renewed := string(secret(t, "-ca").Data[corev1.TLSCertKey])
	awaitKeptSecret(t, tenant) // with the old kubeconfig
	tenant.Await(t, regexp.QuoteMeta(renewed), "get", "configmap", "kube-root-ca.crt", "-o", `jsonpath={.data.ca\.crt}`)

	runbook(deleteKubeconfig, "")

	story.Eventually(t, "there is a new kubeconfig", func(c *assert.CollectT) { secret(c, "-kubeconfig") })
	tenant.Login(t)
	assert.Equal(t, renewed, string(tenant.Config.CAData))
	awaitKeptSecret(t, tenant)
	tenant.Converge(t)
}

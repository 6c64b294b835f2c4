package supercluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/internal/supercluster"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://super.example"}}]
users: [{name: u, user: {token: hunter2}}]
`

func TestKubeconfigIsReadHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{kubeconfig, strings.ReplaceAll(kubeconfig, "\n", "\r\n"), "\ufeff" + kubeconfig, "# ours\n---\n" + kubeconfig + "---\n"} {
		config, err := supercluster.Parse([]byte(text))

		require.NoError(t, err, text)
		assert.Equal(t, "hunter2", config.BearerToken)
	}
}

func TestKubeconfigThatReachesIntoTheManagerIsRefused(t *testing.T) {
	for message, change := range map[string][2]string{
		"users[u].exec":                     {"token:", "exec: {command: sh}, token:"},
		"users[u].auth-provider":            {"token:", "auth-provider: {name: oidc}, token:"},
		"users[u].tokenFile":                {"token:", "tokenFile: /t, token:"},
		"users[u].client-certificate":       {"token:", "client-certificate: /c, token:"},
		"users[u].client-key":               {"token:", "client-key: /k, token:"},
		"clusters[c].certificate-authority": {"server:", "certificate-authority: /ca, server:"},
		"clusters[c].proxy-url":             {"server:", "proxy-url: 'http://proxy.example', server:"},
		"https://":                          {"https", "http"},
		"current-context":                   {"current-context: c", ""},
		"not a kubeconfig":                  {"token: hunter2", "token: [hunter2]"},
	} {
		_, err := supercluster.Parse([]byte(strings.Replace(kubeconfig, change[0], change[1], 1)))

		require.ErrorContains(t, err, message)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestDNSServerIsOpenOnlyForDNSAndOnlyIfTheTenantWantsIt(t *testing.T) {
	const server, udp, tcp = `to: [{ipBlock: {cidr: 169.254.169.254/32}}]`, `{port: 53, protocol: UDP}`, `{port: 53, protocol: TCP}`
	for wanted, want := range map[string]string{
		`{}`: `[{` + server + `, ports: [` + udp + `, ` + tcp + `]}]`,
		`{to: [{ipBlock: {cidr: 0.0.0.0/0}}], ports: [{protocol: UDP}]}`: `[{` + server + `, ports: [` + udp + `]}]`,
		`{ports: [{port: 1, endPort: 100}]}`:                             `[{` + server + `, ports: [` + tcp + `]}]`,
		`{ports: [{port: 80}, {port: dns}]}`:                             `null`,
		`{to: [{podSelector: {}}]}`:                                      `null`,
		`{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}}]}`: `null`,
	} {
		got := translate.ToDNSServers([]string{"169.254.169.254/32"}, *decode[networkingv1.NetworkPolicyEgressRule](t, wanted))

		assert.Equal(t, *decode[[]networkingv1.NetworkPolicyEgressRule](t, want), got, wanted)
	}
}

func TestOnlyCoreDNSGetsTheAssignedUser(t *testing.T) {
	config := podConfig
	config.DNS.User = 1000690000
	for app, want := range map[string]int64{"kube-dns": 1000690000, "other": 65532} {
		pod := decode[corev1.Pod](t, `{metadata: {namespace: kube-system, name: p, labels: {k8s-app: `+app+`}}, spec: {dnsPolicy: Default, securityContext: {runAsUser: 65532}}}`)

		copied, err := config.Pod(pod, translate.PodContext{})

		require.NoError(t, err)
		assert.Equal(t, want, *copied.Spec.SecurityContext.RunAsUser, app)
	}
}

package podrender_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podrender"
)

func TestMachineAddsToKubeadmsAPIServerSettings(t *testing.T) {
	const kubeadm = `clusterConfiguration: {apiServer: {certSANs: [class.example], extraArgs: [{name: v, value: "2"}, {name: event-ttl, value: 1h}]}}`

	machine := render(t, kubeadm, func(in *podrender.Input) {
		in.Settings.APIServer = infrav1.APIServerAdditions{
			CertSANs:  []string{"own.example"},
			ExtraArgs: []infrav1.Arg{{Name: "event-ttl", Value: "2h"}, {Name: "profiling", Value: "false"}},
		}
	})

	for flag, value := range map[string]string{"v": "2", "event-ttl": "2h", "profiling": "false"} {
		assert.Equal(t, value, machine.Flag(names.APIServer, flag))
	}
	var certified []string
	for _, leaf := range machine.Certificates.Leaves {
		certified = append(certified, leaf.SANs...)
	}
	assert.Subset(t, certified, []string{"class.example", "own.example"})
	assert.Contains(t, machine.ClusterConfiguration, "own.example")
	assert.NotContains(t, machine.ClusterConfiguration, "value: 1h")
}

func withAdditions(additions infrav1.APIServerAdditions) option {
	return func(in *podrender.Input) { in.Settings.APIServer = additions }
}

func TestMachineTurnsOnAuditEncryptionAndOIDC(t *testing.T) {
	const keys = "{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [{resources: [secrets], providers: [{identity: {}}]}]}"

	machine := render(t, "{}", withAdditions(infrav1.APIServerAdditions{
		Audit:      infrav1.Audit{Enabled: new(true)},
		Encryption: infrav1.Encryption{SecretKeyRef: infrav1.SecretKeyReference{Name: "keys", Key: "value"}},
		OIDC:       infrav1.OIDC{IssuerURL: "https://login.example", ClientID: "kubernetes", CA: "pem"},
		Files:      []infrav1.File{{Path: "/etc/admission.yaml", Content: "# {{ ds.meta_data.hostname }}"}},
		ExtraArgs:  []infrav1.Arg{{Name: "admission-control-config-file", Value: "/etc/admission.yaml"}, {Name: "oidc-client-id", Value: "other"}},
	}), func(in *podrender.Input) {
		in.SecretFiles, in.Settings.Etcd = map[string][]byte{podrender.EncryptionPath: []byte(keys)}, infrav1.EtcdImage{ImageTag: "3.6.6-0"}
	})

	flag := func(name string) string { return machine.Flag(names.APIServer, name) }
	for name, value := range map[string]string{"audit-log-path": "-", "oidc-client-id": "other", "oidc-groups-prefix": "oidc:", "oidc-username-claim": ""} {
		assert.Equal(t, value, flag(name), name)
	}
	files := mounted(t, machine, names.APIServer)
	content := func(flagName string) string { return string(machine.Files[files[flag(flagName)]]) }
	assert.Equal(t, keys, content("encryption-provider-config"))
	assert.Equal(t, "pem", content("oidc-ca-file"))
	assert.Contains(t, content("audit-policy-file"), "level: Metadata")
	assert.Contains(t, files, "/etc/admission.yaml")
	assert.NotContains(t, mounted(t, machine, names.ControllerManager), podrender.EncryptionPath)
	assert.Equal(t, "registry.k8s.io/etcd:3.6.6-0", container(t, machine, names.Etcd).Image)
	assert.Empty(t, machine.Warnings)
}

func TestAuditLogGoesToTheSidecarThatMountsIt(t *testing.T) {
	machine := render(t, "{}", withAdditions(infrav1.APIServerAdditions{Audit: infrav1.Audit{Enabled: new(true)}}), func(in *podrender.Input) {
		in.Settings.Sidecars = []infrav1.Sidecar{{Name: "shipper", Image: "registry.k8s.io/shipper:v1", Mounts: []infrav1.SidecarMount{{MountPath: "/logs", ExtraVolume: "audit"}}}}
	})

	assert.Equal(t, "/var/log/audit/audit.log", machine.Flag(names.APIServer, "audit-log-path"))
	shared := machine.APIPod.Spec.InitContainers[0].VolumeMounts[0]
	shared.MountPath = "/var/log/audit"
	assert.Contains(t, container(t, machine, names.APIServer).VolumeMounts, shared)
}

func TestAddedFileReplacesNoOther(t *testing.T) {
	for _, name := range []string{"/etc/kubernetes/pki/ca.key", "/etc/kubernetes/pki/../pki/apiserver.crt", "/etc/own"} {
		_, err := podrender.ControlPlane(input(t, "{}", withFile("/etc/own", "a"), withAdditions(infrav1.APIServerAdditions{Files: []infrav1.File{{Path: name, Content: "b"}}})))

		assert.ErrorContains(t, err, "the machine already has the file", name)
	}
}

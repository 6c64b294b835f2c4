package podrender

import (
	"path"
	"strings"

	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	apiserverv1beta1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
)

// checkSockets finds the settings that need another process on the machine, and refuses those that no sidecar can serve.
func (r *renderer) checkSockets(c *component, view view) {
	const encryptionFlag, signerFlag = "encryption-provider-config", "service-account-signing-endpoint"
	// The socket's path stays out of the message, since the file may come from a Secret.
	check := func(flagName, socket, problem, server string) {
		if !r.servesSocket(c, socket) {
			r.refuse(c.flagField(flagName), "%s, and no sidecar shares that socket's directory; make the directory a writable volume in %s.extraVolumes, "+
				"and run the %s in %s with a mount of that extraVolume", problem, c.field, server, sidecarsField)
		}
	}
	encryption, _ := readConfig[apiserverv1.EncryptionConfiguration](r, c, view, encryptionFlag)
	for _, resource := range encryption.Resources {
		for _, provider := range resource.Providers {
			if provider.KMS != nil {
				check(encryptionFlag, strings.TrimPrefix(provider.KMS.Endpoint, "unix://"), "a kms provider needs a plugin's socket", "plugin")
			}
		}
	}
	egress, _ := readConfig[apiserverv1beta1.EgressSelectorConfiguration](r, c, view, egressFlag)
	for _, selection := range egress.EgressSelections {
		if transport := selection.Connection.Transport; transport != nil && transport.UDS != nil && !r.externalWorkers() {
			check(egressFlag, transport.UDS.UDSName, "a uds transport needs a proxy's socket, unless workers.type is External, which comes with konnectivity", "proxy")
		}
	}
	if socket := c.flags.value(signerFlag); socket != "" {
		check(signerFlag, socket, "needs a signer's socket", "signer")
	}
}

// servesSocket reports whether a sidecar could listen on a socket. An abstract one belongs to the pod's network, and needs no volume.
func (r *renderer) servesSocket(c *component, socket string) bool {
	if strings.HasPrefix(strings.TrimPrefix(socket, "/"), "@") {
		return len(r.in.Settings.Sidecars) > 0
	}
	return path.IsAbs(socket) && c.sharedVolumeAt(path.Dir(path.Clean(socket))) != nil
}

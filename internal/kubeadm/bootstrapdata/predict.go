package bootstrapdata

import (
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
)

// PredictFiles returns what Data.Files will hold for a KubeadmConfig with these files, whose content must be inline. It
// writes bootstrap data with Cluster API's generator, and reads that.
func PredictFiles(files []bootstrapv1.File, keys secret.Certificates) (map[string][]byte, error) {
	value, err := cloudinit.NewInitControlPlane(&cloudinit.ControlPlaneInput{BaseUserData: cloudinit.BaseUserData{AdditionalFiles: files}, Certificates: keys})
	if err != nil {
		return nil, err
	}
	data, err := Parse(string(bootstrapv1.CloudConfig), value)
	if err != nil {
		return nil, err
	}
	return data.Files, nil
}

// FillWithStandIns gives each pair that has no keys a text in their place. That is enough to see whether a machine renders.
func FillWithStandIns(keys secret.Certificates) {
	for _, pair := range keys {
		if pair.KeyPair != nil {
			continue
		}
		pair.KeyPair = &certs.KeyPair{}
		if pair.CertFile != "" {
			pair.KeyPair.Cert = []byte("stand-in")
		}
		if pair.KeyFile != "" {
			pair.KeyPair.Key = []byte("stand-in")
		}
	}
}

package replica

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/kubeadm/bootstrapdata"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
)

// bootstrap is a machine's kubeadm configuration with its bootstrap data.
type bootstrap struct {
	config bootstrapv1.KubeadmConfigSpec
	bootstrapdata.Data
}

// A bootstrapSource reads or predicts a machine's bootstrap data.
type bootstrapSource func(context.Context, *scope.Machine) (bootstrap, error)

func hasBootstrapData(s *scope.Machine) bool { return s.Machine.Spec.Bootstrap.DataSecretName != nil }

func awaitBootstrapData(s *scope.Machine) *health.Finding {
	return health.Waiting(infrav1.WaitingForBootstrapDataReason, "Waiting for the bootstrap data of Machine %s", s.Machine.Name)
}

// readBootstrapData returns what the bootstrap provider has written.
func readBootstrapData(ctx context.Context, s *scope.Machine) (bootstrap, error) {
	config, err := readKubeadmConfig(ctx, s)
	if err != nil {
		return bootstrap{}, err
	} else if !hasBootstrapData(s) {
		return bootstrap{}, awaitBootstrapData(s)
	}
	var written corev1.Secret
	if err := s.APIReader.Get(ctx, client.ObjectKey{Namespace: s.Machine.Namespace, Name: *s.Machine.Spec.Bootstrap.DataSecretName}, &written); err != nil {
		return bootstrap{}, fmt.Errorf("reading the bootstrap data: %w", err)
	}
	data, err := bootstrapdata.Parse(string(written.Data["format"]), written.Data["value"])
	if err != nil {
		return bootstrap{}, invalid(err)
	}
	return bootstrap{config, *data}, nil
}

func readKubeadmConfig(ctx context.Context, s *scope.Machine) (bootstrapv1.KubeadmConfigSpec, error) {
	var config bootstrapv1.KubeadmConfig
	ref := s.Machine.Spec.Bootstrap.ConfigRef
	if ref.Kind != "KubeadmConfig" {
		return config.Spec, health.Fault(infrav1.UnsupportedReason, "spec.bootstrap.configRef of Machine %s must name a KubeadmConfig; use a KubeadmControlPlane", s.Machine.Name)
	}
	if err := s.APIReader.Get(ctx, client.ObjectKey{Namespace: s.Machine.Namespace, Name: ref.Name}, &config); err != nil {
		return config.Spec, fmt.Errorf("reading the KubeadmConfig: %w", err)
	}
	return config.Spec, nil
}

// predictBootstrapData returns what the bootstrap provider is about to write, which takes Cluster API several seconds. For
// the first machine of an early start, it makes the keys that no Secret has yet.
func predictBootstrapData(ctx context.Context, s *scope.Machine) (bootstrap, error) {
	if s.Lifecycle() != scope.StartingEarly || s.EtcdBootstrapped() {
		return predictFromSecrets(ctx, s)
	}
	config, err := readKubeadmConfig(ctx, s)
	if err != nil {
		return bootstrap{}, err
	}
	return predict(ctx, s, config, func(keys secret.Certificates) error { return pki.GenerateMissing(keys, s.Clock.Now()) })
}

// predictFromSecrets is predictBootstrapData that makes no key, and waits for the Secret of one that is missing.
func predictFromSecrets(ctx context.Context, s *scope.Machine) (bootstrap, error) {
	config, err := readKubeadmConfig(ctx, s)
	if err != nil {
		return bootstrap{}, err
	}
	return predict(ctx, s, config, func(keys secret.Certificates) error {
		if keys.EnsureAllExist() != nil {
			return awaitBootstrapData(s).After(requeue.Fast)
		}
		return nil
	})
}

// predict waits for the real bootstrap data wherever a prediction could be wrong, or the machine would meet data that
// existed before the Cluster: that of an external etcd, a backup or a retained tenant. complete fills in missing keys.
func predict(ctx context.Context, s *scope.Machine, config bootstrapv1.KubeadmConfigSpec, complete func(secret.Certificates) error) (bootstrap, error) {
	init := config.JoinConfiguration.ControlPlane == nil // KubeadmControlPlane sets it for every machine that joins
	if config.ClusterConfiguration.Etcd.External.IsDefined() || init && (s.EtcdBootstrapped() || s.NestedCluster.Spec.InitialRestore != "") {
		return bootstrap{}, awaitBootstrapData(s)
	}
	files, err := inlineFiles(ctx, s, config.Files)
	if err != nil {
		return bootstrap{}, err
	}
	keys := secret.NewCertificatesForInitialControlPlane(&config.ClusterConfiguration)
	if err := keys.Lookup(ctx, s.Client, client.ObjectKeyFromObject(s.Cluster)); err != nil {
		return bootstrap{}, fmt.Errorf("reading the Cluster's keys: %w", err)
	}
	if err := complete(keys); err != nil {
		return bootstrap{}, err
	}
	predicted, err := bootstrapdata.PredictFiles(files, keys)
	if err != nil {
		return bootstrap{}, awaitBootstrapData(s) // the real data decides what is reported
	}
	return bootstrap{config, bootstrapdata.Data{Init: init, Files: predicted}}, nil
}

// inlineFiles puts into each file the content that it takes from a Secret. Templates are left to the bootstrap provider.
func inlineFiles(ctx context.Context, s *scope.Machine, files []bootstrapv1.File) ([]bootstrapv1.File, error) {
	files = slices.Clone(files)
	for i, file := range files {
		if file.ContentFormat == bootstrapv1.FileContentFormatTemplate {
			return nil, awaitBootstrapData(s)
		} else if !file.ContentFrom.IsDefined() {
			continue
		}
		source, err := s.FindSecret(ctx, file.ContentFrom.Secret.Name)
		if err != nil {
			return nil, err
		} else if source == nil || len(source.Data[file.ContentFrom.Secret.Key]) == 0 {
			return nil, awaitBootstrapData(s)
		}
		files[i].Content, files[i].ContentFrom = string(source.Data[file.ContentFrom.Secret.Key]), bootstrapv1.FileSource{}
	}
	return files, nil
}

package replica

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/podrender"
)

// SidecarSecretsPeriod is how soon a change to a sidecar's Secret is copied. The manager may not watch Secrets.
const SidecarSecretsPeriod = time.Minute

// EnsureSidecarSecrets copies the Secrets that a machine's sidecars use into the host namespace, and labels them for
// clusterctl move. A Secret that has gone or turned unusable is no fault while its last copy is there, so that a mistake
// does not take a KMS plugin's credentials away. The machine gets an event instead.
func EnsureSidecarSecrets(ctx context.Context, s *scope.Machine) error {
	for i, name := range podrender.SidecarSecrets(s.NestedMachine.Spec.Sidecars) {
		secret, err := s.FindSecret(ctx, name)
		if err != nil {
			return err
		}
		if problem, err := whyNotForSidecars(ctx, s, name, secret); err != nil {
			return err
		} else if problem != "" {
			problem = "spec.sidecars: " + problem
			if kept, err := s.Replica.HasSidecarSecret(ctx, i); err != nil {
				return err
			} else if !kept {
				return health.Fault(infrav1.InvalidConfigurationReason, "%s", problem).After(requeue.ForUser)
			}
			report.Warn(s.Recorder, s.NestedMachine, infrav1.InvalidConfigurationReason, "Copy", problem+". This machine keeps its last copy")
			continue
		}
		if err := s.Replica.EnsureSidecarSecret(ctx, i, secret); err != nil {
			return err
		}
		if err := s.PatchSecret(ctx, secret, scope.LabelForMove); err != nil {
			return err
		}
	}
	return nil
}

// whyNotForSidecars returns "" if the sidecars may have the Secret, and it has what they need.
func whyNotForSidecars(ctx context.Context, s *scope.Machine, name string, secret *corev1.Secret) (string, error) {
	if problem, err := whyNotForMachines(ctx, s, name, secret); problem != "" || err != nil {
		return problem, err
	}
	for _, sidecar := range s.NestedMachine.Spec.Sidecars {
		for _, variable := range sidecar.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef.Name == name {
				if _, has := secret.Data[from.SecretKeyRef.Key]; !has {
					return fmt.Sprintf("Secret %s lacks the key %s, which sidecar %s needs; add it", name, from.SecretKeyRef.Key, sidecar.Name), nil
				}
			}
		}
	}
	return "", nil
}

package operation

import (
	"context"
	"errors"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/host/health"
)

// OpenStore opens a backup store, and names field in its faults. It reads the Secrets each time, so new ones take effect.
// They never leave the management cluster.
func OpenStore(ctx context.Context, s *scope.Tenant, field string, spec infrav1.BackupStore) (*backup.Store, error) {
	refuse := func(format string, args ...any) error {
		return health.Fault(infrav1.InvalidConfigurationReason, field+"."+format, args...).After(requeue.ForUser)
	}
	ref := spec.EncryptionKeySecretRef
	credentials, credentialsErr := s.FindSecret(ctx, spec.CredentialsSecretName)
	keys, err := s.FindSecret(ctx, ref.Name)
	switch err := errors.Join(credentialsErr, err); {
	case err != nil:
		return nil, err
	case credentials == nil:
		return nil, refuse("credentialsSecretName: there is no Secret %s; create it with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", spec.CredentialsSecretName)
	case keys == nil:
		return nil, refuse("encryptionKeySecretRef: there is no Secret %s; create it with the output of age-keygen under the key %s", ref.Name, ref.Key)
	}
	key, err := backup.ParseKey(keys.Data[ref.Key])
	if err != nil {
		return nil, refuse("encryptionKeySecretRef: key %s of Secret %s: %s", ref.Key, ref.Name, err)
	}
	store, err := backup.Open(spec, credentials.Data, key)
	if err != nil {
		return nil, refuse("%s", err)
	}
	store.Clock = s.Clock
	return store, nil
}

// StoreFinding turns an error of package backup into a finding with the matching reason, and returns any other as it is.
func StoreFinding(err error) error {
	for cause, reason := range map[error]string{
		backup.ErrStore: infrav1.StoreFailedReason, backup.ErrSnapshot: infrav1.SnapshotFailedReason, backup.ErrUnusable: infrav1.BackupUnusableReason,
	} {
		if errors.Is(err, cause) {
			return health.Fault(reason, "%s", err).After(RetryTransfer)
		}
	}
	return err
}

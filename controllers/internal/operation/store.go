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
	access, err := findAccess(ctx, s, spec, refuse)
	if err != nil {
		return nil, err
	}
	ref := spec.EncryptionKeySecretRef
	keys, err := s.FindSecret(ctx, ref.Name)
	switch {
	case err != nil:
		return nil, err
	case keys == nil:
		return nil, refuse("encryptionKeySecretRef: there is no Secret %s; create it with the output of age-keygen under the key %s", ref.Name, ref.Key)
	}
	key, err := backup.ParseKey(keys.Data[ref.Key])
	if err != nil {
		return nil, refuse("encryptionKeySecretRef: key %s of Secret %s: %s", ref.Key, ref.Name, err)
	}
	store, err := backup.Open(spec, access, key)
	if err != nil {
		return nil, refuse("%s", err)
	}
	store.Clock = s.Clock
	return store, nil
}

// findAccess returns the team's own credentials, or else the platform's identity if the policy lends it for this store.
func findAccess(ctx context.Context, s *scope.Tenant, spec infrav1.BackupStore, refuse func(string, ...any) error) (none backup.Access, _ error) {
	if spec.CredentialsSecretName == "" {
		if err := scope.FindPolicy(ctx, s); err != nil {
			return none, err
		}
		folders, problems := s.Policy.PlatformFolders(spec, s.NestedCluster.Namespace)
		if len(problems) > 0 {
			return none, refuse("%s", problems[0])
		}
		return s.PlatformIdentity.Within(folders), nil
	}
	secret, err := s.FindSecret(ctx, spec.CredentialsSecretName)
	if err != nil {
		return none, err
	} else if secret == nil {
		return none, refuse("credentialsSecretName: there is no Secret %s; create it with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", spec.CredentialsSecretName)
	}
	access, err := backup.FromSecret(secret.Name, secret.Data)
	if err != nil {
		return none, refuse("%s", err)
	}
	return access, nil
}

// StoreFinding turns an error of package backup into a finding with the matching reason, and returns any other as it is.
func StoreFinding(err error) error {
	for cause, reason := range map[error]string{
		backup.ErrStore: infrav1.StoreFailedReason, backup.ErrSnapshot: infrav1.SnapshotFailedReason, backup.ErrUnusable: infrav1.BackupUnusableReason,
		backup.ErrOutsideFolder: infrav1.InvalidConfigurationReason,
	} {
		if errors.Is(err, cause) {
			return health.Fault(reason, "%s", err).After(RetryTransfer)
		}
	}
	return err
}

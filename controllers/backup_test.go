package controllers_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
)

func TestBackupHoldsTheTenantsDataAndKeys(t *testing.T) {
	t.Parallel()
	m := provisioned(t).addMachine(t).withEtcd(t)
	m.run(t)
	written, err := m.etcd.Put(t.Context(), "key", "acknowledged")
	require.NoError(t, err)
	shelf := m.addShelf(t)
	request := &infrav1.NestedBackup{ObjectMeta: m.beside("now"), Spec: infrav1.NestedBackupSpec{ClusterName: "demo", Store: shelf.spec}}

	create(t, request)

	awaitReason(t, request, infrav1.ReadyReason)
	eventually(t, func(c *assert.CollectT) { // the manager writes the rest of the status after the conditions
		get(c, request)
		require.NotEmpty(c, request.Status.Object)
	})
	var saved []byte
	header, err := shelf.Read(t.Context(), request.Status.Object, func(_ context.Context, stream io.Reader) (err error) {
		saved, err = io.ReadAll(stream)
		return err
	})
	require.NoError(t, err)
	assert.Equal(t, m.nested.Spec.TenantID, header.TenantID)
	assert.Equal(t, written.Header.Revision, header.Revision)
	assert.Equal(t, string(keys[pki.SecretKey("ca.key")]), header.Keys["ca.key"])

	file, restored := filepath.Join(t.TempDir(), "snapshot"), newEtcdData(t)
	require.NoError(t, os.WriteFile(file, saved, 0o600))
	require.NoError(t, snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: file, Name: restored.Name, OutputDataDir: restored.Dir,
		PeerURLs: []string{restored.PeerURL()}, InitialCluster: restored.Name + "=" + restored.PeerURL(),
	}))
	etcd, _ := restored.Start(t)
	requireValue(t, etcd, "key", "acknowledged")
}

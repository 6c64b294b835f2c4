package backup_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/etcd/backup/backuptest"
)

func openWith(t *testing.T, spec infrav1.BackupStore, access backup.Access) *backup.Store {
	key, err := backup.ParseKey([]byte(newKey(t)))
	require.NoError(t, err)
	spec.Region, spec.Bucket = "here", "bucket"
	store, err := backup.Open(spec, access, key)
	require.NoError(t, err)
	return store
}

// webIdentity returns an identity whose token service trades the pod's token for the key LENT.
func webIdentity(t *testing.T) backup.PlatformIdentity {
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte("of-the-pod"), 0o600))
	for name, value := range map[string]string{"AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": "role", "AWS_ACCESS_KEY_ID": "", "AWS_ACCESS_KEY": ""} {
		t.Setenv(name, value)
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "of-the-pod", r.FormValue("WebIdentityToken"))
		_, _ = fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>LENT</AccessKeyId><SecretAccessKey>secret</SecretAccessKey><SessionToken>session</SessionToken><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}))
	t.Cleanup(service.Close)
	return backup.NewPlatformIdentity(service.URL)
}

func TestPlatformsIdentityReachesOnlyTheTeamsFolder(t *testing.T) {
	bucket := backuptest.NewBucket()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		assert.Contains(t, r.Header.Get("Authorization"), "Credential=LENT/")
		bucket.ServeHTTP(w, r)
	}))
	defer server.Close()
	store := openWith(t, infrav1.BackupStore{Endpoint: server.URL}, webIdentity(t).Within([]string{"teams/a/"}))

	for _, object := range []string{"teams/ab/x", "teams/a/../b/x", "teams/a//x", "/teams/a/x", "x"} {
		_, saveErr := store.Save(t.Context(), object, header, bytes.NewReader(snapshot(512)))
		_, readErr := store.Verify(t.Context(), object)
		_, pruneErr := store.Prune(t.Context(), object, 1)
		for _, err := range []error{saveErr, readErr, pruneErr} {
			require.ErrorIs(t, err, backup.ErrOutsideFolder, object)
		}
	}
	assert.Zero(t, requests.Load())

	_, err := store.Save(t.Context(), "teams/a/x", header, bytes.NewReader(snapshot(512)))
	require.NoError(t, err)
	assert.Contains(t, bucket.Objects, "teams/a/x")
}

func TestPrivateCAIsTrustedOnlyWhenItIsGiven(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))

	for bundle, want := range map[string]string{"": "store.caBundle", "# ours\r\n" + ca: "answers 404"} {
		_, err := openWith(t, infrav1.BackupStore{Endpoint: server.URL, CABundle: bundle}, ownAccess(t)).Verify(t.Context(), "x")

		require.ErrorContains(t, err, want)
	}
	_, err := backup.Open(infrav1.BackupStore{Endpoint: server.URL, CABundle: "not PEM"}, ownAccess(t), backup.Key{})
	require.ErrorContains(t, err, "caBundle: holds no PEM")
}

func TestPlatformsIdentityCanBeTheInstancesRole(t *testing.T) {
	for _, name := range []string{
		"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	} {
		t.Setenv(name, "")
	}
	answers := map[string]string{
		"/latest/api/token":                           "of-the-instance",
		"/latest/meta-data/iam/security-credentials/": "role",
		"/latest/meta-data/iam/security-credentials/role": fmt.Sprintf(`{"Code": "Success", "AccessKeyId": "LENT", "SecretAccessKey": "secret", "Expiration": %q}`,
			time.Now().Add(time.Hour).Format(time.RFC3339)),
	}
	instance := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, answers[r.URL.Path]) }))
	defer instance.Close()
	bucket := backuptest.NewBucket()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Contains(t, r.Header.Get("Authorization"), "Credential=LENT/")
		bucket.ServeHTTP(w, r)
	}))
	defer server.Close()
	store := openWith(t, infrav1.BackupStore{Endpoint: server.URL}, backup.NewPlatformIdentity(instance.URL).Within([]string{"a/"}))

	_, err := store.Save(t.Context(), "a/x", header, bytes.NewReader(snapshot(512)))

	require.NoError(t, err)
	assert.Contains(t, bucket.Objects, "a/x")
}

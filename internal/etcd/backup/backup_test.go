package backup_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/etcd/backup/backuptest"
)

func open(t *testing.T, handler http.Handler, keys string) *backup.Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	key, err := backup.ParseKey([]byte(keys))
	require.NoError(t, err)
	store, err := backup.Open(infrav1.BackupStore{Endpoint: server.URL, Region: "here", Bucket: "bucket"}, ownAccess(t), key)
	require.NoError(t, err)
	return store
}

func ownAccess(t *testing.T) backup.Access {
	access, err := backup.FromSecret("store", map[string][]byte{"AWS_ACCESS_KEY_ID": []byte("id\r\n"), "AWS_SECRET_ACCESS_KEY": []byte("password")})
	require.NoError(t, err)
	return access
}

func newKey(t *testing.T) string {
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	return identity.String() + "\n"
}

// snapshot ends with its checksum, as etcd's do.
func snapshot(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

var header = backup.Header{
	Format: 1, TakenAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Cluster: "default/demo", TenantID: "tenant01", Endpoint: "api.example.com:6443",
	KubernetesVersion: "v1.34.3", Workers: "None", ServiceRanges: "10.96.0.0/12", Revision: 7, Keys: map[string]string{"ca.key": "private\n"},
}

func read(t *testing.T, store *backup.Store, object string) (content []byte) {
	got, err := store.Read(t.Context(), object, func(_ context.Context, snapshot io.Reader) (err error) {
		content, err = io.ReadAll(snapshot)
		return err
	})
	require.NoError(t, err)
	assert.Equal(t, header, got)
	return content
}

func TestBackupIsEncryptedAndOpensWithAnyKeyOfTheList(t *testing.T) {
	s3, old, data := backuptest.NewBucket(), newKey(t), snapshot(9<<20)
	size, err := open(t, s3, old).Save(t.Context(), "object", header, bytes.NewReader(data))
	require.NoError(t, err)
	assert.Len(t, s3.Objects["object"], int(size))
	assert.False(t, bytes.Contains(s3.Objects["object"], []byte("private")) || bytes.Contains(s3.Objects["object"], data[:32]))

	rotated := strings.ReplaceAll("# created: today\n"+newKey(t)+"\n"+old, "\n", "\r\n")
	assert.True(t, bytes.Equal(data, read(t, open(t, s3, rotated), "object")))
	_, err = open(t, s3, newKey(t)).Verify(t.Context(), "object")
	require.ErrorIs(t, err, backup.ErrUnusable)
	assert.ErrorContains(t, err, "another key")
}

func TestFormat1Opens(t *testing.T) {
	s3 := backuptest.NewBucket()
	keys, err := os.ReadFile("testdata/format-1.key")
	require.NoError(t, err)
	s3.Objects["object"], err = os.ReadFile("testdata/format-1.age")
	require.NoError(t, err)
	assert.Equal(t, snapshot(512), read(t, open(t, s3, string(keys)), "object"))
	assert.Equal(t, "p/default/demo/tenant01/manual/20260102T030405Z-b.age", backup.Object("p/", header, "", "b"))
	identified := header
	identified.DataID = "0a"
	assert.Equal(t, "default/demo/tenant01/schedules/s/20260102T030405Z-0a.age", backup.Object("", identified, "s", "b"))
}

func TestAnyCutOrChangedByteIsFound(t *testing.T) {
	s3 := backuptest.NewBucket()
	store := open(t, s3, newKey(t))
	_, err := store.Save(t.Context(), "whole", header, bytes.NewReader(snapshot(200_000)))
	require.NoError(t, err)
	random, whole := rand.New(rand.NewPCG(1, 2)), s3.Objects["whole"]
	for range 50 {
		at := random.IntN(len(whole))
		changed := slices.Clone(whole)
		changed[at] ^= 1
		s3.Objects["cut"], s3.Objects["changed"] = whole[:at], changed
		for _, object := range []string{"cut", "changed"} {
			_, err := store.Verify(t.Context(), object)
			require.ErrorIs(t, err, backup.ErrUnusable, "%s at %d", object, at)
		}
	}
}

func TestUnsoundBackupLeavesNoObject(t *testing.T) {
	s3, data := backuptest.NewBucket(), snapshot(100_000)
	store := open(t, s3, newKey(t))
	for _, stream := range []io.Reader{
		bytes.NewReader(data[:50_000]), bytes.NewReader(nil), io.MultiReader(bytes.NewReader(data), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		_, err := store.Save(t.Context(), "object", header, stream)
		require.ErrorIs(t, err, backup.ErrSnapshot)
	}
	s3.Spoil = func(object []byte) []byte { return object[:len(object)-1] }
	_, err := store.Save(t.Context(), "object", header, bytes.NewReader(data))
	require.ErrorIs(t, err, backup.ErrUnusable)
	assert.Empty(t, s3.Objects)
}

func TestMemoryDoesNotGrowWithTheSnapshot(t *testing.T) {
	var peak uint64
	stored, err := os.Create(t.TempDir() + "/object")
	require.NoError(t, err)
	s3 := backuptest.NewBucket()
	store := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodPut:
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			peak = max(peak, stats.HeapAlloc)
			_, _ = io.Copy(stored, httputil.NewChunkedReader(r.Body))
		case http.MethodGet:
			http.ServeFile(w, r, stored.Name())
		default:
			s3.ServeHTTP(w, r)
		}
	}), newKey(t))
	sum := sha256.New()
	data := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), 200<<20) }
	_, _ = io.Copy(sum, data())
	_, err = store.Save(t.Context(), "object", header, io.MultiReader(data(), bytes.NewReader(sum.Sum(nil))))
	require.NoError(t, err)
	assert.Less(t, peak>>20, uint64(32))
}

func TestPruningKeepsToItsFolderAndItsDataAndNeedsTheNewest(t *testing.T) {
	s3 := backuptest.NewBucket()
	store := open(t, s3, newKey(t))
	others := []string{"s/0-b.age", "s/0-notes.txt", "s/0.age", "s/1.age", "s2/1-a.age"}
	for _, name := range append([]string{"s/1-a.age", "s/2-a.age", "s/3-a.age"}, others...) {
		s3.Objects[name] = []byte("x")
	}
	_, err := store.Prune(t.Context(), "s/4-a.age", 1)
	require.ErrorContains(t, err, "no older backup was removed")
	_, err = store.Prune(t.Context(), "s/1.age", 1)
	require.NoError(t, err)
	kept, err := store.Prune(t.Context(), "s/3-a.age", 2)
	require.NoError(t, err)
	assert.Equal(t, []string{"s/2-a.age", "s/3-a.age"}, kept)
	assert.ElementsMatch(t, slices.Concat(kept, others), slices.Collect(maps.Keys(s3.Objects)))
}

func TestNoErrorQuotesAServerOrAKey(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden} {
		_, err := open(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			http.Error(w, "<Error><Code>hunter2</Code><Message>hunter2</Message></Error>", status)
		}), newKey(t)).Verify(t.Context(), "object")
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := backup.ParseKey([]byte("hunter2"))
	require.EqualError(t, err, "it is not a list of age keys; fill it with the output of age-keygen")
}

func TestListingHasOnlyBackups(t *testing.T) {
	s3 := backuptest.NewBucket()
	header := backup.Header{Cluster: "team/demo", TenantID: "abcdefgh", DataID: "d", TakenAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	older := backup.Object("a/b", header, "nightly", "")
	header.TakenAt = header.TakenAt.Add(time.Hour)
	newer := backup.Object("a/b", header, "", "before-upgrade")
	for _, name := range []string{newer, older, "a/b/notes.txt", backup.Object("a/bc", header, "", "other")} {
		s3.Objects[name] = []byte("x")
	}

	all, err := open(t, s3, newKey(t)).List(t.Context(), "a/b")

	require.NoError(t, err)
	assert.Equal(t, []backup.Listed{
		{Cluster: "team/demo", TenantID: "abcdefgh", TakenAt: header.TakenAt.Add(-time.Hour), Object: older},
		{Cluster: "team/demo", TenantID: "abcdefgh", TakenAt: header.TakenAt, Object: newer},
	}, all)
}

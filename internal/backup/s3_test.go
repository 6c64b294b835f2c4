package backup_test

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/backup"
)

// bucket is the little of S3 that a Store uses. The stories have a real server.
type bucket struct {
	mu               sync.Mutex
	objects, uploads map[string][]byte
	// spoil changes an object as it is completed.
	spoil func([]byte) []byte
}

func (b *bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key, query := strings.TrimPrefix(r.URL.Path, "/bucket/"), r.URL.Query()
	w.Header().Set("ETag", `"0"`)
	w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	switch {
	case query.Has("uploads"):
		b.uploads[key] = nil
		_, _ = io.WriteString(w, "<Result><UploadId>1</UploadId></Result>")
	case r.Method == http.MethodPut:
		part, _ := io.ReadAll(httputil.NewChunkedReader(r.Body))
		b.uploads[key] = append(b.uploads[key], part...)
	case r.Method == http.MethodPost:
		b.objects[key] = b.spoil(b.uploads[key])
		_, _ = io.WriteString(w, "<Result><Bucket>bucket</Bucket></Result>")
	case r.Method == http.MethodDelete:
		if !query.Has("uploadId") {
			delete(b.objects, key)
		}
		w.WriteHeader(http.StatusNoContent)
	case query.Has("list-type"):
		var list struct {
			XMLName  xml.Name `xml:"ListBucketResult"`
			Contents []struct{ Key string }
		}
		for _, name := range slices.Sorted(maps.Keys(b.objects)) {
			if strings.HasPrefix(name, query.Get("prefix")) {
				list.Contents = append(list.Contents, struct{ Key string }{name})
			}
		}
		_ = xml.NewEncoder(w).Encode(list)
	case b.objects[key] == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("Content-Length", fmt.Sprint(len(b.objects[key])))
		_, _ = w.Write(b.objects[key])
	}
}

func newBucket() *bucket {
	return &bucket{objects: map[string][]byte{}, uploads: map[string][]byte{}, spoil: func(object []byte) []byte { return object }}
}

func open(t *testing.T, handler http.Handler, keys string) *backup.Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	key, err := backup.ParseKey([]byte(keys))
	require.NoError(t, err)
	store, err := backup.Open(infrav1.BackupStore{Endpoint: server.URL, Region: "here", Bucket: "bucket"},
		map[string][]byte{"AWS_ACCESS_KEY_ID": []byte("id\r\n"), "AWS_SECRET_ACCESS_KEY": []byte("password")}, key)
	require.NoError(t, err)
	return store
}

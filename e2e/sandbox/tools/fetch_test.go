package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	program     = "#!/bin/sh\necho it ran\n"
	kubeadmPath = "/v1.32.3/bin/" + runtime.GOOS + "/" + runtime.GOARCH + "/kubeadm"
)

func checksum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// cacheServing returns an empty cache without micromamba, whose release downloads are the given files.
func cacheServing(t *testing.T, files map[string]string) (*Cache, *httptest.Server) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, content)
	}))
	t.Cleanup(server.Close)
	return &Cache{Dir: t.TempDir(), Log: log.New(t.Output(), "", 0), kubernetesReleases: server.URL, coreDNSReleases: server.URL}, server
}

func assertRuns(t *testing.T, path string) {
	t.Helper()
	out, err := Output(exec.Command(path))
	require.NoError(t, err)
	assert.Equal(t, "it ran\n", string(out))
}

func TestKubernetesIsDownloadedOnce(t *testing.T) {
	cache, server := cacheServing(t, map[string]string{kubeadmPath: program, kubeadmPath + ".sha256": checksum(program)})

	_, err := cache.fetchKubernetes(t.Context(), "v1.32.3", "kubernetes-node", "kubeadm")
	require.NoError(t, err)
	server.Close()
	programs, err := cache.fetchKubernetes(t.Context(), "v1.32.3", "kubernetes-node", "kubeadm")

	require.NoError(t, err)
	assertRuns(t, programs["kubeadm"])
}

func TestUnverifiedDownloadIsRefusedAndNotCached(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"wrong checksum": {map[string]string{kubeadmPath: program, kubeadmPath + ".sha256": checksum("other")}, "but its published checksum is"},
		"empty checksum": {map[string]string{kubeadmPath: program, kubeadmPath + ".sha256": ""}, `but its published checksum is ""`},
		"no checksum":    {map[string]string{kubeadmPath: program}, "kubeadm.sha256: 404 Not Found"},
		"no program":     {map[string]string{kubeadmPath + ".sha256": checksum(program)}, "kubeadm: 404 Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			cache, _ := cacheServing(t, test.files)

			_, err := cache.fetchKubernetes(t.Context(), "v1.32.3", "kubernetes-node", "kubeadm")

			require.ErrorContains(t, err, test.want)
			entries, err := os.ReadDir(cache.Dir)
			require.NoError(t, err)
			assert.Empty(t, entries)
		})
	}
}

func TestCoreDNSIsUnpackedFromItsRelease(t *testing.T) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	require.NoError(t, files.WriteHeader(&tar.Header{Name: "coredns", Mode: 0o755, Size: int64(len(program))}))
	_, err := io.WriteString(files, program)
	require.NoError(t, err)
	require.NoError(t, files.Close())
	require.NoError(t, compressed.Close())
	name := "coredns_1.12.1_" + runtime.GOOS + "_" + runtime.GOARCH + ".tgz"
	cache, _ := cacheServing(t, map[string]string{
		"/v1.12.1/" + name:             archive.String(),
		"/v1.12.1/" + name + ".sha256": checksum(archive.String()) + "  " + name + "\n",
	})

	programs, err := cache.CoreDNS(t.Context())

	require.NoError(t, err)
	assertRuns(t, programs["coredns"])
}

// Package image assembles container images without a registry or an engine.
// Programs on this machine go in; an archive that `ctr images import` accepts comes out.
package image

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// NonRoot is the user and group of distroless images.
const NonRoot = "65532:65532"

// Image describes an image of one layer.
type Image struct {
	Name string
	// Architecture is this machine's by default.
	Architecture string
	User         string
	Entrypoint   []string
	Cmd          []string
	// Programs maps absolute paths in the image to executables on this machine that need no libraries.
	Programs map[string]string
	// BindsLowPorts gives the programs the file capability CAP_NET_BIND_SERVICE, as the official API server has.
	BindsLowPorts bool
	// Setuid makes the programs run as root, whoever starts them.
	Setuid bool
	// Texts maps absolute paths in the image to the content of files, which may be scripts.
	Texts map[string]string
	// Links maps absolute paths in the image to the targets of symbolic links.
	Links map[string]string
}

// Fingerprint changes when the description does, or the size or age of one of the programs.
func (i Image) Fingerprint() (string, error) {
	description := fmt.Appendf(nil, "%#v", i)
	for _, source := range slices.Sorted(maps.Values(i.Programs)) {
		info, err := os.Stat(source)
		if err != nil {
			return "", fmt.Errorf("examining a program of %s: %w", i.Name, err)
		}
		description = fmt.Appendln(description, info.Size(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(description)), nil
}

// Write stores the image as an archive.
func (i Image) Write(archive string) error {
	tag, err := name.NewTag(i.Name)
	if err != nil {
		return fmt.Errorf("naming an image: %w", err)
	}
	layer, err := i.layer()
	if err != nil {
		return fmt.Errorf("packing the files of %s: %w", i.Name, err)
	}
	assembled, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: cmp.Or(i.Architecture, runtime.GOARCH),
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{User: i.User, Entrypoint: i.Entrypoint, Cmd: i.Cmd, Env: []string{"PATH=/usr/local/bin:/usr/bin:/bin"}},
	})
	if err != nil {
		return fmt.Errorf("configuring %s: %w", i.Name, err)
	}
	// Compressing an archive would only cost time. A push compresses its layers.
	assembled, err = mutate.AppendLayers(assembled, static.NewLayer(layer, types.DockerUncompressedLayer))
	if err != nil {
		return fmt.Errorf("assembling %s: %w", i.Name, err)
	}
	if err := tarball.WriteToFile(archive, tag, assembled); err != nil {
		return fmt.Errorf("writing %s: %w", i.Name, err)
	}
	return nil
}

func (i Image) layer() ([]byte, error) {
	programs := maps.Clone(i.Programs)
	for _, source := range i.Programs {
		loader, err := loaderOf(source)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", source, err)
		}
		if loader != "" {
			programs[loader] = loader
		}
	}

	headers := map[string]tar.Header{"/tmp": {Typeflag: tar.TypeDir, Mode: 0o1777}}
	for link, target := range i.Links {
		headers[link] = tar.Header{Typeflag: tar.TypeSymlink, Mode: 0o777, Linkname: target}
	}
	for file := range i.Texts {
		headers[file] = tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}
	}
	for program := range programs {
		header := tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}
		_, own := i.Programs[program]
		if own && i.Setuid {
			header.Mode = 0o4755
		}
		if own && i.BindsLowPorts {
			// struct vfs_cap_data, revision 2: effective, and bit 10 permitted.
			header.PAXRecords = map[string]string{"SCHILY.xattr.security.capability": "\x01\x00\x00\x02\x00\x04" + strings.Repeat("\x00", 14)}
		}
		headers[program] = header
	}
	for _, file := range slices.Collect(maps.Keys(headers)) {
		for dir := path.Dir(file); dir != "/"; dir = path.Dir(dir) {
			headers[dir] = tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
	}

	var layer bytes.Buffer
	writer := tar.NewWriter(&layer)
	for _, file := range slices.Sorted(maps.Keys(headers)) {
		if err := writeEntry(writer, file, headers[file], programs[file], []byte(i.Texts[file])); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return layer.Bytes(), err
}

// writeEntry writes a file whose content is that of the source, if there is one.
func writeEntry(writer *tar.Writer, file string, header tar.Header, source string, content []byte) (err error) {
	if source != "" {
		if content, err = os.ReadFile(source); err != nil {
			return err
		}
	}
	header.Name, header.Size = strings.TrimPrefix(file, "/"), int64(len(content))
	if err := writer.WriteHeader(&header); err != nil {
		return err
	}
	_, err = writer.Write(content)
	return err
}

// loaderOf returns the dynamic loader that a program names, or "". A position-independent Go program needs one even
// if it uses no library, and conda-forge builds Kubernetes that way.
func loaderOf(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(loader), "\x00"), err
		}
	}
	return "", nil
}

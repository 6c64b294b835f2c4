// Package release turns the source into what users install: a clusterctl repository, plain manifests, a Helm chart and an image.
package release

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/version"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// placeholder is the image that the source's manifests name.
const placeholder = "capn.local/capn:v0.1.0"

// namespace is the one that the source's manifests name.
const namespace = "capn-system"

// Release is one version of the provider.
type Release struct {
	// Source is the root of the repository.
	Source  string
	Version string
	// Image has no tag.
	Image string
}

// Tag is the image's full name.
func (r Release) Tag() string { return r.Image + ":" + r.Version }

// Dir is where, in a clusterctl repository, this version's files are.
func (r Release) Dir(repository string) string {
	return filepath.Join(repository, "infrastructure-nested", r.Version)
}

// WriteManifests replaces this version in a clusterctl repository.
func (r Release) WriteManifests(repository string) error {
	if err := r.check(); err != nil {
		return err
	}
	files := map[string][]byte{}
	copied, err := filepath.Glob(filepath.Join(r.Source, "templates", "*.yaml"))
	for _, file := range append(copied, filepath.Join(r.Source, "metadata.yaml")) {
		content, readErr := os.ReadFile(file)
		files[filepath.Base(file)], err = content, errors.Join(err, readErr)
	}
	if err != nil {
		return err
	}
	install, installErr := kustomize(filepath.Join(r.Source, "config", "default"))
	remote, remoteErr := kustomize(filepath.Join(r.Source, "config", "super-cluster"))
	if err := errors.Join(installErr, remoteErr); err != nil {
		return fmt.Errorf("building the manifests: %w", err)
	}
	files["super-cluster.yaml"] = remote
	files["install.yaml"] = bytes.ReplaceAll(install, []byte(placeholder), []byte(r.Tag()))
	files["infrastructure-components.yaml"] = r.withVariables(install)
	if files["operator.yaml"], err = r.forOperator(files["infrastructure-components.yaml"], files["metadata.yaml"]); err != nil {
		return err
	}

	dir := r.Dir(repository)
	errs := []error{os.RemoveAll(dir), os.MkdirAll(dir, 0o755)}
	for file, content := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, file), content, 0o644))
	}
	return errors.Join(errs...)
}

// withVariables edits the text, because kustomize refuses a variable in place of a list.
func (r Release) withVariables(install []byte) []byte {
	text := strings.NewReplacer(
		placeholder, fmt.Sprintf("${CAPN_IMAGE_MIRROR:=%s}/%s", path.Dir(r.Image), path.Base(r.Tag())),
		"imagePullSecrets: []", "imagePullSecrets: ${CAPN_IMAGE_PULL_SECRETS:=[]}",
	).Replace(string(install))
	return emptyEnv.ReplaceAll([]byte(text), []byte(`$1$${CAPN_$2:=""}`))
}

var emptyEnv = regexp.MustCompile(`(- name: (\w+)\n +value: )""`)

// check finds now what clusterctl or Helm would refuse on a user's machine.
func (r Release) check() error {
	if _, err := name.NewTag(r.Tag(), name.StrictValidation); err != nil {
		return fmt.Errorf("write the image as HOST/PATH, without a tag: %w", err)
	}
	parsed, err := version.ParseSemantic(r.Version)
	if err != nil || r.Version[0] != 'v' {
		return fmt.Errorf("write the version as vMAJOR.MINOR.PATCH, not %q", r.Version)
	}
	text, err := os.ReadFile(filepath.Join(r.Source, "metadata.yaml"))
	if err != nil {
		return err
	}
	var metadata clusterctlv1.Metadata
	if err := yaml.Unmarshal(text, &metadata); err != nil {
		return fmt.Errorf("reading metadata.yaml: %w", err)
	}
	if !slices.ContainsFunc(metadata.ReleaseSeries, func(series clusterctlv1.ReleaseSeries) bool {
		return uint(series.Major) == parsed.Major() && uint(series.Minor) == parsed.Minor()
	}) {
		return fmt.Errorf("add the series of %s to metadata.yaml", r.Version)
	}
	return nil
}

func kustomize(dir string) ([]byte, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy // namespaces and CRDs first
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

func compress(content []byte) ([]byte, error) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(content)
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), err
}

// WriteConfig writes a clusterctl configuration in which the provider "nested" is this one.
func (r Release) WriteConfig(repository string) error {
	dir, err := filepath.Abs(r.Dir(repository))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("providers:\n  - name: nested\n    type: InfrastructureProvider\n    url: %q\n", filepath.Join(dir, "infrastructure-components.yaml"))
	return os.WriteFile(filepath.Join(repository, "clusterctl.yaml"), []byte(text), 0o644)
}

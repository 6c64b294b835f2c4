package release

import (
	"archive/tar"
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"
)

const chartName = "capn"

// chartSource has the parts of the chart that do not come from the manifests.
//
//go:embed all:chart
var chartSource embed.FS

// WriteChart writes the Helm chart capn-VERSION.tgz, and returns its path.
func (r Release) WriteChart(dir string) (string, error) {
	if err := r.check(); err != nil {
		return "", err
	}
	files, err := r.chartFiles()
	if err != nil {
		return "", fmt.Errorf("making the chart: %w", err)
	}
	archive, err := pack(chartName, files)
	if err != nil {
		return "", fmt.Errorf("packing the chart: %w", err)
	}
	file := filepath.Join(dir, chartName+"-"+r.chartVersion()+".tgz")
	return file, errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(file, archive, 0o644))
}

func (r Release) chartVersion() string { return strings.TrimPrefix(r.Version, "v") }

func (r Release) chartFiles() (map[string][]byte, error) {
	install, err := kustomize(filepath.Join(r.Source, "config", "default"))
	if err != nil {
		return nil, err
	}
	objects, err := kio.FromBytes(install)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	add := func(file string) func([]byte, error) {
		return func(content []byte, addErr error) { files[file], err = content, errors.Join(err, addErr) }
	}
	for _, object := range objects {
		switch object.GetKind() {
		case "Namespace":
			// Helm needs it before the release, and never deletes one that the chart lacks. It holds the manager's signing key.
			continue
		case "Deployment":
			add("values.yaml")(r.defaultValues(object))
		}
		add("manifests/" + strings.ToLower(object.GetKind()) + "-" + object.GetName() + ".yaml")(chartManifest(object))
	}
	templates, globErr := fs.Glob(chartSource, "chart/templates/*")
	for _, file := range append(templates, "chart/values.schema.json") {
		add(strings.TrimPrefix(file, "chart/"))(chartSource.ReadFile(file))
	}
	add("Chart.yaml")(yaml.Marshal(map[string]string{
		"apiVersion": "v2", "name": chartName, "version": r.chartVersion(), "appVersion": r.Version, "kubeVersion": ">=1.33.0-0",
		"description": "Cluster API Provider Nested runs the control planes of Kubernetes clusters as pods.",
	}))
	return files, errors.Join(err, globErr)
}

func chartManifest(object *kyaml.RNode) ([]byte, error) {
	if outlivesTheChart(object) {
		if err := object.PipeE(kyaml.SetAnnotation("helm.sh/resource-policy", "keep")); err != nil {
			return nil, err
		}
	}
	text, err := object.String()
	return []byte(text), err
}

// outlivesTheChart reports whether tenants need the object while no manager runs. Only what is known to be the manager's
// alone is removed, so that a kind which is added later is kept.
func outlivesTheChart(object *kyaml.RNode) bool {
	switch object.GetKind() {
	case "Deployment", "ServiceAccount", "Role", "RoleBinding":
		return false
	case "ClusterRole", "ClusterRoleBinding":
		return !strings.HasPrefix(object.GetName(), namespace+"-") // the rule of clusterctl delete
	}
	return true
}

// defaultValues are those with which the chart gives the manager's Deployment unchanged.
func (r Release) defaultValues(manager *kyaml.RNode) ([]byte, error) {
	var deployment appsv1.Deployment
	if err := yaml.Unmarshal([]byte(manager.MustString()), &deployment); err != nil {
		return nil, err
	}
	values, err := template.New("values.yaml.tmpl").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).ParseFS(chartSource, "chart/values.yaml.tmpl")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = values.Execute(&text, map[string]any{
		"Image": r.Image, "Version": r.Version, "Replicas": deployment.Spec.Replicas, "Resources": deployment.Spec.Template.Spec.Containers[0].Resources,
	})
	return text.Bytes(), err
}

// pack does what helm package does, so that a release needs no Helm.
func pack(dir string, files map[string][]byte) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if err := writer.WriteHeader(&tar.Header{Name: path.Join(dir, file), Mode: 0o644, Size: int64(len(files[file]))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(files[file]); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return compress(archive.Bytes())
}

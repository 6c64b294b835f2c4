package offline

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/capn-provider/capn/internal/kubeadm/bootstrapdata"
	"github.com/capn-provider/capn/internal/podrender"
)

// resolveFiles does the bootstrap provider's work on files. One whose content cannot be known is left empty.
func (j *job) resolveFiles(in podrender.Input) []bootstrapv1.File {
	files := slices.Clone(in.Config.Files)
	for i := range files {
		f := &files[i]
		known := !j.controlPlane.variables.in(f.Content) || (f.Encoding == "" && !wholeStandIn.MatchString(f.Content))
		if f.ContentFrom.IsDefined() {
			f.Content, known = j.secretContent(f.Path, f.ContentFrom.Secret)
		}
		if !known {
			f.Content, f.Encoding = "", ""
		}
		if f.ContentFormat == bootstrapv1.FileContentFormatTemplate {
			f.Content = j.executeTemplate(*f, in.Machine.Spec.Version)
		}
	}
	return files
}

// secretFiles reads the files that the NestedMachine takes from Secrets.
func (j *job) secretFiles(in podrender.Input) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range podrender.AddedFiles(in.Settings) {
		if ref := file.SecretKeyRef; ref.Name != "" {
			if content, known := j.secretContent(file.Path, bootstrapv1.SecretFileSource{Name: ref.Name, Key: cmp.Or(ref.Key, "value")}); known {
				files[file.Path] = []byte(content)
			}
		}
	}
	return files
}

type secretData struct {
	Data       map[string]string `json:"data"`
	StringData map[string]string `json:"stringData"`
}

func (j *job) secretContent(path string, source bootstrapv1.SecretFileSource) (content string, known bool) {
	m := j.all.beside(j.controlPlane, secretKind).named(source.Name)
	if m == nil {
		j.warn("files[%s].contentFrom: Secret %s is not in the input, so an empty file stands in", path, source.Name)
		return "", false
	}
	data, ok := read[secretData](j, m)
	if text, found := data.StringData[source.Key]; found || !ok {
		return text, ok && !m.variables.in(text)
	}
	encoded, found := data.Data[source.Key]
	if !found {
		j.refuse(fmt.Errorf("files[%s].contentFrom: Secret %s has no key %s; add it or name another", path, source.Name, source.Key))
	}
	if !found || m.variables.in(encoded) {
		return "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		j.refuse(fmt.Errorf("%s: data[%s] is not valid base64; encode it, or move it to stringData", m, source.Key))
	}
	return string(decoded), err == nil
}

func (j *job) executeTemplate(f bootstrapv1.File, version string) string {
	var out boundedBuilder
	parsed, err := template.New("").Parse(f.Content)
	if err == nil {
		err = parsed.Execute(&out, map[string]map[string]string{"controlPlane": {"version": version}})
	}
	if err != nil {
		j.refuse(fmt.Errorf("files[%s]: not a valid Go template, or its output is over %d MiB; correct it or remove contentFormat",
			f.Path, bootstrapdata.MaxFileBytes>>20))
		return ""
	}
	return out.text.String()
}

type boundedBuilder struct{ text strings.Builder }

func (b *boundedBuilder) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > bootstrapdata.MaxFileBytes {
		return 0, errors.New("too large")
	}
	return b.text.Write(p)
}

// bootstrapFiles returns the files of the bootstrap data, with stand-ins for the cluster's keys.
func (j *job) bootstrapFiles(in podrender.Input, files []bootstrapv1.File) map[string][]byte {
	keys := secret.NewCertificatesForInitialControlPlane(&in.Config.ClusterConfiguration)
	bootstrapdata.FillWithStandIns(keys)
	if predicted, err := bootstrapdata.PredictFiles(files, keys); !j.refuse(err) {
		return predicted
	}
	// With every file in its place, rendering can still report the other problems.
	placeholders := map[string][]byte{}
	for _, f := range files {
		placeholders[bootstrapdata.CleanPath(f.Path)] = nil
	}
	for _, f := range keys.AsFiles() {
		placeholders[bootstrapdata.CleanPath(f.Path)] = []byte(f.Content)
	}
	return placeholders
}

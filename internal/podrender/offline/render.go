// Package offline is the logic of "capn render". Manifests go in; the pods of each KubeadmControlPlane's first
// machine come out, with the warnings and refusals that the manager would give. It needs no cluster, and prints
// nothing that a Secret or a file holds.
package offline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/internal/podrender"
)

// Options are the command's flags and its environment.
type Options struct {
	// KubernetesVersion, if set, overrides the version in the manifests.
	KubernetesVersion string
	AgentImage        string
	ImageMirror       string
	// Getenv looks up a ${VARIABLE}. If it is nil, none is set.
	Getenv func(string) (string, bool)
}

// Render writes pods to stdout and warnings to stderr. If anything is refused, it writes no pod and returns
// an error with one line for each problem.
func Render(opts Options, in io.Reader, stdout, stderr io.Writer) error {
	all, err := readManifests(in, opts)
	if err != nil {
		return err
	}
	controlPlanes := slices.Concat(all.ofKind(controlPlaneKind), all.ofKind(controlPlaneTemplateKind))
	if len(controlPlanes) == 0 {
		return errors.New("the input has no KubeadmControlPlane or KubeadmControlPlaneTemplate; give a manifest that holds one")
	}
	var problems []string
	var out bytes.Buffer
	for _, controlPlane := range controlPlanes {
		j := &job{opts: opts, all: all, controlPlane: controlPlane}
		pods := j.render()
		prefix := ""
		if len(controlPlanes) > 1 {
			prefix = controlPlane.String() + ": "
		}
		for _, warning := range j.warnings {
			if _, err := fmt.Fprintf(stderr, "Warning: %s%s\n", prefix, warning); err != nil {
				return err
			}
		}
		for _, problem := range j.problems {
			problems = append(problems, prefix+problem)
		}
		for _, pod := range pods {
			text, err := yaml.Marshal(pod)
			if err != nil {
				return fmt.Errorf("writing pod %s: %w", pod.Name, err)
			}
			out.WriteString("---\n")
			out.Write(text)
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n"))
	}
	_, err = out.WriteTo(stdout)
	return err
}

// job renders one KubeadmControlPlane or template.
type job struct {
	opts               Options
	all                manifests
	controlPlane       *manifest
	problems, warnings []string
}

func (j *job) warn(format string, args ...any) {
	j.warnings = appendNew(j.warnings, fmt.Sprintf(format, args...))
}

// refuse records an error, and reports whether there was one.
func (j *job) refuse(err error) bool {
	if err != nil {
		j.problems = appendNew(j.problems, strings.Split(err.Error(), "\n")...)
	}
	return err != nil
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (j *job) render() []*corev1.Pod {
	first, ok := j.input()
	if !ok {
		return nil
	}
	files := j.resolveFiles(first)
	first.Files, first.SecretFiles = j.bootstrapFiles(first, files), j.secretFiles(first)
	machine, warnings := j.check(first)
	j.warnings = appendNew(j.warnings, warnings...)
	j.checkJoin(first)
	if machine != nil && machine.Workers != nil {
		_, _, err := podrender.Konnectivity(podrender.Input{NestedCluster: first.NestedCluster, ImageMirror: first.ImageMirror}, machine.ControllersPod)
		j.refuse(err)
	}
	if len(j.problems) > 0 {
		return nil
	}
	if machine == nil {
		j.refuse(errors.New("initConfiguration.patches: valid, but the pods cannot be printed without the patches that come from Secrets; " +
			"give those as content to see the pods"))
		return nil
	}
	return []*corev1.Pod{machine.APIPod, machine.ControllersPod}
}

// checkJoin renders a later machine. Even a single replica is replaced by one that joins.
func (j *job) checkJoin(first podrender.Input) {
	later := first
	later.Init = false
	later.Config.InitConfiguration = bootstrapv1.InitConfiguration{}
	_, warnings := j.check(later)
	for _, warning := range warnings {
		// A file that only the first machine uses is not left out.
		if !strings.HasPrefix(warning, "files[") {
			j.warnings = appendNew(j.warnings, warning)
		}
	}
	if first.Config.InitConfiguration.Patches.Directory != "" && later.Config.JoinConfiguration.Patches.Directory == "" {
		j.warn("joinConfiguration.patches: not set, so only the first machine is patched")
	}
}

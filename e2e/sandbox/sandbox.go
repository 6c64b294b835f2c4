// Package sandbox runs a real management cluster on this machine, with Cluster API and the provider installed.
//
// A sandbox is a few hosts, each one a set of Linux namespaces: the hub, which runs the control plane and joins the
// others with a bridge, and the nodes. Everything else about it is in its state directory.
// Tests run inside `sandbox exec` and call [Current] to do what the Kubernetes API cannot.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const (
	// NameVariable is the environment variable that names the sandbox a command runs in.
	NameVariable = "CAPN_SANDBOX"

	stateRoot = "/var/lib/capn-sandbox"
	stateFile = "sandbox.json"
)

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,31}$`)

// Sandbox is one management cluster.
type Sandbox struct {
	Name string `json:"-"`
	// Subnet is the second byte of the sandbox's addresses, which no other sandbox has.
	Subnet int `json:"subnet"`
	// NodeCount is the number of nodes. They are named node-1, node-2 and so on.
	NodeCount int `json:"nodeCount"`
	// Unenforced says that the nodes ignore NetworkPolicy.
	Unenforced bool `json:"unenforced,omitempty"`
	// CNIDir is where this machine keeps its CNI plugins.
	CNIDir string `json:"cniDir"`
	// Ready says that the cluster has come up far enough for `clusterctl init`.
	Ready bool `json:"ready"`
	// ProviderDigest identifies the installed provider, if there is one.
	ProviderDigest string `json:"providerDigest,omitempty"`
}

// Current returns the sandbox that this process runs in.
func Current() (*Sandbox, error) {
	name := os.Getenv(NameVariable)
	if name == "" {
		return nil, fmt.Errorf("%s is not set: run this through `bin/sandbox exec`", NameVariable)
	}
	return Open(name)
}

// Open returns a running sandbox.
func Open(name string) (*Sandbox, error) {
	s, err := load(name)
	if err != nil {
		return nil, err
	}
	if !s.hub().running() {
		return nil, fmt.Errorf("sandbox %s is not running: start it with `bin/sandbox up --name %[1]s`", name)
	}
	return s, nil
}

// Dir returns the state directory.
func (s *Sandbox) Dir() string { return filepath.Join(stateRoot, s.Name) }

// Kubeconfig returns the path of an administrator's kubeconfig, which works on the network of any sandbox.
func (s *Sandbox) Kubeconfig() string { return s.path("admin.kubeconfig") }

func (s *Sandbox) path(elements ...string) string {
	return filepath.Join(s.Dir(), filepath.Join(elements...))
}

// load returns what is recorded of a sandbox, which for an absent one is only its name.
func load(name string) (*Sandbox, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("invalid sandbox name %q: use up to 32 lowercase letters, digits and hyphens", name)
	}
	s := &Sandbox{Name: name}
	state, err := os.ReadFile(s.path(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(state, s)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the state of sandbox %s: %w", name, err)
	}
	return s, nil
}

func (s *Sandbox) save() error {
	state, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("encoding the state of sandbox %s: %w", s.Name, err)
	}
	if err := writeFile(s.path(stateFile+".new"), state); err != nil {
		return err
	}
	return os.Rename(s.path(stateFile+".new"), s.path(stateFile))
}

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Exec replaces this process with a command that has the sandbox's network, DNS, kubeconfig and programs.
// Input, signals and the exit code therefore need no forwarding.
func Exec(name string, command []string) error {
	if err := checkRoot(); err != nil {
		return err
	}
	s, err := Open(name)
	if err != nil {
		return err
	}
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return fmt.Errorf("entering sandbox %s: %w", name, err)
	}
	args := []string{nsenter, "--net=" + s.hub().proc("ns/net"), "unshare", "--mount", "--propagation=slave", "/bin/sh", s.path("enter.sh")}
	err = syscall.Exec(nsenter, append(args, command...), s.environment(os.Environ()))
	return fmt.Errorf("entering sandbox %s: %w", name, err)
}

// environment leaves out proxies, which cannot be reached from the sandbox and would be sent its traffic.
func (s *Sandbox) environment(outside []string) []string {
	inside := slices.DeleteFunc(slices.Clone(outside), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "KUBECONFIG", "KUBECACHEDIR", NameVariable}, name)
	})
	return append(inside, "KUBECONFIG="+s.Kubeconfig(), "KUBECACHEDIR="+s.path("kubectl-cache"), NameVariable+"="+s.Name)
}

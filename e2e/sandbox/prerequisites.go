package sandbox

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

func checkRoot() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("the sandbox needs Linux, and this is %s: run it in a Linux virtual machine", runtime.GOOS)
	}
	if os.Geteuid() != 0 {
		return errors.New(`the sandbox needs root, to create namespaces and run a kubelet: use sudo env "PATH=$PATH" bin/sandbox ARGS`)
	}
	return nil
}

// ensurePackages installs the Debian packages whose programs are missing. find returns each package's program, or "".
func ensurePackages(ctx context.Context, progress *log.Logger, find func() map[string]string) error {
	missing := missingPackages(find())
	if len(missing) == 0 {
		return nil
	}
	if systemProgram("apt-get") == "" {
		return fmt.Errorf("install your distribution's equivalent of these Debian packages: %s", strings.Join(missing, ", "))
	}
	progress.Print("installing ", strings.Join(missing, ", "))
	script, err := templates.ReadFile("templates/install-packages.sh")
	if err != nil {
		return fmt.Errorf("reading the installation script: %w", err)
	}
	install := exec.CommandContext(ctx, "/bin/sh", append([]string{"-s"}, missing...)...)
	install.Stdin = strings.NewReader(string(script))
	install.Env = append(os.Environ(), "PATH="+systemPath)
	if err := tools.Run(install); err != nil {
		return fmt.Errorf("installing packages: %w", err)
	}
	if missing := missingPackages(find()); len(missing) > 0 {
		return fmt.Errorf("still cannot find the programs of %s after installing them", strings.Join(missing, ", "))
	}
	return nil
}

// hostPackages are those that the hub and the nodes need.
func hostPackages() map[string]string {
	return map[string]string{
		"busybox-static":              staticBusybox(),
		"conntrack":                   systemProgram("conntrack"),
		"containerd":                  systemProgram("containerd"),
		"containernetworking-plugins": cniDir(),
		"iproute2":                    systemProgram("ip"),
		"ipset":                       systemProgram("ipset"),
		"iptables":                    systemProgram("iptables"),
		"runc":                        systemProgram("runc"),
		"util-linux":                  systemProgram("nsenter"),
	}
}

func missingPackages(programs map[string]string) []string {
	var missing []string
	for name, found := range programs {
		if found == "" {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return missing
}

// systemProgram returns the path of a program as a host would find it, or "".
func systemProgram(name string) string {
	return firstWith(name, filepath.SplitList(systemPath)...)
}

func cniDir() string {
	return strings.TrimSuffix(firstWith("ptp", "/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"), "/ptp")
}

func firstWith(program string, dirs ...string) string {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path
		}
	}
	return ""
}

// staticBusybox returns the path of a busybox that runs without libraries, or "".
func staticBusybox() string {
	path := systemProgram("busybox")
	program, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = program.Close() }()
	if libraries, err := program.ImportedLibraries(); err != nil || len(libraries) > 0 {
		return ""
	}
	return path
}

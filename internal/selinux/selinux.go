// Package selinux tells whether a container runs under SELinux.
package selinux

import (
	"errors"
	"os"
	"strings"
)

const (
	// Command is the subcommand of "capn volume" that calls Refuse.
	Command = "refuse-selinux"
	// EnabledExitCode is that command's for ErrEnabled.
	EnabledExitCode = 4
)

// ErrEnabled means that the process has an SELinux label.
var ErrEnabled = errors.New("this node has SELinux, so the volume is mounted only once etcd has stopped")

// Refuse returns ErrEnabled under SELinux. Without a security module the kernel has no label to give.
func Refuse() error {
	if label, _ := os.ReadFile("/proc/self/attr/current"); isLabel(string(label)) {
		return ErrEnabled
	}
	return nil
}

// isLabel tells user:role:type:level from the name of an AppArmor profile, which the same file can hold.
func isLabel(text string) bool {
	parts := strings.Split(text, ":")
	return len(parts) >= 4 && strings.HasSuffix(parts[2], "_t")
}

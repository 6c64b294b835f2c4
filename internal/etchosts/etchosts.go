// Package etchosts gives a workload its full name. The hosts file that the real kubelet wrote goes in; the one that the
// tenant's kubelet would have written comes out.
package etchosts

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	// Command is that of the provider's image which calls Write.
	Command = "hosts"
	// Path is where a container has its hosts file.
	Path = "/etc/hosts"
	// Dir is where Write puts the new file.
	Dir = "/out"
	// File is the new file's name.
	File = "hosts"

	// aliasesHeading is the kubelet's line above the pod's hostAliases.
	aliasesHeading = "\n# Entries added by HostAliases."
)

// Write runs in an init container. It writes in place, since the file is mounted by itself in the other containers.
func Write(fullName string) error {
	text, err := os.ReadFile(Path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(Dir, File), []byte(WithFullName(string(text), fullName)), 0o644)
}

// WithFullName puts the full name before the short one in the line of each of the pod's addresses.
func WithFullName(text, fullName string) string {
	short, _, _ := strings.Cut(fullName, ".")
	own, _, _ := strings.Cut(text, aliasesHeading)
	names := "\t" + fullName + "\t" + short + "\n"
	return strings.NewReplacer("\t"+short+"\n", names, "\t"+fullName+"\n", names).Replace(own) + text[len(own):]
}

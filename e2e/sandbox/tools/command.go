package tools

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
)

// Output runs cmd and returns its standard output. The error of a failed command says what the command printed.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running %s: %w\n%s%s", strings.Join(cmd.Args, " "), err, stdout, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}

// Run is Output for a command whose output matters only if it fails.
func Run(cmd *exec.Cmd) error {
	_, err := Output(cmd)
	return err
}
